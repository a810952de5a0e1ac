use mlt_core::loss::probabilities;
use mlt_core::{Error, Features, Predictor, Result, Rng, Row, Seed, class_of};

use super::{Cells, Combine, Ensemble, Node, Rule, Tree};

const NUMBERS: usize = 5;
/// The levels of a narrow category and of a wide one.
const CATEGORIES: [std::ops::Range<u32>; 2] = [5..11, 11..111];
const CODED: Cells = Cells { columns: 111, numbers: NUMBERS, categories: 2 };
const PLAIN: Cells = Cells { columns: NUMBERS, numbers: NUMBERS, categories: 0 };
const ROWS: usize = 203;

fn tree_of(rules: impl IntoIterator<Item = Rule>) -> Tree {
    Tree { nodes: rules.into_iter().map(|rule| Node { rule, weight: 1.0, gain: 0.0 }).collect(), ..Tree::default() }
}

fn split(column: u32, threshold: f64, left: u32) -> Rule {
    Rule::Threshold { column, threshold, missing_left: false, left }
}

/// Few distinct values, so that rows often equal thresholds.
fn number(rng: &mut Rng) -> f64 {
    [-2.5, -1.0, -0.0, 0.0, 0.0, 0.25, 3.0][rng.below(7)]
}

fn random_tree(rng: &mut Rng, cells: Cells, combine: &Combine) -> Tree {
    let (mut tree, mut count) = (Tree::default(), 1);
    let is_vector = combine.classes().is_some_and(|classes| classes > 2 || rng.below(2) == 0);
    tree.output = if is_vector { 0 } else { rng.below(combine.n_outputs()) as u32 };
    while tree.nodes.len() < count {
        let (cell, left) = (rng.below(cells.count()), count as u32);
        let rule = if count < 60 && rng.below(4) > 0 {
            count += 2;
            if let Some(category) = cell.checked_sub(cells.numbers) {
                let start = tree.levels.len() as u32;
                tree.levels.extend(CATEGORIES[category].clone().filter(|_| rng.below(2) == 0));
                Rule::Levels { category: category as u32, levels: start..tree.levels.len() as u32, left }
            } else {
                Rule::Threshold { column: cell as u32, threshold: number(rng), missing_left: rng.below(2) == 0, left }
            }
        } else if is_vector {
            let (start, class) = (tree.entries.len() as u32, rng.below(combine.classes().unwrap_or(2) - 1) as u32);
            let share = rng.below(5) as f64 / 4.0;
            tree.entries.extend([(class, share), (class + 1, 1.0 - share)].into_iter().filter(|entry| entry.1 > 0.0));
            Rule::Vector(start..tree.entries.len() as u32)
        } else {
            Rule::Number(rng.uniform())
        };
        tree.nodes.push(Node { gain: rule.left().map_or(0.0, |_| rng.uniform()), rule, weight: rng.uniform() });
    }
    tree
}

/// Returns the same rows in every layout.
fn random_rows(rng: &mut Rng, cells: Cells) -> Result<Vec<Features<'static>>> {
    let mut cell = |cell: usize| match (cell.checked_sub(cells.numbers), rng.below(8)) {
        (None, 0) => f64::NAN,
        (None, _) => number(rng),
        (Some(_), 0) => -1.0,
        (Some(category), _) => f64::from(CATEGORIES[category].start) + rng.below(CATEGORIES[category].len()) as f64,
    };
    let values: Vec<f64> = (0..ROWS * cells.count()).map(|at| cell(at % cells.count())).collect();
    let coded =
        Features::dense(values, ROWS, cells.count())?.coded((cells.numbers, cells.categories), cells.columns)?;
    let mut dense = vec![0.0; ROWS * cells.columns];
    dense.chunks_mut(cells.columns).enumerate().for_each(|(row, out)| coded.row(row).write(out));
    let stored = || (0..dense.len()).filter(|&at| dense[at] != 0.0);
    let starts: Vec<usize> = (0..=ROWS).map(|row| stored().take_while(|at| at / cells.columns < row).count()).collect();
    let (indices, entries): (Vec<u32>, Vec<f64>) = stored().map(|at| ((at % cells.columns) as u32, dense[at])).unzip();
    Ok(vec![
        coded,
        Features::sparse(starts, indices, entries, cells.columns)?,
        Features::dense(dense.iter().map(|&value| value as f32).collect::<Vec<_>>(), ROWS, cells.columns)?,
        Features::dense(dense, ROWS, cells.columns)?,
    ])
}

