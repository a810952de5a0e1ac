//! The BFGS corrections of a matrix `B`, unrolled (Nocedal and Wright, 2006, procedure 7.6).
//!
//! A step `s` along which the gradient changed by `y` adds `yyᵀ/(y·s)` and subtracts `bbᵀ/(b·s)`, where `b` is the
//! matrix so far times `s`. So the result stays positive definite, and a coordinate costs a few multiply-adds more.

use mlt_core::simd::{axpy, dot};

use super::Hessian;

/// The steps that are remembered. Empirical.
pub(super) const MEMORY: usize = 8;
/// Each has a term that is added, and then one that is subtracted.
pub(super) const TERMS: usize = 2 * MEMORY;
/// A step whose curvature is below this share of the matrix's is left out, since cancellation would blur it.
const LEAST_CURVATURE: f64 = 1e-8;

/// A matrix with its corrections.
pub(super) struct Corrected<H> {
    /// Its state ends with [`TERMS`] spare numbers, which hold the terms' signed products with the step.
    base: H,
    /// Each coordinate's entry in every term.
    terms: Vec<[f64; TERMS]>,
}

/// A matrix whose state has room for corrections.
pub(super) trait Base: Hessian {
    /// Returns the last [`TERMS`] numbers of the state.
    fn spare(&self) -> &[f64; TERMS];

    /// Returns the product with a vector.
    fn times(&self, vector: &[f64]) -> Vec<f64>;
}

fn sign(term: usize) -> f64 {
    if term.is_multiple_of(2) { 1.0 } else { -1.0 }
}

impl<H: Base> Corrected<H> {
    /// Takes at most [`MEMORY`] steps with the changes of the gradient, the oldest first, in `order` coordinates.
    pub fn new(base: H, order: usize, pairs: impl Iterator<Item = [Vec<f64>; 2]>) -> Self {
        let mut vectors: Vec<Vec<f64>> = Vec::with_capacity(TERMS);
        for [step, change] in pairs {
            let mut image = base.times(&step);
            for (term, vector) in vectors.iter().enumerate() {
                axpy(sign(term) * dot(vector, &step), vector, &mut image);
            }
            let (seen, assumed) = (dot(&change, &step), dot(&image, &step));
            if assumed.is_normal() && assumed > 0.0 && seen.is_normal() && seen > LEAST_CURVATURE * assumed {
                for (mut vector, curvature) in [(change, seen), (image, assumed)] {
                    let unit = curvature.sqrt().recip();
                    vector.iter_mut().for_each(|entry| *entry *= unit);
                    vectors.push(vector);
                }
            }
        }
        let entries = |at: usize| std::array::from_fn(|term| vectors.get(term).map_or(0.0, |vector| vector[at]));
        Self { terms: (0..order).map(entries).collect(), base }
    }
}

impl<H: Base> Hessian for Corrected<H> {
    fn centre(&self, at: usize) -> f64 {
        self.base.centre(at)
    }

    fn diagonal(&self, at: usize) -> f64 {
        let (own, terms) = (self.base.diagonal(at), self.terms[at].iter().enumerate());
        (own + terms.map(|(term, entry)| sign(term) * entry * entry).sum::<f64>()).max(LEAST_CURVATURE * own)
    }

    fn product(&self, at: usize) -> f64 {
        self.base.product(at) + dot(&self.terms[at], self.base.spare())
    }

    fn add(&mut self, at: usize, change: f64) {
        self.base.add(at, change);
        let spare: &mut [f64; TERMS] = self.base.state().last_chunk_mut().expect("the state has room");
        (0..TERMS).for_each(|term| spare[term] += sign(term) * change * self.terms[at][term]);
    }

    fn costs(&self, at: usize) -> [usize; 2] {
        self.base.costs(at).map(|cost| cost + TERMS)
    }

    fn state(&mut self) -> &mut [f64] {
        self.base.state()
    }
}
