//! Finding the best cut of a column by passing its rows, in order, from the right side to the left.

use std::hint::select_unpredictable;

use super::Criterion;
use super::scan::Scan;

/// A key is a code above a row's position in the node, which takes this many bits.
pub(super) const POSITION_BITS: u32 = 16;
/// The share of a node's weight by which a gain from running squares may fall short through rounding.
const ROUNDING: f64 = 1e-14;

#[inline(always)]
pub(super) fn position(key: u32) -> usize {
    (key % (1 << POSITION_BITS)) as usize
}

#[inline(always)]
fn is_allowed(pair: &[u32], size: i64, (least, most): (i64, i64)) -> bool {
    ((pair[0] ^ pair[1]) >> POSITION_BITS != 0) & (size >= least) & (size <= most)
}

/// Returns the greatest gain of a cut between sorted keys, and the keys before the first such cut, or 0 if none is
/// allowed. `left` starts as zeros.
#[inline(always)]
pub(super) fn by_sums<C: Criterion>(
    keys: &[u32],
    add: impl Fn(usize, &mut [i64]),
    left: &mut [i64],
    scan: &Scan<'_, C>,
) -> (f64, usize) {
    let (total, sizes) = (&scan.total[..left.len()], scan.sizes());
    let (mut best, mut count) = (f64::NEG_INFINITY, 0);
    for (before, pair) in keys.windows(2).enumerate() {
        add(position(pair[0]), left);
        let is_allowed = is_allowed(pair, C::size(left), sizes);
        // A gain of few sums costs less than a wrong guess.
        if left.len() <= 4 || is_allowed {
            let penalty = [f64::NEG_INFINITY, 0.0][usize::from(is_allowed)];
            let gain = scan.criterion.gain(left, total, false) + penalty;
            count = select_unpredictable(gain > best, before + 1, count);
            best = if gain > best { gain } else { best };
        }
    }
    (best, count)
}

/// Returns the sum of the squares of the classes' weights.
pub(super) fn squares<C: Criterion>(sums: &[i64]) -> i128 {
    C::tally(sums).iter().skip(1).map(|&weight| i128::from(weight).pow(2)).sum()
}

/// Is [`by_sums`] for Gini impurity, in a time that does not grow with the classes. The gain is rounded up a little.
///
/// A side of weight `w` whose classes weigh `wₖ` is worth `Σ wₖ² / w`, and a row changes one term of each side's sum.
/// The sums are exact, so nothing cancels however light a side is. `whole` is the [`squares`] of the node with `rows`.
#[inline(always)]
pub(super) fn by_squares<C: Criterion>(
    keys: &[u32],
    (rows, whole): (&[u32], i128),
    left: &mut [i64],
    scan: &Scan<'_, C>,
) -> (f64, usize) {
    let real =
        |square: i128| (square >> 62) as i64 as f64 * (1_u64 << 62) as f64 + (square as i64 & (i64::MAX >> 1)) as f64;
    let (total, sizes) = (C::tally(scan.total), scan.sizes());
    let (mut squares, mut part, mut best, mut count) = ((0, whole), 0, f64::NEG_INFINITY, 0);
    for (before, pair) in keys.windows(2).enumerate() {
        let term = scan.criterion.term(rows[position(pair[0])]);
        let (class, weight) = C::vote(term);
        let (own, all) = (C::tally(left)[1 + class as usize], total[1 + class as usize]);
        C::add(term, left);
        part += weight;
        squares.0 += i128::from(weight) * i128::from(2 * own + weight);
        squares.1 -= i128::from(weight) * i128::from(2 * (all - own) - weight);
        let (on_left, on_right) = (part as f64, (total[0] - part) as f64);
        let penalty = [f64::NEG_INFINITY, 0.0][usize::from(is_allowed(pair, C::size(left), sizes))];
        let worth = (real(squares.0) * on_right + real(squares.1) * on_left) / (on_left * on_right) + penalty;
        count = select_unpredictable(worth > best, before + 1, count);
        best = if worth > best { worth } else { best };
    }
    (best - real(whole) / total[0] as f64 + ROUNDING * total[0] as f64, count)
}
