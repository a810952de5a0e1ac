//! Functions of one variable, sampled for a figure or for their largest error.

/// Returns the ends of `cells` equal parts of a range.
pub fn grid([low, high]: [f64; 2], cells: u32) -> impl Iterator<Item = f64> {
    (0..=cells).map(move |i| low + (high - low) * f64::from(i) / f64::from(cells))
}

/// Returns enough points of a function's graph to draw it.
pub fn graph(range: [f64; 2], f: impl Fn(f64) -> f64) -> Vec<(f64, f64)> {
    grid(range, 400).map(|x| (x, f(x))).collect()
}

/// Returns the largest `|f|` at 4,097 equally spaced points, which is at most the true one. A NaN is passed on.
pub fn largest(range: [f64; 2], f: impl Fn(f64) -> f64) -> f64 {
    grid(range, 4096).map(|x| f(x).abs()).max_by(f64::total_cmp).expect("a grid has points")
}
