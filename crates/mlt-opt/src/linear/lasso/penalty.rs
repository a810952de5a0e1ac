//! The penalty on one number: `g(x) = threshold·|x| + ridge·x²/2`, with conjugate `g*(v) = (|v| − threshold)₊²/(2·ridge)`.

/// The two strengths, both at least 0.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Penalty {
    pub threshold: f64,
    pub ridge: f64,
}

impl Penalty {
    /// Returns the penalty `x ↦ g(factor·x)`.
    pub fn scaled(self, factor: f64) -> Self {
        Self { threshold: self.threshold * factor, ridge: self.ridge * factor * factor }
    }

    /// Returns `g(to) − g(from)` without cancellation.
    pub fn change(self, from: f64, to: f64) -> f64 {
        self.threshold * (to.abs() - from.abs()) + self.ridge * (to - from) * (to + from) / 2.0
    }

    /// Returns the least size of `slope` plus a subgradient at `x`. At 0, it is negative by the room that is left.
    pub fn violation(self, x: f64, slope: f64) -> f64 {
        if x == 0.0 { slope.abs() - self.threshold } else { (slope + self.derivative(x)).abs() }
    }

    /// Returns `g′(x)`, for `x ≠ 0` or no threshold.
    pub fn derivative(self, x: f64) -> f64 {
        self.threshold.copysign(x) + self.ridge * x
    }

    /// Returns the `y` that minimises `slope·(y − x) + curvature·(y − x)²/2 + g(y)`.
    pub fn minimiser(self, x: f64, slope: f64, curvature: f64) -> f64 {
        let pull = curvature * x - slope;
        if pull.abs() <= self.threshold {
            return 0.0;
        }
        x - (slope + self.threshold.copysign(pull) + self.ridge * x) / (curvature + self.ridge)
    }

    /// Returns the `t` nearest to 0 that minimises `Σ g(x − t)` over some `values`, which it may sort.
    pub fn centre(self, values: &mut [f64]) -> f64 {
        let (count, sum) = (values.len() as f64, values.iter().sum::<f64>());
        // The slope in `t`, where so many values lie below it.
        let slope =
            |t: f64, below: usize| self.threshold * (2.0 * below as f64 - count) + self.ridge * (count * t - sum);
        let (negative, positive) =
            (values.iter().filter(|&&x| x < 0.0).count(), values.iter().filter(|&&x| x > 0.0).count());
        if slope(0.0, negative) <= 0.0 && slope(0.0, values.len() - positive) >= 0.0 {
            return 0.0;
        }
        values.sort_unstable_by(f64::total_cmp);
        // Of the two ends of a flat stretch, the upper is the nearer if it lies below 0.
        let has_risen =
            |at: &usize| slope(values[*at], at + 1) > 0.0 || values[*at] > 0.0 && slope(values[*at], at + 1) == 0.0;
        let at = (0..values.len()).find(has_risen).unwrap_or(values.len() - 1);
        let before = slope(values[at], at);
        if before > 0.0 && self.ridge > 0.0 { values[at] - before / (self.ridge * count) } else { values[at] }
    }

    /// Returns `g(x) + g*(v) − vx` as a sum of terms that are not negative. Without a ridge, `|v|` must not exceed the
    /// threshold.
    pub fn fenchel_gap(self, x: f64, v: f64) -> f64 {
        let (size, along) = (x.abs(), if x < 0.0 { -v } else { v });
        let square = |excess: f64| if self.ridge > 0.0 { excess * (excess / self.ridge) / 2.0 } else { 0.0 };
        if along >= self.threshold {
            return square(self.ridge * size - (along - self.threshold));
        }
        size * (self.threshold - along + self.ridge * size / 2.0) + square((-along - self.threshold).max(0.0))
    }
}
