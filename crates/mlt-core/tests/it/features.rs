use mlt_core::table::{Cell, Column, Lines, find_column};
use mlt_core::{Error, Features};

fn written_out(x: &Features<'_>) -> Vec<f64> {
    let mut values = vec![f64::NAN; x.n_rows() * x.n_columns()];
    values.chunks_mut(x.n_columns()).enumerate().for_each(|(row, out)| x.row(row).write(out));
    values
}

#[test]
fn every_layout_shows_the_same_matrix() {
    let (matrix, w) = ([2.0, 0.0, 1.0, 5.0, 0.0, 0.0], [1.0, 10.0, 100.0]);
    let layouts = [
        Features::dense(&matrix, 2, 3),
        Features::dense(&[2.0_f32, 0.0, 1.0, 5.0, 0.0, 0.0], 2, 3),
        Features::column_major(&[2.0, 5.0, 0.0, 0.0, 1.0, 0.0], 2, 3),
        Features::strided(&[2.0, 0.0, 1.0, 9.0, 5.0, 0.0, 0.0], 2, 3, 4),
        Features::sparse(&[0, 2, 3], &[0, 2, 0], &[2.0, 1.0, 5.0], 3),
        Features::sparse(&[0, 2, 3], &[0, 2, 0], &[2.0_f32, 1.0, 5.0], 3),
        Features::dense(&[2.0, 2.0, 5.0, -1.0], 2, 2).and_then(|cells| cells.coded((1, 1), 3)),
    ];
    for x in layouts.map(Result::unwrap) {
        let mut sum = [0.0; 3];
        x.row(0).axpy(3.0, &mut sum);
        assert_eq!((written_out(&x), x.row(0).dot(&w), sum), (matrix.to_vec(), 102.0, [6.0, 0.0, 3.0]), "{x:?}");
        assert_eq!(written_out(&x.select(&[1, 1, 0]).slice(1..3).select(&[1])), matrix[..3]);
    }
}

#[test]
fn shapes_that_do_not_match_are_errors() {
    let values = [1.0; 6];
    let refused = [
        Features::dense(&values, 2, 2),
        Features::dense(&values, usize::MAX, 2),
        Features::column_major(&values, 4, 2),
        Features::strided(&values, 2, 3, 2),
        Features::strided(&values, 2, 3, 4),
        Features::sparse(&[0, 2], &[1, 1], &[1.0, 1.0], 3),
        Features::sparse(&[0, 2], &[1, 3], &[1.0, 1.0], 3),
        Features::sparse(&[0, 3, 2], &[0, 1], &[1.0, 1.0], 3),
        Features::dense(&[0.5, 3.0], 1, 2).and_then(|cells| cells.coded((1, 1), 3)),
        Features::dense(&[0.5, f64::NAN], 1, 2).and_then(|cells| cells.coded((1, 1), 3)),
    ];
    refused.iter().for_each(|x| assert!(x.is_err(), "{x:?}"));
}

#[test]
fn a_value_that_is_not_finite_is_placed_in_the_original_matrix() {
    let x = Features::dense(&[1.0, 2.0, 3.0, f64::INFINITY], 2, 2).unwrap();
    assert_eq!(x.select(&[1]).check_finite(), Err(Error::NotFinite { row: 2, column: 2, value: f64::INFINITY }));
}

#[test]
fn cells_survive_packing_and_no_number_is_taken_for_a_text() {
    for cell in [Cell::Missing, Cell::Text(0), Cell::Text(u32::MAX), Cell::Number(-0.0), Cell::Number(f64::INFINITY)] {
        assert_eq!(Cell::unpack(cell.pack()), cell);
    }
    assert!(matches!(Cell::unpack(Cell::Number(Cell::Text(3).pack()).pack()), Cell::Number(value) if value.is_nan()));
}

#[test]
fn lines_are_recovered_across_gaps() {
    let (mut lines, noted) = (Lines::default(), [2, 3, 7, 8, 9, 11]);
    noted.iter().enumerate().for_each(|(row, &line)| lines.note(row, line));
    assert!((0..6).map(|row| lines.of(row).unwrap()).eq(noted));
}

#[test]
fn a_column_is_its_exact_name_then_its_name_in_any_case_then_its_number() {
    let columns = ["Age", "3", "pH", "PH"].map(|name| Column { name: Some(name.into()), ..Column::default() });
    let found = ["AGE", "3", "PH", "4", "ph", "5", "0"].map(|wanted| find_column(&columns, 4, wanted).ok());
    assert_eq!(found, [Some(0), Some(1), Some(3), Some(3), None, None, None]);
}

#[test]
fn rows_outside_a_selection_do_not_count_towards_its_entries() {
    let x = Features::sparse(vec![0, 1, 2, 9], vec![0, 1, 0, 1, 2, 3, 4, 5, 6], &[1.0; 9], 7).unwrap();
    let shown = [x.view(), x.select(&[1, 0]), x.slice(2..3), x.slice(0..0)];
    assert_eq!(shown.map(|x| x.entries_per_row()), [3, 1, 7, 0]);
}
