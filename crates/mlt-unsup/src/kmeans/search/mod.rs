//! The nearest centre of every row, again and again as the centres move.
//!
//! Each row keeps an upper bound on the distance to its centre, and a lower bound on the distance to the others of each
//! group of centres. A centre that moves by `δ` changes a distance by at most `δ`, so most rows are never read: with
//! one group this is Hamerly (2010), with several Yinyang (Ding et al., 2015). The other rows meet the centres in
//! single precision, with a bound on the rounding, and the few that this leaves in doubt meet them in double precision.
//!
//! Invariant: bounds are rounded outwards, so the labels are those of [`Centres::closest`] on any CPU.

mod narrow;
mod screen;
mod wide;

use mlt_core::Result;
use mlt_core::parallel::Blocks;
use mlt_core::simd::vectorized;
use rayon::prelude::*;

use self::screen::Screen;
use super::centres::Centres;
use super::space::Space;

/// The label of a row that has no centre yet.
pub(crate) const NONE: u32 = u32::MAX;
/// Rows of more columns than this are multiplied along their length. Empirical.
const NARROW: usize = 96;
/// A block of wide rows starts with memory that nobody has asked for, so blocks are long: so many for each thread, of
/// at most so many rows. Empirical.
const LONG_BLOCKS: (usize, usize) = (6, 4096);
/// Factors that cover the rounding of a few operations in single precision.
const UP: f32 = 1.0 + 4.0 * f32::EPSILON;
const DOWN: f32 = 1.0 - 4.0 * f32::EPSILON;
/// Covers a length that underflows in single precision.
const UNDERFLOW: f32 = 1e-30;

/// A row that has left the cluster `from`.
#[derive(Debug, Clone, Copy)]
pub(super) struct Move {
    pub row: u32,
    pub from: u32,
}

/// Labels, and the bounds that spare their next search.
pub(super) struct Search<'a> {
    space: &'a Space<'a>,
    pub labels: Vec<u32>,
    /// For each row the upper bound, then the lower bound of each group.
    bounds: Vec<f32>,
    /// The centres, in an order that keeps each group together.
    order: Vec<u32>,
    group_size: usize,
    /// How far each centre has moved since the last search, at most.
    drifts: Vec<f32>,
}

/// One block of rows during a search.
struct Part<'a> {
    space: &'a Space<'a>,
    centres: &'a Centres,
    first: usize,
    labels: &'a mut [u32],
    bounds: &'a mut [f32],
    width: usize,
    moves: Vec<Move>,
    scratch: Vec<f64>,
    finite: bool,
}

impl<'a> Search<'a> {
    pub fn new(space: &'a Space<'a>, centres: &Centres) -> Self {
        let k = centres.k();
        let (order, group_size) =
            if is_wide(space) { wide::groups(space, centres) } else { ((0..k as u32).collect(), k) };
        let bounds = vec![0.0; space.n_rows() * (1 + k.div_ceil(group_size))];
        Self { space, labels: vec![NONE; space.n_rows()], bounds, order, group_size, drifts: vec![0.0; k] }
    }

    /// Notes that a centre has moved by `length`, in the unit of the space.
    pub fn drift(&mut self, centre: usize, length: f64) {
        self.drifts[centre] = (self.drifts[centre] + length as f32) * UP + UNDERFLOW;
    }

    /// Gives a row to a centre that need not be its nearest.
    pub fn force(&mut self, row: usize, centre: u32) -> Move {
        let width = self.bounds.len() / self.labels.len();
        self.bounds[row * width..][..width].fill(0.0);
        self.bounds[row * width] = f32::INFINITY;
        Move { row: row as u32, from: std::mem::replace(&mut self.labels[row], centre) }
    }

