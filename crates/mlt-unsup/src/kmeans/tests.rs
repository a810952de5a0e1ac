use std::ops::ControlFlow;

use mlt_core::{Error, Row, Seed};

use super::*;

fn blobs(rows: usize, columns: usize, seed: u64) -> Vec<f64> {
    let mut rng = Seed::from(seed).rng();
    let middles: Vec<_> = (0..7 * columns).map(|_| rng.normal() * 2.0 / (columns as f64).powf(0.25)).collect();
    (0..rows * columns).map(|at| f64::from((middles[at % (7 * columns)] + rng.normal()) as f32)).collect()
}

fn fit(settings: &KMeans, values: &[f64], columns: usize) -> Result<Fit<Clusters>> {
    settings.fit(&Features::dense(values, values.len() / columns, columns)?, &Context::default())
}

fn sparse(values: &[f64], columns: usize) -> Result<Features<'static>> {
    let (mut starts, mut indices, mut kept) = (vec![0], Vec::new(), Vec::new());
    for row in values.chunks(columns) {
        for (column, &value) in row.iter().enumerate().filter(|(_, value)| **value != 0.0) {
            indices.push(column as u32);
            kept.push(value);
        }
        starts.push(kept.len());
    }
    Features::sparse(starts, indices, kept, columns)
}

/// The textbook iteration: centres, labels and cost.
fn textbook(values: &[f64], scales: &[f64], mut centres: Vec<f64>, iterations: usize) -> (Vec<f64>, Vec<u32>, f64) {
    let columns = scales.len();
    let assign = |centres: &[f64]| -> (Vec<u32>, Vec<f64>) {
        let nearest = |row: &[f64]| {
            let square = |c: &[f64]| (0..columns).map(|j| ((row[j] - c[j]) * scales[j]).powi(2)).sum::<f64>();
            (0..).zip(centres.chunks(columns).map(square)).fold((0, f64::MAX), |a, b| if b.1 < a.1 { b } else { a })
        };
        values.chunks(columns).map(nearest).unzip()
    };
    for _ in 0..iterations {
        let labels = assign(&centres).0;
        for (cluster, centre) in (0..).zip(centres.chunks_mut(columns)) {
            let own: Vec<_> = values.chunks(columns).zip(&labels).filter(|(_, l)| **l == cluster).collect();
            for (j, value) in centre.iter_mut().enumerate() {
                *value = own.iter().map(|(row, _)| row[j]).sum::<f64>() / own.len() as f64;
            }
        }
    }
    let (labels, squares) = assign(&centres);
    (centres, labels, squares.iter().sum())
}

#[test]
fn pruning_changes_no_step_of_the_textbook_iteration() -> Result<()> {
    for (columns, k) in [(1, 5), (2, 70), (15, 1), (16, 9), (37, 30), (97, 3), (130, 45), (520, 13)] {
        let (rows, mut values) = (701, blobs(701, columns, k as u64));
        if columns > 2 {
            values.iter_mut().step_by(3).for_each(|value| *value = 0.0);
        }
        let scales: Vec<_> = (0..columns).map(|column| [1.0, 0.3, 0.0, 2.0][column % 4]).collect();
        let init = values[..k * columns].to_vec();
        let (centres, labels, cost) = textbook(&values, &scales, init.clone(), 9);
        let settings = KMeans::new(k).init(Some(init)).scales(Some(scales)).max_iter(9).tolerance(0.0);
        let single: Vec<_> = values.iter().map(|&value| value as f32).collect();
        let layouts = [
            Features::dense(&values[..], rows, columns)?,
            Features::dense(single, rows, columns)?,
            sparse(&values, columns)?,
        ];
        for x in layouts {
            let found = settings.fit(&x, &Context::default())?.model;
            assert_eq!(found.labels(), labels, "{columns} columns");
            // The slack covers sums of some hundred terms in another order.
            assert!(found.centres().values().iter().zip(&centres).all(|(a, b)| (a - b).abs() < 1e-12));
            assert!((found.cost() / cost - 1.0).abs() < 1e-12);
        }
    }
    Ok(())
}

#[test]
fn coded_rows_cluster_as_their_indicators_do() -> Result<()> {
    for levels in [5, 200] {
        let (mut rng, columns) = (Seed::from(3).rng(), 2 + levels);
        let row =
            |_| [rng.normal(), rng.normal(), if rng.below(9) == 0 { -1.0 } else { (2 + rng.below(levels)) as f64 }];
        let x = Features::dense((0..300).flat_map(row).collect::<Vec<_>>(), 300, 3)?.coded((2, 1), columns)?;
        let mut values = vec![0.0; 300 * columns];
        values.chunks_mut(columns).enumerate().for_each(|(row, out)| x.row(row).write(out));
        let settings = KMeans::new(6).init(Some(values[..6 * columns].to_vec())).tolerance(0.0);
        let Fit { model, stop } = settings.fit(&x, &Context::default())?;
        assert_eq!(stop.status, Status::Converged);
        assert_eq!(model.labels(), textbook(&values, &vec![1.0; columns], values[..6 * columns].to_vec(), 60).1);
    }
    Ok(())
}

#[test]
fn no_offset_unit_or_layout_cancels() -> Result<()> {
    for (offset, unit) in [(1e9, 1.0), (0.0, 1e-300), (0.0, 1e300), (1e9, 2.0_f64.powi(-400))] {
        for columns in [1, 200] {
            let mut values = vec![0.0; 4 * columns];
            (0..4).for_each(|row| values[row * columns] = (offset + [0.0, 1.0, 10.0, 11.0][row]) * unit);
            for x in [Features::dense(&values[..], 4, columns)?, sparse(&values, columns)?] {
                let found = KMeans::new(2).fit(&x, &Context::default())?.model;
                let labels = found.labels();
                assert!(labels[0] == labels[1] && labels[2] == labels[3] && labels[0] != labels[2]);
                assert_eq!(found.cost(), unit * unit);
            }
        }
    }
    Ok(())
}