fn random_models() -> impl Iterator<Item = (Vec<Tree>, Ensemble)> {
    let sums = [vec![0.5], vec![1.0, 2.0, 3.0]].map(|base| Combine::Sum { base });
    let shares = [2, 5].into_iter().flat_map(|classes| [Combine::Shares { classes }, Combine::Vote { classes }]);
    let combines = sums.into_iter().chain([Combine::Mean]).chain(shares);
    let mut rng = Seed::from(1).rng();
    combines.flat_map(|combine| [(PLAIN, 21), (CODED, 21), (CODED, 1)].map(|size| (size, combine.clone()))).map(
        move |((cells, count), combine)| {
            let trees: Vec<Tree> = (0..count).map(|_| random_tree(&mut rng, cells, &combine)).collect();
            let model = Ensemble::new(&trees, cells, combine).expect("the trees are well formed");
            (trees, model)
        },
    )
}

/// Returns the sums, means or probabilities that the plain trees give.
fn expected(trees: &[Tree], combine: &Combine, row: Row<'_>) -> Vec<f64> {
    let width = combine.classes().unwrap_or(combine.n_outputs());
    let mut sums = if let Combine::Sum { base } = combine { base.clone() } else { vec![0.0; width] };
    for tree in trees {
        let mut leaf = vec![0.0; width];
        match &tree.nodes[tree.leaf_of(row)].rule {
            &Rule::Number(share) if combine.classes().is_some() => leaf = vec![1.0 - share, share],
            &Rule::Number(value) => leaf[tree.output as usize] = value,
            Rule::Vector(range) => tree.entries_in(range).iter().for_each(|&(class, v)| leaf[class as usize] = v),
            _ => unreachable!("a walk ends at a leaf"),
        }
        match combine {
            Combine::Vote { .. } => sums[class_of(&leaf) as usize] += 1.0,
            _ => sums.iter_mut().zip(leaf).for_each(|(sum, value)| *sum += value),
        }
    }
    let finish = |sum: f64| match combine {
        Combine::Sum { .. } => sum,
        Combine::Mean => sum / trees.len() as f64,
        _ => 0.999 * sum / trees.len() as f64 + 0.001 / width as f64,
    };
    sums.into_iter().map(finish).collect()
}

#[test]
fn every_layout_is_scored_as_the_plain_trees_say_alone_and_in_a_batch() -> Result<()> {
    for (trees, model) in random_models() {
        let (layouts, outputs) = (random_rows(&mut Seed::from(2).rng(), model.cells())?, model.n_outputs());
        for x in &layouts {
            let (mut batch, mut alone) = (vec![0.0; ROWS * outputs], vec![0.0; outputs]);
            model.scores(x, &mut batch)?;
            for (row, scores) in batch.chunks(outputs).enumerate() {
                let allocations = allocation_counter::measure(|| model.score_row(x.row(row), &mut alone));
                assert_eq!((allocations.count_total, &alone[..]), (0, scores));
                let (expected, mut found) = (expected(&trees, model.combine(), layouts[0].row(row)), scores.to_vec());
                if let Some(classes) = model.combine().classes() {
                    found.resize(classes, 0.0);
                    probabilities(scores, &mut found);
                }
                // The slack covers a logarithm and an exponential.
                assert!(found.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 1e-12), "{found:?}, {expected:?}");
            }
        }
    }
    Ok(())
}

fn reload(parts: &[(&str, Vec<f64>)], columns: usize) -> Result<Ensemble> {
    Ensemble::from_parts(&|name| parts.iter().find(|part| part.0 == name).map(|part| part.1.clone()), columns)
}

#[test]
fn parts_and_plain_trees_rebuild_the_same_ensemble() -> Result<()> {
    for (_, model) in random_models() {
        assert_eq!(reload(&model.parts(), model.n_features())?, model);
        assert_eq!(Ensemble::new(model.trees(), model.cells(), model.combine().clone())?, model);
        for (name, list) in model.parts().iter().filter(|part| !matches!(&part.0[6..], "values" | "thresholds")) {
            assert!(list.iter().all(|&value| f64::from(value as f32) == value), "{name} needs double precision");
        }
    }
    Ok(())
}