    /// Gives each row its nearest centre, and returns the changes in the order of the rows.
    pub fn assign(&mut self, centres: &Centres) -> Result<Vec<Move>> {
        let (space, n) = (self.space, self.labels.len());
        let screen = (!space.scattered).then(|| Screen::new(space, centres, &self.order));
        let (drifts, group_size, width) = (&self.drifts, self.group_size, self.bounds.len() / n);
        let most = |group: &[u32]| group.iter().map(|&centre| drifts[centre as usize]).fold(0.0, f32::max);
        let falls: Vec<_> = self.order.chunks(group_size).map(most).collect();
        let run = |(first, (labels, bounds)): (usize, (&mut [u32], &mut [f32]))| {
            let (moves, scratch) = (Vec::new(), Vec::new());
            let mut part = Part { space, centres, first, labels, bounds, width, moves, scratch, finite: true };
            let open = part.loosen(drifts, &falls);
            match &screen {
                _ if open.is_empty() => {}
                Some(screen) if is_wide(space) => wide::search(&mut part, screen, group_size, (drifts, &falls), &open),
                Some(screen) => narrow::search(&mut part, screen, &open),
                None => open.iter().for_each(|&at| part.settle(at as usize)),
            }
            part.finite.then_some(part.moves)
        };
        // A vector does many multiply-adds at once, and most rows are spared.
        let work = 8 + (space.row_work() + 4) * centres.k() / if space.scattered { 2 } else { 16 };
        let mut size = Blocks::new(n, work).size();
        if size < n && is_wide(space) {
            // Each row is decided by itself, so the cut may follow the threads.
            size = size.max(n.div_ceil(LONG_BLOCKS.0 * rayon::current_num_threads()).min(LONG_BLOCKS.1));
        }
        let parts: Vec<_> = if size == n {
            vec![run((0, (&mut self.labels, &mut self.bounds)))]
        } else {
            let blocks = self.labels.par_chunks_mut(size).zip(self.bounds.par_chunks_mut(size * width));
            blocks.with_max_len(1).enumerate().map(|(block, state)| run((block * size, state))).collect()
        };
        self.drifts.fill(0.0);
        parts.into_iter().collect::<Option<Vec<_>>>().map(|moves| moves.concat()).ok_or_else(|| space.fault())
    }
}

fn is_wide(space: &Space<'_>) -> bool {
    !space.scattered && space.n_columns() > NARROW
}

impl Part<'_> {
    /// Widens the bounds by the centres' moves, and returns the rows whose bounds overlap.
    fn loosen(&mut self, drifts: &[f32], falls: &[f32]) -> Vec<u32> {
        let (mut open, mut count) = (vec![0; self.labels.len()], 0);
        let drift = |label: u32| drifts.get(label as usize).copied().unwrap_or(f32::INFINITY);
        let mut note = |at: usize, is_open: bool| {
            open[count] = at as u32;
            count += usize::from(is_open);
        };
        // Lower bounds are finite or −∞, and upper bounds at least 0, so that no NaN arises.
        if let &[fall] = falls {
            for (at, (&label, [upper, lower])) in self.labels.iter().zip(self.bounds.as_chunks_mut().0).enumerate() {
                (*upper, *lower) = ((*upper + drift(label)) * UP, (*lower - fall) * DOWN);
                note(at, *lower <= *upper);
            }
        } else {
            vectorized(
                #[inline(always)]
                || {
                    for (at, (&label, bounds)) in self.labels.iter().zip(self.bounds.chunks_mut(self.width)).enumerate()
                    {
                        let (upper, mut is_open) = ((bounds[0] + drift(label)) * UP, false);
                        bounds[0] = upper;
                        for (lower, fall) in bounds[1..].iter_mut().zip(falls) {
                            *lower = (*lower - fall) * DOWN;
                            is_open |= *lower <= upper;
                        }
                        note(at, is_open);
                    }
                },
            );
        }
        open.truncate(count);
        open
    }

    #[inline(always)]
    fn relabel(&mut self, at: usize, centre: u32) {
        let from = std::mem::replace(&mut self.labels[at], centre);
        if from != centre {
            self.moves.push(Move { row: (self.first + at) as u32, from });
        }
    }

    /// Decides a row in double precision.
    #[inline(never)]
    fn settle(&mut self, at: usize) {
        let found = self.centres.closest(self.space.x.row(self.first + at), &mut self.scratch);
        self.finite &= found.first.is_finite();
        let bounds = &mut self.bounds[at * self.width..][..self.width];
        bounds.fill(((found.second * self.space.unit) as f32).min(f32::MAX) * DOWN - UNDERFLOW);
        bounds[0] = (found.first * self.space.unit) as f32 * UP + UNDERFLOW;
        self.relabel(at, found.centre);
    }
}
