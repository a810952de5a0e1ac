use mlt_core::{Dependence, Features, Predictor, Row, Seed, class_of};

use super::*;
use crate::conformance::Suite;

fn fit(learner: Neighbours, data: &Dataset<'_>) -> NeighbourModel {
    learner.fit(data, &Context::default()).unwrap().model
}

fn line(values: &[f64]) -> Features<'static> {
    Features::dense(values.to_vec(), values.len(), 1).unwrap()
}

fn score(model: &NeighbourModel, row: &[f64]) -> Vec<f64> {
    let mut out = vec![0.0; model.n_outputs()];
    model.score_row(Row::Dense(row), &mut out);
    out
}

#[test]
fn neighbours_conform() {
    Suite { many_rows: 10_000 }.both(&Neighbours::new().neighbors(5));
}

#[test]
fn scores_are_logits_of_shares_and_ties_go_to_the_earliest_class() {
    let x = line(&[0.0, 1.0, 2.0, 3.0, 4.0]);
    let two = Dataset::classes(x.view(), vec![1, 0, 1, 1, 0]).unwrap();
    assert_eq!(score(&fit(Neighbours::new().neighbors(2), &two), &[0.0]), [0.0]);
    assert!((score(&fit(Neighbours::new().neighbors(4), &two), &[0.0])[0] - 3_f64.ln()).abs() < 1e-15);
    let three = Dataset::classes(x.view(), vec![2, 1, 1, 2, 0]).unwrap();
    let scores = score(&fit(Neighbours::new().neighbors(4), &three), &[0.0]);
    assert_eq!((class_of(&scores), scores), (1, [1e-6, 0.5, 0.5].map(f64::ln).to_vec()));
    assert!([0, 6].iter().all(|&k| Neighbours::new().neighbors(k).fit(&two, &Context::default()).is_err()));
}

#[test]
fn counts_take_places_and_other_weights_only_vote() {
    let mean = |weights: [f64; 3]| {
        let data = Dataset::numbers(line(&[0.0, 1.0, 2.0]), vec![0.0, 8.0, 100.0]).unwrap().weighted(weights.to_vec());
        score(&fit(Neighbours::new().neighbors(2), &data.unwrap()), &[0.0])[0]
    };
    assert_eq!([[1.0, 3.0, 1.0], [2.0, 1.0, 1.0], [0.5, 1.5, 0.5], [0.0, 1.0, 1.0]].map(mean), [4.0, 0.0, 6.0, 54.0]);
}

#[test]
fn units_and_constant_columns_change_nothing() {
    let mut rng = Seed::default().rng();
    let x: Vec<[f64; 2]> = (0..300).map(|_| [rng.normal(), rng.normal()]).collect();
    let y: Vec<f64> = x.iter().map(|row| row[0] + row[1] + rng.normal()).collect();
    let outcome = |column: f64, target: f64| {
        let cells: Vec<f64> = x.iter().flat_map(|row| [row[0] * column, row[1], column]).collect();
        let data =
            Dataset::numbers(Features::dense(cells, 300, 3).unwrap(), y.iter().map(|y| y * target).collect::<Vec<_>>());
        let model = fit(Neighbours::new(), &data.unwrap());
        (model.neighbors(), score(&model, &[0.3 * column, 0.1, 2.0 * column])[0] / target)
    };
    let (k, mean) = outcome(1.0, 1.0);
    for (own_k, own_mean) in [outcome(1e300, 1e-300), outcome(1e-300, 1e300)] {
        assert!(own_k == k && (own_mean - mean).abs() < 1e-12, "{own_k} and {own_mean}, against {k} and {mean}");
    }
}

