use std::collections::HashSet;
use std::ops::ControlFlow;

use mlt_core::{
    Context, Dataset, Dependence, Features, Learner, Predictor, Progress, Result, Seed, Status, Targets, class_of,
};

use super::Forest;
use crate::{Ensemble, Rule};

fn normal(rows: usize, columns: usize, seed: u64) -> Vec<f64> {
    let mut rng = Seed::from(seed).rng();
    (0..rows * columns).map(|_| rng.normal()).collect()
}

fn scores(model: &Ensemble, x: &Features<'_>) -> Result<Vec<f64>> {
    let mut scores = vec![0.0; x.n_rows() * model.n_outputs()];
    model.scores(x, &mut scores).map(|()| scores)
}

/// Returns the error or the RMSE.
fn error(model: &Ensemble, data: &Dataset<'_>) -> Result<f64> {
    let (scores, rows) = (scores(model, data.features())?, data.n_rows() as f64);
    Ok(match data.targets() {
        Targets::Numbers(y) => (scores.iter().zip(y).map(|(a, b)| (a - b).powi(2)).sum::<f64>() / rows).sqrt(),
        Targets::Classes { labels, .. } => {
            scores.chunks(model.n_outputs()).zip(labels).filter(|(own, y)| class_of(own) != **y).count() as f64 / rows
        }
    })
}

/// Returns rows of four columns, whose first two give a noisy number or one of `classes`.
fn problem(rows: usize, classes: Option<u32>, seed: u64) -> Result<Dataset<'static>> {
    let (x, noise) = (normal(rows, 4, seed), normal(rows, 1, seed + 100));
    let y: Vec<f64> = x.chunks(4).zip(noise).map(|(row, noise)| row[0] + row[1].abs() + 0.5 * noise).collect();
    let x = Features::dense(x, rows, 4)?;
    match classes {
        None => Dataset::numbers(x, y),
        Some(count) => Dataset::classes(x, y.iter().map(|&y| (y as u32).min(count - 1)).collect::<Vec<_>>()),
    }
}

#[test]
fn out_of_bag_error_is_near_that_on_fresh_rows() -> Result<()> {
    for classes in [None, Some(2), Some(4)] {
        let (fit, estimate) = Forest::new().trees(60).fit_bagged(&problem(2000, classes, 1)?, &Context::default())?;
        let fresh = error(&fit.model, &problem(10_000, classes, 2)?)?;
        // Three standard errors of the estimate are 0.03. The noise alone gives an RMSE of 0.5.
        assert!(estimate.is_some_and(|estimate| (estimate - fresh).abs() < 0.035), "{estimate:?} for {fresh}");
        assert!(fresh < if classes.is_some() { 0.33 } else { 0.58 }, "{fresh} for {classes:?}");
    }
    Ok(())
}

#[test]
fn copies_and_groups_do_not_fool_the_out_of_bag_error() -> Result<()> {
    let labels: Vec<u32> = normal(400, 1, 3).iter().map(|&draw| u32::from(draw > 0.0)).collect();
    let noise = Dataset::classes(Features::dense(normal(400, 5, 4), 400, 5)?, labels)?;
    let twice: Vec<u32> = (0..800).map(|row| row % 400).collect();
    let estimate = |dependence| -> Result<_> {
        Ok(Forest::new().trees(40).fit_bagged(&noise.select(&twice).dependent(dependence)?, &Context::default())?.1)
    };
    for dependence in [Dependence::Unknown, Dependence::Groups(twice[..].into())] {
        // The truth is 0.5, with a standard error of about 0.03.
        assert!(estimate(dependence)?.is_some_and(|error| error > 0.4));
    }
    assert!(estimate(Dependence::Independent)?.is_some_and(|error| error < 0.2), "twins give each other away");
    assert_eq!(estimate(Dependence::Times(vec![0.0; 800].into()))?, None);
    Ok(())
}

#[test]
fn no_two_trees_share_their_rows_or_their_columns() -> Result<()> {
    let labels: Vec<u32> = (0..200).map(|row| row % 2).collect();
    let data = Dataset::classes(Features::dense(normal(200, 10, 5), 200, 10)?, labels)?;
    let (mut bags, mut columns) = (HashSet::new(), HashSet::new());
    for seed in [1, 2] {
        let cx = Context::default().seeded(seed);
        let own = Forest::new().trees(50).grow(&data, &cx)?.1.unwrap_or_default();
        bags.extend(own.iter().map(|bag| (0..200).map(|row| bag.contains(row)).collect::<Vec<_>>()));
        // With every row in every bag, only the columns that are drawn can tell trees apart.
        let x = crate::bins::Binned::new(&data, super::resolution(&data))?;
        let (fit, _) = Forest::new().trees(50).grow_bags(&x, &data, &|_, counts| counts.fill(1.0), false, &cx)?;
        let column = |rule: &Rule| if let Rule::Threshold { column, .. } = rule { Some(*column) } else { None };
        columns.extend(fit.model.trees().map(|tree| tree.nodes.iter().map(|n| column(&n.rule)).collect::<Vec<_>>()));
    }
    assert_eq!((bags.len(), columns.len()), (100, 100));
    Ok(())
}

