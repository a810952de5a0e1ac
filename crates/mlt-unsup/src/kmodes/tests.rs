use mlt_core::Seed;

use super::*;

/// Noisy copies of four patterns, with a few missing cells; codes are multiples of `step`.
fn noisy(rows: usize, width: usize, step: u32) -> Vec<u32> {
    let mut rng = Seed::from(1).rng();
    let patterns: Vec<_> = (0..4 * width).map(|_| rng.below(4) as u32 * step).collect();
    let cell = |at: usize| match rng.below(20) {
        0 => MISSING,
        1..4 => rng.below(4) as u32 * step,
        _ => patterns[at % patterns.len()],
    };
    (0..rows * width).map(cell).collect()
}

#[test]
fn the_result_is_a_fixed_point_that_finds_the_patterns() -> Result<()> {
    // Level 255 is the first that does not fit a byte, and 300 columns overflow a byte's count.
    for (width, step) in [(30, 1), (30, 85), (300, 1)] {
        let codes = noisy(333, width, step);
        let Fit { model, stop } = KModes::new(4).fit(&codes, width, &Context::default())?;
        assert_eq!(stop.status, Status::Converged);
        let mut cost = 0;
        for (index, (row, &label)) in codes.chunks(width).zip(model.labels()).enumerate() {
            let distance = |mode: &[u32]| row.iter().zip(mode).filter(|(a, b)| a != b || **a == MISSING).count();
            let nearest = model.centres().chunks(width).map(distance).zip(0..).min();
            assert_eq!(nearest.map(|(_, mode)| mode), Some(label));
            assert_eq!(label, model.labels()[index % 4]);
            cost += nearest.map_or(0, |(distance, _)| distance);
        }
        assert_eq!((model.cost(), model.sizes().len()), (cost as f64, 4));
        for (at, &code) in model.centres().iter().enumerate() {
            let own = || codes.chunks(width).zip(model.labels()).filter(|(_, label)| **label as usize == at / width);
            let count = |level| own().filter(|(row, _)| row[at % width] == level).count();
            assert!((0..4).all(|level| count(level * step) <= count(code)));
        }
        let mut labels = vec![0; 333];
        Modes::new(model.centres().to_vec(), width)?.assign(&codes, &mut labels)?;
        assert_eq!(labels, model.labels());
    }
    Ok(())
}

#[test]
fn a_missing_code_matches_nothing() -> Result<()> {
    let mut labels = [9; 2];
    Modes::new(vec![MISSING, 255, 0, 0], 2)?.assign(&[MISSING, 0, MISSING, MISSING], &mut labels)?;
    assert_eq!(labels, [1, 0]);
    assert_eq!(KModes::new(2).fit(&[MISSING; 6], 2, &Context::default())?.model.cost(), 6.0);
    Ok(())
}

#[test]
fn clusters_are_empty_only_for_want_of_distinct_rows() -> Result<()> {
    let cx = Context::default();
    let few = KModes::new(3).fit(&[1, 1, 1, 6, 6], 1, &cx)?.model;
    assert_eq!((few.centres().len(), few.cost()), (2, 0.0));
    assert_eq!(KModes::new(9).init(Some(vec![7; 90])).fit(&noisy(100, 10, 1), 10, &cx)?.model.sizes().len(), 9);
    Ok(())
}

#[test]
fn bad_input_is_refused() {
    let refused = |k, codes: &[u32], width| KModes::new(k).fit(codes, width, &Context::default()).is_err();
    assert!(refused(0, &[1, 2], 1) && refused(3, &[1, 2], 1) && refused(1, &[1, 2], 0) && refused(1, &[1, 2, 3], 2));
    assert!(refused(1, &[MISSING - 1], 1));
}
