use mlt_core::{Context, Dataset, Features, Learner, Predictor, Result, Seed, Targets, class_of};

use super::Cart;
use crate::{Ensemble, Tree};

/// Returns rows of three columns with gaps, and a noisy signal of the first two.
fn sample(rows: usize, seed: u64) -> (Vec<f64>, Vec<f64>) {
    let mut rng = Seed::from(seed).rng();
    let mut x: Vec<f64> = (0..3 * rows).map(|_| rng.normal()).collect();
    let y = x.chunks(3).map(|row| row[0] + row[1] * row[1] + 0.5 * rng.normal()).collect();
    x.iter_mut().step_by(17).for_each(|value| *value = f64::NAN);
    (x, y)
}

fn both<'a>(x: &'a [f64], y: &'a [f64]) -> Result<[Dataset<'a>; 2]> {
    let (x, labels) = (Features::dense(x, y.len(), 3)?, Vec::from_iter(y.iter().map(|&y| (y as u32).min(2))));
    Ok([Dataset::numbers(x.clone(), y)?, Dataset::classes(x, labels)?])
}

fn scores(model: &Ensemble, x: &Features<'_>) -> Result<Vec<f64>> {
    let mut scores = vec![0.0; x.n_rows() * model.n_outputs()];
    model.scores(x, &mut scores).map(|()| scores)
}

/// Returns the error rate, or the mean squared error in units of the `range`.
fn loss(model: &Ensemble, data: &Dataset<'_>, range: f64) -> Result<f64> {
    let of_row = |(row, scores): (usize, &[f64])| match data.targets() {
        Targets::Numbers(values) => ((values[row] - scores[0]) / range).powi(2),
        Targets::Classes { labels, .. } => f64::from(class_of(scores) != labels[row]),
    };
    let scores = scores(model, data.features())?;
    Ok(scores.chunks(model.n_outputs()).enumerate().map(of_row).sum::<f64>() / data.n_rows() as f64)
}

fn range(y: &[f64]) -> f64 {
    y.iter().copied().fold(f64::MIN, f64::max) - y.iter().copied().fold(f64::MAX, f64::min)
}

#[test]
fn each_subtree_has_the_leaves_and_losses_that_the_sequence_states() -> Result<()> {
    let ((x, y), (new_x, new_y)) = (sample(200, 1), sample(100, 2));
    for (data, new) in both(&x, &y)?.iter().zip(&both(&new_x, &new_y)?) {
        let sequence = Cart::new().sequence(data, &Context::default())?;
        let (subtrees, losses) = (sequence.subtrees(), sequence.losses(new)?);
        assert!(subtrees.len() > 5 && subtrees[0].loss == 0.0 && subtrees[subtrees.len() - 1].leaves == 1);
        for (index, subtree) in subtrees.iter().enumerate() {
            let model = sequence.model(index)?;
            assert_eq!(model.n_leaves(), subtree.leaves);
            // The slack covers sums of 200 terms below 1.
            assert!((loss(&model, data, range(&y))? - subtree.loss).abs() < 1e-12);
            assert!((loss(&model, new, range(&y))? - losses[index]).abs() < 1e-12);
        }
    }
    Ok(())
}

/// Returns the rows of `node`'s leaves, and the least `loss + price · leaves` of any pruning of its branch.
fn least_cost(tree: &Tree, node: usize, data: &Dataset<'_>, price: f64, range: f64) -> (Vec<usize>, f64) {
    let (rows, split) = match tree.nodes[node].rule.left() {
        None => ((0..data.n_rows()).filter(|&row| tree.leaf_of(data.features().row(row)) == node).collect(), f64::MAX),
        Some(left) => {
            let [left, right] = [left, left + 1].map(|child| least_cost(tree, child, data, price, range));
            ([left.0, right.0].concat(), left.1 + right.1)
        }
    };
    let loss = match data.targets() {
        Targets::Numbers(values) => {
            let mean = rows.iter().map(|&row| values[row]).sum::<f64>() / rows.len() as f64;
            rows.iter().map(|&row| ((values[row] - mean) / range).powi(2)).sum()
        }
        Targets::Classes { labels, .. } => {
            let wrong = |class| rows.iter().filter(|&&row| labels[row] != class).count() as f64;
            wrong(0).min(wrong(1)).min(wrong(2))
        }
    };
    (rows, split.min(loss / data.n_rows() as f64 + price))
}

#[test]
fn no_pruning_costs_less_than_the_subtree_at_a_price() -> Result<()> {
    let (x, y) = sample(150, 3);
    for data in both(&x, &y)? {
        let sequence = Cart::new().sequence(&data, &Context::default())?;
        let tree = sequence.whole()?.tree(0);
        for price in (0..40).map(|step| 1e-6 * 1.4_f64.powi(step)) {
            let subtree = sequence.subtrees()[sequence.at_price(price)];
            let least = least_cost(&tree, 0, &data, price, range(&y)).1;
            assert!((subtree.loss + price * subtree.leaves as f64 - least).abs() < 1e-12, "at {price}");
        }
    }
    Ok(())
}

#[test]
fn a_pruned_tree_does_not_depend_on_the_units_of_its_target() -> Result<()> {
    let (x, y) = sample(200, 4);
    let x = Features::dense(&x[..], 200, 3)?;
    let predict = |unit: f64| -> Result<Vec<f64>> {
        let data = Dataset::numbers(x.view(), Vec::from_iter(y.iter().map(|y| y * unit)))?;
        let sequence = Cart::new().sequence(&data, &Context::default())?;
        Ok(scores(&sequence.model(sequence.at_price(2e-4))?, &x)?.iter().map(|score| score / unit).collect())
    };
    let plain = predict(1.0)?;
    for unit in [1e-300, 1e300, 1.5e307] {
        assert!(predict(unit)?.iter().zip(&plain).all(|(a, b)| (a - b).abs() < 1e-12), "in units of {unit}");
    }
    Ok(())
}

#[test]
fn limits_are_kept_and_checked() -> Result<()> {
    let ((x, y), cx) = (sample(200, 5), Context::default());
    for data in both(&x, &y)? {
        assert_eq!(Cart::new().leaves(7).fit(&data, &cx)?.model.n_leaves(), 7);
        let tree = Cart::new().min_leaf(12).fit(&data, &cx)?.model.tree(0);
        assert!(tree.nodes.len() > 9 && tree.nodes.iter().all(|node| node.weight >= 12.0));
        assert!(Cart::new().leaves(1).fit(&data, &cx).is_err() && Cart::new().min_leaf(0).fit(&data, &cx).is_err());
    }
    Ok(())
}
