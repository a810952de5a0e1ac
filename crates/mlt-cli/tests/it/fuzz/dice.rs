//! The choices that make a case. They are recorded, so that a case can be shrunk by making them fewer and smaller.
//!
//! Invariant: a choice of 0 is the plainest one, and it ends every loop.

use mlt_core::{Rng, Seed};

pub struct Dice {
    /// Without it, the choices are those of `rolls` and then zeros.
    rng: Option<Rng>,
    pub rolls: Vec<usize>,
    used: usize,
}

impl Dice {
    pub fn new(seed: Seed) -> Self {
        Self { rng: Some(seed.rng()), rolls: Vec::new(), used: 0 }
    }

    pub fn loaded(rolls: &[usize]) -> Self {
        Self { rng: None, rolls: rolls.to_vec(), used: 0 }
    }

    pub fn below(&mut self, end: usize) -> usize {
        self.rolls.extend(self.rng.as_mut().map(|rng| rng.below(end)));
        self.used += 1;
        self.rolls.get(self.used - 1).map_or(0, |roll| roll % end)
    }

    pub fn one_in(&mut self, times: usize) -> bool {
        self.below(times) == times - 1
    }

    pub fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())].clone()
    }

    /// Returns from 1 to `most` items.
    pub fn some<T>(&mut self, most: usize, mut item: impl FnMut(&mut Self) -> T) -> Vec<T> {
        let mut items = vec![item(self)];
        // Asking before each item lets a shrinker drop one by dropping a run of choices.
        while items.len() < most && self.below(most / 2 + 1) > 0 {
            items.push(item(self));
        }
        items
    }

    /// Spells a finite number. None has three decimals, which could be taken for thousands.
    pub fn decimal(&mut self) -> String {
        let digits = |dice: &mut Self, count| String::from_iter((0..count).map(|_| dice.below(10).to_string()));
        let (sign, length, places) =
            (self.pick(&["", "-"]), self.pick(&[0, 1, 2, 6, 8, 14, 20]), self.pick(&[0, 1, 2, 4, 8, 16, 25]));
        let whole = format!("{}{}", self.below(9) + usize::from(length > 0), digits(self, length));
        let fraction = if places > 0 { format!(".{}", digits(self, places)) } else { String::new() };
        let exponent = if self.one_in(6) { self.pick(&["e1", "E+05", "e-7", "e23", "e280", "e-320"]) } else { "" };
        format!("{sign}{whole}{fraction}{exponent}")
    }

    /// Returns a text that is no number, date or missing value, and has no padding.
    pub fn text(&mut self) -> String {
        let inner = ["", "b", " ", ",", ";", "|", "\t", "\"", "\n", "é", "漢", "😀", "\\", "#", "7", ":"];
        format!("q{}z", self.some(4, |dice| dice.pick(&inner)).concat())
    }
}
