//! How a gradient moves the variables. Each rule is one fused vector loop, which reads and writes every array once.

use mlt_core::simd::vectorized;
use mlt_core::{Real, Result, check};

use super::lane::{Lane, zeros};

/// The least variables that repay a thread. Empirical.
const LEAST_SHARE: usize = 1 << 16;

/// How a gradient `g` and a step `η` change `w`. Squares, roots and quotients are taken entry by entry.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
#[non_exhaustive]
pub enum Rule {
    /// `w ← w − ηg`.
    #[default]
    Plain,
    /// Polyak's momentum: `m ← βm + g`, `w ← w − ηm`.
    Momentum {
        /// `β`, from 0 to below 1.
        beta: f64,
    },
    /// Duchi, Hazan and Singer's rule: `v ← v + g²`, `w ← w − ηg/(√v + ε)`.
    AdaGrad {
        /// `ε`, at least `1e-30`.
        epsilon: f64,
    },
    /// Kingma and Ba's rule: `w ← w − η(m/(√v + ε) + λw)`, where `m` and `v` are running means of `g` and `g²`,
    /// corrected for starting at 0. With `λ > 0` it is Loshchilov and Hutter's AdamW.
    Adam {
        /// The shares of `m` and of `v` that each update keeps, from 0 to below 1.
        betas: (f64, f64),
        /// `ε`, at least `1e-30`.
        epsilon: f64,
        /// `λ`, at least 0. It is not part of the objective.
        weight_decay: f64,
    },
}

impl Rule {
    /// Momentum with `β = 0.9`.
    pub const MOMENTUM: Self = Self::Momentum { beta: 0.9 };
    /// AdaGrad with `ε = 1e-10`.
    pub const ADAGRAD: Self = Self::AdaGrad { epsilon: 1e-10 };
    /// Adam with `β = (0.9, 0.999)` and `ε = 1e-8`.
    pub const ADAM: Self = Self::adam_w(0.0);

    /// Returns [`ADAM`](Self::ADAM) with decoupled weight decay.
    pub const fn adam_w(weight_decay: f64) -> Self {
        Self::Adam { betas: (0.9, 0.999), epsilon: 1e-8, weight_decay }
    }
}

/// A rule with what it remembers of each variable, for a training loop of one's own.
#[derive(Debug, Clone)]
pub struct Updater<T: Real = f64> {
    rule: Rule,
    dim: usize,
    first: Vec<T>,
    second: Vec<T>,
    /// Adam's betas, to the power of the number of updates.
    powers: (f64, f64),
}

impl<T: Real> Updater<T> {
    /// Starts `rule` on `dim` variables.
    ///
    /// # Errors
    /// [`Error::Parameter`](mlt_core::Error::Parameter) if a setting of the rule is out of its range.
    pub fn new(rule: Rule, dim: usize) -> Result<Self> {
        let share = |beta: f64| check::that((0.0..1.0).contains(&beta), "beta", beta, "from 0 to below 1");
        let floor = |size: f64| check::that(size >= 1e-30 && size.is_finite(), "epsilon", size, "at least 1e-30");
        let (first, second) = match rule {
            Rule::Plain => (0, 0),
            Rule::Momentum { beta } => share(beta).map(|_| (dim, 0))?,
            Rule::AdaGrad { epsilon } => floor(epsilon).map(|_| (0, dim))?,
            Rule::Adam { betas, epsilon, weight_decay } => {
                share(betas.0).and(share(betas.1)).and(floor(epsilon))?;
                check::non_negative("weight_decay", weight_decay).map(|_| (dim, dim))?
            }
        };
        Ok(Self { rule, dim, first: zeros(first), second: zeros(second), powers: (1.0, 1.0) })
    }