#[test]
fn copies_groups_and_shared_times_do_not_make_one_neighbour_look_good() {
    let mut rng = Seed::default().rng();
    let rows: Vec<(f64, f64)> = (0..400).flat_map(|_| [(rng.normal(), rng.normal()); 2]).collect();
    let (x, y): (Vec<f64>, Vec<f64>) = rows.into_iter().unzip();
    let chosen = |dependence| {
        fit(Neighbours::new(), &Dataset::numbers(line(&x), &y[..]).unwrap().dependent(dependence).unwrap()).neighbors()
    };
    assert_eq!(chosen(Dependence::Independent), 1);
    let (groups, times) = ((0..800).map(|row| row / 2).collect(), (0..800).map(|row| f64::from(row / 2)).collect());
    for dependence in [Dependence::Unknown, Dependence::Groups(groups), Dependence::Times(times)] {
        assert!(chosen(dependence) >= 17, "on noise, the more neighbours the better");
    }
    assert_eq!(chosen(Dependence::Groups(vec![0; 800].into())), 5);
}

#[test]
fn parts_restore_the_model_and_damaged_ones_are_refused() {
    let sparse = Features::sparse(vec![0, 1, 1, 3], vec![1, 0, 1], vec![0.1, 2.0, 3.0], 2).unwrap();
    for x in [Features::dense(vec![0.0_f32, 1.0, 2.0, 3.0, 4.0, 6.0], 3, 2).unwrap(), sparse] {
        let data = Dataset::classes(x, vec![0, 2, 1]).unwrap().weighted(vec![0.5, 1.0, 2.0]).unwrap();
        let model = fit(Neighbours::new().neighbors(2), &data);
        let load = |parts: &[(&str, Vec<f64>)], (features, k, outputs)| {
            let tensor = |name: &str| Ok(parts.iter().find(|part| part.0 == name).unwrap().1.clone());
            NeighbourModel::from_parts(&tensor, features, k, outputs)
        };
        let parts = model.parts();
        let loaded = load(&parts, (2, 2, 3)).unwrap();
        assert!(loaded == model && score(&loaded, &[1.0, 2.0]) == score(&model, &[1.0, 2.0]));
        assert!([(3, 2, 3), (2, 0, 3), (2, 4, 3), (2, 2, 1)].iter().all(|&sizes| load(&parts, sizes).is_err()));
        for at in 0..parts.len() {
            let (mut longer, mut spoilt) = (parts.clone(), parts.clone());
            longer[at].1.push(1.0);
            spoilt[at].1.pop();
            spoilt[at].1.push(f64::NAN);
            assert!(load(&longer, (2, 2, 3)).is_err() && load(&spoilt, (2, 2, 3)).is_err(), "{}", parts[at].0);
        }
    }
}

#[test]
fn one_row_is_scored_without_allocating() {
    let model = fit(Neighbours::new().neighbors(2), &Dataset::classes(line(&[0.0, 1.0, 2.0]), vec![0, 1, 1]).unwrap());
    let mut out = score(&model, &[0.0]);
    assert_eq!(allocation_counter::measure(|| model.score_row(Row::Dense(&[1.5]), &mut out)).count_total, 0);
}

#[test]
fn a_column_of_subnormal_numbers_has_a_finite_scale() {
    let data = Dataset::numbers(line(&[0.0, 1e-320, 3e-320]), vec![0.0; 3]).unwrap();
    assert_eq!(scales::measure(&data).unwrap(), [f64::MAX]);
}

#[test]
fn scales_are_reciprocal_weighted_deviations() {
    // With shares of 1/4 and 3/4, two values that are 4 apart have a variance of 3.
    let x =
        Features::sparse(vec![0, 3, 7], vec![0, 2, 3, 1, 2, 3, 4], vec![4.0, 1e9, 7.0, -4.0, 1e9 + 4.0, 7.0, 1.0], 5);
    let data = Dataset::numbers(x.unwrap().indicators_from(4), vec![0.0; 2]).unwrap().weighted(vec![1.0, 3.0]).unwrap();
    let (scales, expected) = (scales::measure(&data).unwrap(), 3_f64.sqrt().recip());
    assert!(
        scales[..3].iter().all(|scale| (scale - expected).abs() < 1e-15) && scales[3..] == [0.0, 1.0],
        "{scales:?}"
    );
}