#[test]
fn equal_columns_are_equally_important() -> Result<()> {
    let y = normal(300, 1, 6);
    let x: Vec<f64> = y.iter().flat_map(|&y| [y, y]).collect();
    let fit = Forest::new().trees(200).fit(&Dataset::numbers(Features::dense(x, 300, 2)?, y)?, &Context::default())?;
    assert!((fit.model.importances()[0] - 0.5).abs() < 0.1, "{:?}", fit.model.importances());
    Ok(())
}

#[test]
fn a_long_tail_is_resolved() -> Result<()> {
    let x: Vec<f64> = normal(5000, 1, 7).iter().map(|draw| draw.exp()).collect();
    let data = Dataset::numbers(Features::dense(&x[..], 5000, 1)?, &x[..])?;
    let model = Forest::new().trees(10).fit(&data, &Context::default())?.model;
    // These lie among the largest 0.5% of the values, which would share one of 255 bins.
    let found = scores(&model, &Features::dense(&[15.0, 20.0], 2, 1)?)?;
    assert!((found[0] - 15.0).abs() < 1.0 && (found[1] - 20.0).abs() < 1.5, "{found:?}");
    Ok(())
}

#[test]
fn extra_trees_fit_their_rows_exactly_and_have_no_bags() -> Result<()> {
    for classes in [None, Some(2), Some(4)] {
        let data = problem(300, classes, 8)?;
        let (fit, estimate) = Forest::new().trees(8).extra(true).fit_bagged(&data, &Context::default())?;
        assert!(error(&fit.model, &data)? < 1e-14 && estimate.is_none());
    }
    Ok(())
}

#[test]
fn units_of_targets_change_nothing_and_those_of_weights_only_rounding() -> Result<()> {
    let data = problem(300, None, 9)?;
    let Targets::Numbers(y) = data.targets() else { unreachable!("the problem has numbers") };
    let fit = |unit: f64, weight: f64| -> Result<_> {
        let scaled = Dataset::numbers(data.features().view(), y.iter().map(|y| y * unit).collect::<Vec<_>>())?;
        let (fit, estimate) =
            Forest::new().trees(5).fit_bagged(&scaled.weighted(vec![weight; 300])?, &Context::default())?;
        let scores: Vec<f64> = scores(&fit.model, data.features())?.iter().map(|score| score / unit).collect();
        Ok((scores, estimate.map(|estimate| estimate / unit), fit.model.importances()))
    };
    let reference = fit(1.0, 1.0)?;
    for unit in [2_f64.powi(-900), 2_f64.powi(990)] {
        assert!(fit(unit, 1.0)? == reference, "a unit of {unit:e}");
        // Heavy weights round the targets more coarsely, which may settle a tie between columns the other way.
        let importances = fit(1.0, unit)?.2;
        assert!(importances.iter().zip(&reference.2).all(|(a, b)| (a - b).abs() < 0.01), "{importances:?}");
    }
    Ok(())
}

#[test]
fn categories_and_gaps_are_split_on() -> Result<()> {
    let cells: Vec<f64> =
        (0..600).flat_map(|row| [[f64::NAN, 1.0, 2.0][row % 3], (1 + row / 3 % 100) as f64]).collect();
    let labels: Vec<u32> = cells.chunks(2).map(|row| if row[0].is_nan() { 2 } else { row[1] as u32 % 2 }).collect();
    let data = Dataset::classes(Features::dense(cells, 600, 2)?.coded((1, 1), 101)?, labels)?;
    assert_eq!(error(&Forest::new().trees(30).fit(&data, &Context::default())?.model, &data)?, 0.0);
    Ok(())
}

#[test]
fn limits_hold_and_bad_settings_are_refused() -> Result<()> {
    let (data, cx, few) = (problem(500, None, 10)?, Context::default(), Forest::new().trees(3));
    assert_eq!(few.clone().leaves(7).fit(&data, &cx)?.model.n_leaves(), 21);
    let model = few.clone().min_leaf(9).fit(&data, &cx)?.model;
    assert_eq!(model.trees().flat_map(|tree| tree.nodes).map(|node| node.weight).reduce(f64::min), Some(9.0));
    let bad = [0.0, 1.5, f64::NAN].map(|share| few.clone().columns(share));
    for forest in bad.into_iter().chain([few.clone().trees(0), few.clone().trees(usize::MAX), few.min_leaf(0)]) {
        assert!(forest.fit(&data, &cx).is_err(), "{forest:?}");
    }
    Ok(())
}

#[test]
fn a_cancelled_forest_is_the_start_of_the_whole() -> Result<()> {
    let data = problem(300, Some(2), 11)?;
    let watcher =
        |progress: Progress| if progress.done < 0.3 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) };
    let cancelled = Forest::new().fit(&data, &Context::default().watched(&watcher))?;
    assert_eq!(cancelled.stop.status, Status::Cancelled);
    assert_eq!(cancelled.model, Forest::new().trees(cancelled.stop.iterations).fit(&data, &Context::default())?.model);
    Ok(())
}
