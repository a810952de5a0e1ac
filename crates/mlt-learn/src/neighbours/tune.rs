//! Choosing `k` by leave-one-out on a sample. One search serves every candidate.
//!
//! Invariant: a row is never predicted from itself, its copies, its group, or a row that is not earlier in time.

use mlt_core::parallel::Blocks;
use mlt_core::split::dependence_of;
use mlt_core::{Context, Dataset, Dependence, Result, Status, class_of};
use mlt_linalg::unit_scale;
use mlt_unsup::{Index, Neighbour};

use super::vote::Voters;

/// The values that are tried, up to half of the rows.
const CANDIDATES: [usize; 12] = [1, 3, 5, 7, 9, 13, 17, 23, 31, 45, 63, 91];
/// The choice where no row can be predicted.
const USUAL: usize = 5;
/// The most rows that are predicted. An error rate is then known to about 0.01, and a difference of two much better.
const SAMPLE: usize = 2000;

/// Returns the first `k` of least error or squared error, and whether the search was cancelled.
pub(super) fn choose(data: &Dataset<'_>, index: &Index, voters: &Voters, cx: &Context<'_>) -> Result<(usize, Status)> {
    let (rows, usual) = (data.n_rows(), USUAL.min(data.n_rows()));
    if cx.report("choosing the number of neighbours", 0.0).is_break() {
        return Ok((usual, Status::Cancelled));
    }
    let candidates = &CANDIDATES[..CANDIDATES.partition_point(|&k| k <= rows / 2).max(1)];
    let (most, mut sample) = (candidates[candidates.len() - 1], (0..rows as u32).collect::<Vec<_>>());
    if rows > SAMPLE {
        cx.seed().derive("neighbours").rng().shuffle(&mut sample);
        sample.truncate(SAMPLE);
    }
    let dependence = dependence_of(data);
    let admits = |query: usize, row: u32| {
        let (own, row) = (sample[query] as usize, row as usize);
        match &dependence {
            Dependence::Copies(units) | Dependence::Groups(units) => units[row] != units[own],
            Dependence::Times(times) => times[row] < times[own],
            Dependence::Independent | Dependence::Unknown => row != own,
        }
    };
    let nearest = index.nearest_among(&data.features().select(&sample), most, &admits)?;
    let judged: Vec<(u32, &[Neighbour])> = sample
        .iter()
        .copied()
        .zip(nearest.chunks_exact(most))
        .filter(|(_, nearest)| nearest[0].row != Neighbour::NONE.row)
        .collect();
    if judged.is_empty() {
        return Ok((usual, Status::Exact));
    }

    let unit = |values: &[f64]| unit_scale(values.iter().fold(0.0, |most, value| value.abs().max(most)));
    let (target_unit, weight_unit) = (unit(&voters.targets), unit(&voters.weights));
    let risk = |k: usize| -> f64 {
        let mut scores = vec![0.0; voters.n_outputs()];
        let loss = |&(row, nearest): &(u32, &[Neighbour])| {
            voters.score(nearest, k, &mut scores);
            let target = voters.targets[row as usize];
            let loss = match voters.classes {
                0 => (scores[0] * target_unit - target * target_unit).powi(2),
                _ => f64::from(f64::from(class_of(&scores)) != target),
            };
            voters.weight(row) * weight_unit * loss
        };
        judged.iter().map(loss).sum()
    };
    let blocks = Blocks::new(candidates.len(), judged.len() * 8 * (most + voters.n_outputs()));
    let risks = blocks.map(|own| candidates[own].iter().map(|&k| risk(k)).collect::<Vec<_>>()).concat();
    let best = (1..risks.len()).fold(0, |best, at| if risks[at] < risks[best] { at } else { best });
    Ok((candidates[best], Status::Exact))
}