#[test]
fn damaged_parts_are_refused_or_give_a_working_model() -> Result<()> {
    let mut rng = Seed::from(3).rng();
    for (_, model) in random_models() {
        let (parts, x) = (model.parts(), random_rows(&mut rng, model.cells())?.swap_remove(0));
        for list in 0..parts.len() {
            let changed = |change: &mut dyn FnMut(&mut Vec<f64>)| {
                let mut parts = parts.clone();
                change(&mut parts[list].1);
                reload(&parts, model.n_features())
            };
            assert!(changed(&mut |list| list.push(1.0)).is_err() && changed(&mut Vec::clear).is_err());
            let at = rng.below(parts[list].1.len());
            assert!(changed(&mut |list| list[at] = f64::NAN).is_err(), "{} takes NaN", parts[list].0);
            for value in [-1.0, 0.0, 1.0, 2.0, 7.0, 4e9, 2_f64.powi(60)] {
                if let Ok(model) = changed(&mut |list| list[at] = value) {
                    model.scores(&x, &mut vec![0.0; ROWS * model.n_outputs()])?;
                }
            }
        }
    }
    Ok(())
}

#[test]
fn a_node_cannot_be_its_own_child_or_have_two_parents() {
    let leaf = || Rule::Number(0.0);
    let trees = [
        tree_of([split(0, 0.0, 0), leaf(), leaf()]),
        tree_of([split(0, 0.0, 2), leaf(), leaf()]),
        tree_of([split(0, 0.0, 1), split(0, 0.0, 3), split(0, 0.0, 3), leaf(), leaf()]),
        tree_of([split(NUMBERS as u32, 0.0, 1), leaf(), leaf()]),
        tree_of([leaf(), leaf()]),
        tree_of([]),
    ];
    trees.iter().for_each(|tree| assert!(Ensemble::new([tree], PLAIN, Combine::Mean).is_err(), "{tree:?}"));
}

#[test]
fn neighbouring_numbers_are_told_apart_and_huge_leaves_are_averaged() -> Result<()> {
    for low in [1.0_f64.next_up(), 0.0, -5e-324, 1e308, f64::MIN] {
        let stump = tree_of([split(0, low, 1), Rule::Number(-1.5e308), Rule::Number(1.5e308)]);
        let model = Ensemble::new(vec![stump; 4], Cells { columns: 1, numbers: 1, categories: 0 }, Combine::Mean)?;
        let mut scores = [0.0; 2];
        reload(&model.parts(), 1)?.scores(&Features::dense(&[low, low.next_up()], 2, 1)?, &mut scores)?;
        assert_eq!(scores, [-1.5e308, 1.5e308]);
    }
    Ok(())
}

#[test]
fn an_infinity_is_refused_even_where_no_tree_looks() -> Result<()> {
    for columns in [3, 500, 5_000] {
        let trees = vec![tree_of([split(0, 0.0, 1), Rule::Number(1.0), Rule::Number(2.0)]); 50];
        let model = Ensemble::new(trees, Cells { columns, numbers: columns, categories: 0 }, Combine::Mean)?;
        let (mut values, mut scores) = (vec![1.0; 20 * columns], [0.0; 20]);
        values[11 * columns + 2] = f64::NEG_INFINITY;
        let refusal = model.scores(&Features::dense(values, 20, columns)?, &mut scores);
        assert!(matches!(refusal, Err(Error::NotFinite { row: 12, column: 3, .. })), "{refusal:?}");
        assert_eq!(scores[12], 2.0);
    }
    Ok(())
}

#[test]
fn importances_are_shares_of_the_gain() -> Result<()> {
    let leaves = [0.0; 3].map(Rule::Number);
    let mut tree = tree_of([split(4, 0.0, 1), split(1, 0.0, 3)].into_iter().chain(leaves));
    assert_eq!(Ensemble::new([&tree], PLAIN, Combine::Mean)?.importances(), [0.0; NUMBERS]);
    (tree.nodes[0].gain, tree.nodes[1].gain) = (6.0, 2.0);
    let importances = Ensemble::new([&tree, &tree], PLAIN, Combine::Mean)?.importances();
    assert!(importances.iter().zip([0.0, 0.25, 0.0, 0.0, 0.75]).all(|(a, b)| (a - b).abs() < 1e-15));
    Ok(())
}
