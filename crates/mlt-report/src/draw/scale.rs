//! An axis fitted to data: where each value goes, and the ticks.
//!
//! A tick is a decimal `m · 10ᵉ`, kept as two integers, so that its label shows no rounding error.
//!
//! Invariant: `low < high` and the axis takes both, so every value that it takes has a finite place.

use crate::{Axis, text};

/// Ends closer than this share of their size count as equal, since their labels would not fit.
const NARROWEST: f64 = 1e-9;
/// How many lengths of the axis a place may lie outside it.
const FARTHEST: f64 = 100.0;

#[derive(Clone, Copy)]
struct Decimal(i64, i32);

impl Decimal {
    fn value(self) -> f64 {
        format!("{}e{}", self.0, self.1).parse().unwrap_or(f64::NAN)
    }
}

/// A labelled value.
pub(crate) struct Tick {
    pub value: f64,
    pub label: String,
}

/// A map from values to coordinates.
pub(crate) struct Scale<'a> {
    pub axis: &'a Axis,
    pub low: f64,
    pub high: f64,
    /// The coordinates of `low` and `high`.
    pub ends: (f64, f64),
}

impl<'a> Scale<'a> {
    /// Covers the values that the axis takes, with a small margin that never crosses 0 or 100%.
    pub fn new(axis: &'a Axis, values: impl Iterator<Item = f64>, ends: (f64, f64)) -> Self {
        let apart = |low: f64, high: f64| high / 2.0 - low / 2.0 > (NARROWEST * low.abs().max(high.abs())).max(1e-320);
        if let Some((low, high)) = axis.range.filter(|&(a, b)| axis.takes(a) && axis.takes(b) && apart(a, b)) {
            return Self { axis, low, high, ends };
        }
        let (least, most) = values
            .filter(|&value| axis.takes(value))
            .fold((f64::INFINITY, f64::NEG_INFINITY), |(least, most), value| (least.min(value), most.max(value)));
        let (low, high) = if least > most {
            if axis.log { (1.0, 10.0) } else { (0.0, 1.0) }
        } else if axis.log {
            let margin = if apart(least, most) { ((most.ln() - least.ln()) * 0.03).exp() } else { 3.0 };
            ((least / margin).max(f64::from_bits(1)), most * margin)
        } else if apart(least, most) {
            let margin = 0.03 * most - 0.03 * least;
            let low = if least >= 0.0 { (least - margin).max(0.0) } else { least - margin };
            let top = [0.0, 1.0].into_iter().take(1 + usize::from(axis.percent)).find(|&top| most <= top);
            (low, (most + margin).min(top.unwrap_or(f64::MAX)))
        } else if most.abs() < 1e-310 {
            (least.min(0.0), 1.0)
        } else {
            let margin = if axis.whole { (most.abs() / 10.0).max(1.0) } else { most.abs() / 10.0 };
            (least - margin, most + margin)
        };
        Self { axis, low: low.max(f64::MIN), high: high.min(f64::MAX), ends }
    }

    /// Returns the coordinate of a value that the axis takes.
    pub fn place(&self, value: f64) -> f64 {
        // Halving keeps the difference of two huge values finite.
        let along = |value: f64| if self.axis.log { value.ln() } else { value / 2.0 };
        let share = (along(value) - along(self.low)) / (along(self.high) - along(self.low));
        self.ends.0 + share.clamp(-FARTHEST, FARTHEST) * (self.ends.1 - self.ends.0)
    }

    /// Returns the coordinate of any value but NaN, or of the nearest end if it lies beyond.
    pub fn place_within(&self, value: f64) -> f64 {
        self.place(value.clamp(self.low, self.high))
    }

    /// Tells whether a value lies between the ends.
    pub fn shows(&self, value: f64) -> bool {
        (self.low..=self.high).contains(&value)
    }

    /// Returns the finest round ticks whose labels stay apart, if each takes up `room(label)`.
    pub fn ticks(&self, room: impl Fn(&str) -> f64) -> Vec<Tick> {
        let fits = |ticks: &Vec<Tick>| {
            ticks.windows(2).all(|pair| {
                let distance = (self.place(pair[1].value) - self.place(pair[0].value)).abs();
                distance >= (room(&pair[0].label) + room(&pair[1].label)) / 2.0
            })
        };
        let first = |choices: Vec<Vec<Decimal>>| choices.iter().map(|ticks| self.labelled(ticks)).find(fits);
        let powers = if self.axis.log { first(self.powers()) } else { None };
        let wide = self.high / self.low > 20.0;
        powers.filter(|ticks| wide || ticks.len() > 2).or_else(|| first(self.multiples())).unwrap_or_default()
    }

    /// Lists evenly spaced ticks, from fine to coarse.
    fn multiples(&self) -> Vec<Vec<Decimal>> {
        let finest = ((self.high / 2.0 - self.low / 2.0).log10() - 1.0).floor() as i32;
        let finest = finest.max(if self.axis.whole { 0 } else { -322 });
        let spaced = |Decimal(step, power): Decimal| {
            let count = |end: f64| (end / Decimal(step, power).value()).round() as i64;
            (count(self.low)..=count(self.high)).map(|k| Decimal(k * step, power)).collect()
        };
        (finest..finest + 3).flat_map(|power| [1, 2, 5].map(|step| spaced(Decimal(step, power)))).collect()
    }

    /// Lists ticks at powers of ten, from fine to coarse.
    fn powers(&self) -> Vec<Vec<Decimal>> {
        let decades = self.low.log10().floor() as i32..=self.high.log10().ceil() as i32;
        let spaced = |leads: &[i64], stride: i32| {
            let powers = decades.clone().filter(|power| power % stride == 0 && (*power >= 0 || !self.axis.whole));
            powers.flat_map(|power| leads.iter().map(move |&lead| Decimal(lead, power))).collect()
        };
        let strides = [1, 2, 3, 4, 5, 10, 20, 50, 100, 200].map(|stride| spaced(&[1], stride));
        [spaced(&[1, 2, 5], 1), spaced(&[1, 3], 1)].into_iter().chain(strides).collect()
    }

    fn labelled(&self, ticks: &[Decimal]) -> Vec<Tick> {
        let percent = self.axis.is_percent_at(self.low) && self.axis.is_percent_at(self.high);
        let (shift, unit) = if percent { (2, "%") } else { (0, "") };
        let pairs = ticks.iter().map(|tick| (tick.value(), Decimal(tick.0, tick.1 + shift).value()));
        let pairs: Vec<(f64, f64)> = pairs.filter(|&(value, _)| self.shows(value)).collect();
        let plain = pairs.iter().all(|&(_, read)| read == 0.0 || text::is_plain(read));
        pairs.into_iter().map(|(value, read)| Tick { value, label: text::exact(read, plain) + unit }).collect()
    }
}
