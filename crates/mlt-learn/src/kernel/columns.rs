//! The frame in which a kernel sees the columns, and the size of the rows in it.

use mlt_core::kernel::Argument;
use mlt_core::{Dataset, Error, Result, check};
use mlt_linalg::Frame;

/// Centring fills in a sparse column. Beyond this many columns, only those that are often non-zero are centred.
const FEW_COLUMNS: usize = 256;
const OFTEN: f64 = 0.125;

pub(crate) struct Columns {
    pub frame: Frame,
    /// The mean squared norm of a row in the frame; for a kernel of distances, about the mean row.
    pub square: f64,
}

/// Sums over a column's non-zeros in rows of positive weight.
#[derive(Clone, Copy, Default)]
struct Sums {
    count: usize,
    share: f64,
    mean: f64,
    largest: f64,
    /// The first two moments about `mean`, in units of `largest`.
    first: f64,
    second: f64,
}

impl Columns {
    pub fn measure(data: &Dataset<'_>, argument: Option<Argument>, intercept: bool, standardize: bool) -> Result<Self> {
        let (x, by_distance) = (data.features(), argument == Some(Argument::SquaredDistance));
        let numbers = if standardize { x.indicator_columns().start } else { 0 };
        let (sums, rows) = sum_columns(data)?;
        let (mut frame, mut square) = (Frame { shift: vec![0.0; numbers], scale: vec![1.0; x.n_columns()] }, 0.0);
        for (j, sums) in sums.iter().enumerate().filter(|(_, sums)| sums.count > 0) {
            let zeros = if sums.count == rows { 0.0 } else { (1.0 - sums.share).max(0.0) };
            let at_zero = -sums.mean / sums.largest;
            let (first, second) = (sums.first + zeros * at_zero, sums.second + zeros * at_zero * at_zero);
            let (mean, deviation) = (sums.mean + first * sums.largest, (second - first * first).max(0.0).sqrt());
            let deviation = if deviation > 2.0 * f64::EPSILON { deviation * sums.largest } else { 0.0 };
            let may_fill = j < x.n_dense_columns() || numbers <= FEW_COLUMNS || sums.share >= OFTEN;
            let is_centred = j < numbers && intercept && !by_distance && may_fill;
            let spread = if intercept || by_distance { deviation } else { deviation.hypot(mean) };
            if j < numbers && spread.recip().is_finite() {
                frame.scale[j] = spread.recip();
            }
            if is_centred {
                frame.shift[j] = mean;
            }
            let size = if is_centred || by_distance { deviation } else { deviation.hypot(mean) };
            square += (size * frame.scale[j]).powi(2);
        }
        frame.shift.truncate(frame.shift.iter().rposition(|&shift| shift != 0.0).map_or(0, |last| last + 1));
        Ok(Self { frame, square })
    }
}

/// Returns each column's sums, and the number of rows of positive weight.
fn sum_columns(data: &Dataset<'_>) -> Result<(Vec<Sums>, usize)> {
    let x = data.features();
    check::enough("fitting", "row", 1, x.n_rows())?;
    x.check_finite()?;
    let weight = |row: usize| data.weights().map_or(1.0, |weights| weights[row]);
    let total: f64 = (0..x.n_rows()).map(weight).sum();
    if total == 0.0 {
        return Err(Error::NoWeight);
    }
    let (rows, mut sums) = (|| (0..x.n_rows()).filter(|&row| weight(row) > 0.0), vec![Sums::default(); x.n_columns()]);
    let mut pass = |add: fn(&mut Sums, f64, f64)| {
        for row in rows() {
            let share = weight(row) / total;
            x.row(row).for_each(|j, value| {
                if value != 0.0 {
                    add(&mut sums[j], share, value)
                }
            });
        }
    };
    pass(|sums, share, value| {
        (sums.count, sums.share) = (sums.count + 1, sums.share + share);
        (sums.mean, sums.largest) = (sums.mean + share * value, sums.largest.max(value.abs()));
    });
    pass(|sums, share, value| {
        let z = (value / 2.0 - sums.mean / 2.0) / sums.largest * 2.0;
        (sums.first, sums.second) = (sums.first + share * z, sums.second + share * z * z);
    });
    Ok((sums, rows().count()))
}
