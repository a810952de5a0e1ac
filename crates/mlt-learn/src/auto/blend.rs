//! A weighted average of models: of their numbers, or of their probabilities.

use std::cell::RefCell;

use mlt_core::loss::probabilities;
use mlt_core::{Features, Predictor, Result, Row, check};
use serde::{Deserialize, Serialize};

use crate::model::Estimator;

/// A row with gaps may have this many entries before filling it allocates.
const ROOM: usize = 1 << 16;

thread_local! {
    /// A filled row, a member's scores, its probabilities and their sums. They are kept, so that only a thread's first row
    /// allocates.
    static SCRATCH: RefCell<[Vec<f64>; 4]> = const { RefCell::new([const { Vec::new() }; 4]) };
}

/// How a member counts.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Voice {
    pub weight: f64,
    /// The factor that makes logits of its scores, or numbers in the target's units.
    pub sharpness: f64,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Blend {
    pub members: Vec<(Estimator, Voice)>,
    pub is_classes: bool,
    /// What a missing number is for the members that take no gaps.
    pub fills: Vec<f64>,
}

impl Blend {
    /// Returns the number of sums that a row needs.
    fn width(&self) -> usize {
        if self.is_classes { self.n_outputs().max(2) } else { 1 }
    }

    /// Adds a member's say to one row's `sums`. A score that is not finite spoils them.
    fn add(&self, voice: Voice, scores: &mut [f64], chances: &mut [f64], sums: &mut [f64]) {
        if !self.is_classes || !scores.iter().all(|score| score.is_finite()) {
            return sums[0] += voice.weight * if self.is_classes { f64::NAN } else { voice.sharpness * scores[0] };
        }
        scores.iter_mut().for_each(|score| *score = (*score * voice.sharpness).clamp(f64::MIN, f64::MAX));
        probabilities(scores, chances);
        sums.iter_mut().zip(chances).for_each(|(sum, chance)| *sum += voice.weight * *chance);
    }

    fn conclude(&self, sums: &[f64], out: &mut [f64]) {
        let ln = |sum: f64| (sum + f64::MIN_POSITIVE).ln();
        match (self.is_classes, out) {
            (false, out) => out[0] = sums[0],
            (true, [out]) => *out = ln(sums[1]) - ln(sums[0]),
            (true, out) => out.iter_mut().zip(sums).for_each(|(out, &sum)| *out = ln(sum)),
        }
    }

    /// Returns the row with its gaps filled, in `values` if it has any.
    fn filled<'a>(&self, row: Row<'a>, values: &'a mut Vec<f64>) -> Row<'a> {
        if row.first(f64::is_nan).is_none() {
            return row;
        }
        values.clear();
        row.for_each(|column, value| values.push(if value.is_nan() { self.fills[column] } else { value }));
        match row {
            Row::Dense(_) | Row::DenseF32(_) => Row::Dense(values),
            Row::Sparse { indices, .. } | Row::SparseF32 { indices, .. } => Row::Sparse { indices, values },
            Row::Coded { numbers, codes } => Row::Coded { numbers: &values[..numbers.len()], codes },
        }
    }
}

impl Predictor for Blend {
    fn n_features(&self) -> usize {
        self.members[0].0.n_features()
    }

    fn n_outputs(&self) -> usize {
        self.members[0].0.n_outputs()
    }

    fn takes_gaps(&self) -> bool {
        true
    }

    fn score_row(&self, row: Row<'_>, out: &mut [f64]) {
        SCRATCH.with_borrow_mut(|[values, scores, chances, sums]| {
            scores.resize(out.len(), 0.0);
            chances.resize(self.width(), 0.0);
            sums.clear();
            sums.resize(self.width(), 0.0);
            values.reserve(self.n_features().min(ROOM).saturating_sub(values.len()));
            let filled = self.filled(row, values);
            for (member, voice) in &self.members {
                member.score_row(if member.takes_gaps() { row } else { filled }, scores);
                self.add(*voice, scores, chances, sums);
            }
            self.conclude(sums, out);
        });
    }

    fn scores(&self, x: &Features<'_>, out: &mut [f64]) -> Result<()> {
        let (outputs, width) = (self.n_outputs(), self.width());
        let (whole, gapped): (Vec<u32>, Vec<u32>) =
            (0..x.n_rows() as u32).partition(|&row| x.row(row as usize).first_not_finite().is_none());
        let (mut scores, mut chances) = (vec![0.0; whole.len() * outputs], vec![0.0; width]);
        let mut sums = vec![0.0; whole.len() * width];
        for (member, voice) in &self.members {
            member.scores(&x.select(&whole), &mut scores)?;
            for (scores, sums) in scores.chunks_exact_mut(outputs).zip(sums.chunks_exact_mut(width)) {
                self.add(*voice, scores, &mut chances, sums);
            }
        }
        check::scored(self, x, out, |out| {
            let place = |row: u32| row as usize * outputs..(row as usize + 1) * outputs;
            whole
                .iter()
                .zip(sums.chunks_exact(width))
                .for_each(|(&row, sums)| self.conclude(sums, &mut out[place(row)]));
            gapped.iter().for_each(|&row| self.score_row(x.row(row as usize), &mut out[place(row)]));
        })
    }
}