#[test]
fn an_outlier_hides_no_structure() -> Result<()> {
    for far in [1e9, 1e25, 1e200] {
        let values = [0.0, 1.0, 10.0, 11.0, far];
        for init in [None, Some(vec![0.0, 0.5, 1.0])] {
            assert_eq!(fit(&KMeans::new(3).init(init), &values, 1)?.model.cost(), 1.0, "at {far}");
        }
    }
    Ok(())
}

#[test]
fn too_few_distinct_rows_give_fewer_clusters() -> Result<()> {
    for (columns, unit) in [(1, 1.0), (1, 0.1), (200, 0.1)] {
        let values: Vec<_> = [1.0, 1.0, 1.0, 6.0, 6.0].iter().flat_map(|value| vec![value * unit; columns]).collect();
        for x in [Features::dense(&values[..], 5, columns)?, sparse(&values, columns)?] {
            let Fit { model, stop } = KMeans::new(3).fit(&x, &Context::default())?;
            assert_eq!((model.centres().k(), model.sizes().iter().product::<usize>()), (2, 6));
            assert!(model.cost() < 1e-25 && stop.iterations <= 3, "{stop:?}");
        }
    }
    Ok(())
}

#[test]
fn empty_clusters_are_repaired() -> Result<()> {
    let values = blobs(200, 3, 1);
    for max_iter in [0, 1, 50] {
        let found = fit(&KMeans::new(20).init(Some(vec![99.0; 60])).max_iter(max_iter), &values, 3)?.model;
        assert_eq!(found.sizes().len(), 20);
        assert_eq!(found.labels(), textbook(&values, &[1.0; 3], found.centres().values().to_vec(), 0).1);
    }
    Ok(())
}

#[test]
fn starts_find_a_small_cluster_among_many_rows() -> Result<()> {
    let mut values = blobs(40_000, 2, 2);
    values[1000..1006].iter_mut().for_each(|value| *value += 1e4);
    assert!(fit(&KMeans::new(4).starts(1).max_iter(0), &values, 2)?.model.sizes().contains(&3));
    Ok(())
}

#[test]
fn ties_go_to_the_first_centre_alone_and_in_a_batch() -> Result<()> {
    for columns in [2, 20, 140] {
        let mut rng = Seed::from(4).rng();
        let values: Vec<_> = (0..300 * columns).map(|_| rng.below(3) as f64).collect();
        let centres = Centres::new(values[..40 * columns].to_vec(), columns, None)?;
        let expected = textbook(&values, &vec![1.0; columns], centres.values().to_vec(), 0).1;
        for x in [Features::dense(&values[..], 300, columns)?, sparse(&values, columns)?] {
            let mut labels = vec![0; 300];
            centres.assign(&x, &mut labels)?;
            assert_eq!(labels, expected);
            assert_eq!((0..300).map(|row| centres.nearest(x.row(row))).collect::<Result<Vec<_>>>()?, expected);
        }
    }
    Ok(())
}

#[test]
fn bad_input_is_refused() -> Result<()> {
    let values = [1.0, 1.0, 1.0, 6.0, 6.0];
    let two = || KMeans::new(2);
    let bad =
        [KMeans::new(0), KMeans::new(6), two().starts(0), two().tolerance(f64::NAN), two().scales(Some(vec![-1.0]))];
    for settings in bad.into_iter().chain([two().init(Some(vec![0.0])), two().init(Some(vec![0.0, f64::NAN]))]) {
        assert!(fit(&settings, &values, 1).is_err(), "{settings:?}");
    }
    for (columns, bad, row) in [(2, f64::NAN, 0), (20, f64::INFINITY, 7), (140, f64::NAN, 29)] {
        let mut values = blobs(30, columns, 5);
        values[row * columns + 1] = bad;
        for x in [Features::dense(&values[..], 30, columns)?, sparse(&values, columns)?] {
            let error = KMeans::new(30).fit(&x, &Context::default());
            assert!(matches!(error, Err(Error::NotFinite { row: at, column: 2, .. }) if at == row + 1), "{error:?}");
        }
    }
    assert!(Centres::new(Vec::new(), 2, None).is_err() && Centres::new(vec![0.0; 3], 2, None).is_err());
    let centres = Centres::new(vec![0.0; 4], 2, None)?;
    assert!(centres.nearest(Row::Dense(&[1.0])).is_err() && centres.nearest(Row::Dense(&[1.0, f64::NAN])).is_err());
    assert!(centres.nearest(Row::Sparse { indices: &[2], values: &[1.0] }).is_err());
    Ok(())
}

#[test]
fn a_cancelled_fit_describes_the_centres_it_returns() -> Result<()> {
    let (values, stop_now) = (blobs(100, 2, 6), |_| ControlFlow::Break(()));
    let Fit { model, stop } =
        KMeans::new(3).fit(&Features::dense(&values[..], 100, 2)?, &Context::default().watched(&stop_now))?;
    assert_eq!((stop.status, stop.iterations), (Status::Cancelled, 0));
    assert_eq!(model.labels(), textbook(&values, &[1.0; 2], model.centres().values().to_vec(), 0).1);
    Ok(())
}

#[test]
fn threads_change_no_byte() {
    for (rows, columns) in [(30_000, 16), (5_000, 120)] {
        let values = blobs(rows, columns, 7);
        let on = |threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().expect("threads start");
            pool.install(|| fit(&KMeans::new(12).max_iter(8), &values, columns).expect("the data is good").model)
        };
        assert!(on(1) == on(3));
    }
}
