//! Fewer points that draw the same picture.

/// A pair of coordinates.
pub(crate) type Point = (f64, f64);

/// Keeps the first, lowest, highest and last point of a run, in order (Jugel and others' M4, 2014).
fn outline(run: &[Point]) -> impl Iterator<Item = Point> {
    let [lowest, highest] = extremes(run, |point| point.1);
    let mut kept = vec![0, lowest, highest, run.len() - 1];
    kept.sort_unstable();
    kept.dedup();
    kept.into_iter().map(|at| run[at])
}

fn extremes(points: &[Point], key: fn(&Point) -> f64) -> [usize; 2] {
    let order = |a: &usize, b: &usize| key(&points[*a]).total_cmp(&key(&points[*b]));
    [(0..points.len()).min_by(order).unwrap_or(0), (0..points.len()).max_by(order).unwrap_or(0)]
}

/// Thins a line to about `most` points, keeping its peaks.
pub(crate) fn line(points: Vec<Point>, most: usize) -> Vec<Point> {
    if points.len() <= most {
        return points;
    }
    let columns: Vec<Point> = points.chunk_by(|a, b| a.0.floor() == b.0.floor()).flat_map(outline).collect();
    if columns.len() <= most {
        return columns;
    }
    columns.chunks((4 * columns.len()).div_ceil(most)).flat_map(outline).collect()
}

/// Thins a cloud to about `most` points, keeping its density and its outermost points.
pub(crate) fn cloud(points: Vec<Point>, most: usize) -> Vec<Point> {
    if points.len() <= most {
        return points;
    }
    // Multiples of the golden ratio spread evenly, and fall in step with no period of the rows.
    let spread = (0..most).map(|k| ((k as f64 * 0.618_033_988_749_895).fract() * points.len() as f64) as usize);
    let outermost = extremes(&points, |point| point.0).into_iter().chain(extremes(&points, |point| point.1));
    let mut kept: Vec<usize> = spread.chain(outermost).collect();
    kept.sort_unstable();
    kept.dedup();
    kept.into_iter().map(|at| points[at]).collect()
}
