//! The frame in which a kernel sees the columns, and the size of the rows in it.

use mlt_core::kernel::Argument;
use mlt_core::{Dataset, Error, Result, check};
use mlt_linalg::{Frame, Survey};

/// Centring fills in a sparse column. Beyond this many columns, only those that are often non-zero are centred.
const FEW_COLUMNS: usize = 256;
const OFTEN: f64 = 0.125;

pub(crate) struct Columns {
    pub frame: Frame,
    /// The mean squared norm of a row in the frame; for a kernel of distances, about the mean row.
    pub square: f64,
}

impl Columns {
    pub fn measure(data: &Dataset<'_>, argument: Option<Argument>, intercept: bool, standardize: bool) -> Result<Self> {
        let (x, by_distance) = (data.features(), argument == Some(Argument::SquaredDistance));
        let numbers = if standardize { x.indicator_columns().start } else { 0 };
        check::enough("fitting", "row", 1, x.n_rows())?;
        if data.weights().is_some_and(|weights| weights.iter().all(|&weight| weight == 0.0)) {
            return Err(Error::NoWeight);
        }
        let (survey, may_centre) = (Survey::of(x, data.weights())?, intercept && !by_distance);
        let shares = (may_centre && numbers > FEW_COLUMNS.max(x.n_dense_columns())).then(|| shares_in_use(data));
        let (mut frame, mut square) = (Frame { shift: vec![0.0; numbers], scale: vec![1.0; x.n_columns()] }, 0.0);
        for (j, &deviation) in survey.spreads.iter().enumerate() {
            let (mean, may_fill) = (survey.mean(j), shares.as_ref().is_none_or(|shares| shares[j] >= OFTEN));
            let is_centred = j < numbers && may_centre && may_fill;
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

/// Returns for each column the share of the weight in the rows where it is not 0.
fn shares_in_use(data: &Dataset<'_>) -> Vec<f64> {
    let (x, weight) = (data.features(), |row: usize| data.weights().map_or(1.0, |weights| weights[row]));
    let (total, mut shares) = ((0..x.n_rows()).map(weight).sum::<f64>(), vec![0.0; x.n_columns()]);
    for row in 0..x.n_rows() {
        let share = weight(row) / total;
        x.row(row).for_each(|j, value| shares[j] += if value == 0.0 { 0.0 } else { share });
    }
    shares
}