    /// Moves `w` by one update with the step `rate`. It allocates nothing, and shares a long `w` among threads.
    ///
    /// # Panics
    /// If a slice does not have one entry for each variable.
    pub fn update(&mut self, w: &mut [T], gradient: &[T], rate: f64) {
        assert!(w.len() == self.dim && gradient.len() == self.dim, "the lengths differ");
        if let Rule::Adam { betas, .. } = self.rule {
            self.powers = (self.powers.0 * betas.0, self.powers.1 * betas.1);
        }
        let threads = if self.dim < 2 * LEAST_SHARE { 1 } else { rayon::current_num_threads() };
        let (first, second) = (&mut self.first, &mut self.second);
        Sweep { rule: self.rule, powers: self.powers, rate, w, gradient, first, second }.share(threads);
    }
}

/// An update of some of the variables. A memory that the rule does not use is empty.
struct Sweep<'a, T> {
    rule: Rule,
    powers: (f64, f64),
    rate: f64,
    w: &'a mut [T],
    gradient: &'a [T],
    first: &'a mut [T],
    second: &'a mut [T],
}

impl<T: Real> Sweep<'_, T> {
    /// Gives each of the `threads` one run of variables. Each variable moves by itself, so the cuts change no bit.
    fn share(self, threads: usize) {
        let threads = threads.min(self.w.len() / LEAST_SHARE);
        if threads <= 1 {
            return vectorized(
                #[inline(always)]
                || self.run(),
            );
        }
        let cut = self.w.len() / threads * (threads / 2);
        let [w, first, second] = [self.w, self.first, self.second].map(|all| all.split_at_mut(cut.min(all.len())));
        let gradient = self.gradient.split_at(cut);
        rayon::join(
            || Sweep { w: w.0, gradient: gradient.0, first: first.0, second: second.0, ..self }.share(threads / 2),
            || {
                Sweep { w: w.1, gradient: gradient.1, first: first.1, second: second.1, ..self }
                    .share(threads.div_ceil(2))
            },
        );
    }

    #[inline(always)]
    fn run(self) {
        let Self { w, gradient, rate, .. } = self;
        let (entries, step) = (w.iter_mut().zip(gradient), Lane::of(rate));
        match self.rule {
            Rule::Plain => {
                for (w, &g) in entries {
                    *w = (Lane(*w) - step * Lane(g)).0;
                }
            }
            Rule::Momentum { beta } => {
                let beta = Lane::of(beta);
                for ((w, &g), m) in entries.zip(self.first) {
                    *m = (beta * Lane(*m) + Lane(g)).flushed().0;
                    *w = (Lane(*w) - step * Lane(*m)).0;
                }
            }
            Rule::AdaGrad { epsilon } => {
                let epsilon = Lane::of(epsilon);
                for ((w, &g), v) in entries.zip(self.second) {
                    *v = (Lane(*v) + Lane(g) * Lane(g)).0;
                    *w = (Lane(*w) - step * Lane(g) / (Lane(*v).sqrt() + epsilon)).0;
                }
            }
            Rule::Adam { betas, epsilon, weight_decay } => {
                // Both corrections move out of the loop, into the step and ε.
                let root = (1.0 - self.powers.1).sqrt();
                let [step, epsilon, decay] =
                    [rate * root / (1.0 - self.powers.0), epsilon * root, rate * weight_decay].map(Lane::of);
                let [keep_m, add_m, keep_v, add_v] = [betas.0, 1.0 - betas.0, betas.1, 1.0 - betas.1].map(Lane::of);
                for (((w, &g), m), v) in entries.zip(self.first).zip(self.second) {
                    *m = (keep_m * Lane(*m) + add_m * Lane(g)).flushed().0;
                    *v = (keep_v * Lane(*v) + add_v * Lane(g) * Lane(g)).flushed().0;
                    let moved = Lane(*w) - (decay * Lane(*w) + step * Lane(*m) / (Lane(*v).sqrt() + epsilon));
                    *w = moved.flushed().0;
                }
            }
        }
    }
}
