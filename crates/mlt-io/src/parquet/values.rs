//! What the stored values of a column stand for, and the cells that they become.

use jiff::SignedDuration;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use parquet::basic::{ConvertedType as Converted, LogicalType as Logical, TimeUnit, Type as Physical};
use parquet::data_type::{ByteArray, FixedLenByteArray, Int96};
use parquet::schema::types::Type;

use super::{floats, zones};
use crate::typed::{Encoder, spell_date};

const DAY: i64 = 86_400;

/// What a column's stored values stand for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Signed,
    Unsigned,
    Float,
    /// An integer, with this many of its digits after the point.
    Decimal(u8),
    /// With the spellings of false and true.
    Boolean(&'static [&'static str; 2]),
    Text,
    Uuid,
    /// Days since 1970.
    Date,
    /// Ticks since 1970, of which a second has this many.
    Timestamp(i64),
    /// The same since midnight.
    Time(i64),
}

impl Kind {
    /// Returns the kind of a column, or else what it holds. Booleans are spelled as their writer's CSV spells them.
    pub fn of(column: &Type, by_pandas: bool) -> Result<Self, &'static str> {
        let info = column.get_basic_info();
        let ticks = |unit: &TimeUnit| match unit {
            TimeUnit::MILLIS => 1_000,
            TimeUnit::MICROS => 1_000_000,
            TimeUnit::NANOS => 1_000_000_000,
        };
        // Older writers give only a converted type, and the crate fills that in for newer ones where there is one.
        Ok(match (info.logical_type_ref(), info.converted_type()) {
            (Some(Logical::Timestamp(time)), _) => Self::Timestamp(ticks(&time.unit)),
            (Some(Logical::Time(time)), _) => Self::Time(ticks(&time.unit)),
            (Some(Logical::Uuid), _) => Self::Uuid,
            (Some(Logical::Float16), _) => Self::Float,
            (Some(Logical::Geometry(_) | Logical::Geography(_)), _) => return Err("shapes"),
            (_, Converted::TIMESTAMP_MILLIS) => Self::Timestamp(1_000),
            (_, Converted::TIMESTAMP_MICROS) => Self::Timestamp(1_000_000),
            (_, Converted::TIME_MILLIS) => Self::Time(1_000),
            (_, Converted::TIME_MICROS) => Self::Time(1_000_000),
            (_, Converted::DATE) => Self::Date,
            (_, Converted::DECIMAL) => Self::Decimal(u8::try_from(column.get_scale()).map_err(|_| LONG_DECIMALS)?),
            (_, Converted::UINT_8 | Converted::UINT_16 | Converted::UINT_32 | Converted::UINT_64) => Self::Unsigned,
            (_, Converted::INTERVAL) => return Err("intervals of months, days and milliseconds"),
            (_, Converted::BSON) => return Err("BSON documents"),
            _ => match column.get_physical_type() {
                Physical::BOOLEAN => Self::Boolean(if by_pandas { &["False", "True"] } else { &["false", "true"] }),
                Physical::INT32 | Physical::INT64 => Self::Signed,
                Physical::INT96 => Self::Timestamp(1_000_000),
                Physical::FLOAT | Physical::DOUBLE => Self::Float,
                Physical::BYTE_ARRAY | Physical::FIXED_LEN_BYTE_ARRAY => Self::Text,
            },
        })
    }
}

const FAR_DATE: &str = "a date outside the years 0 to 9999";
const LONG_DECIMALS: &str = "decimals of over 38 digits";

/// A packed cell, or else what the column holds that is no cell.
type Made = Result<f64, &'static str>;

/// A value as it is stored.
pub trait Value: Sized {
    /// Writes the number of each value for which that is quick, and NaN for the others. Tells whether it wrote any.
    fn quick_numbers(_values: &[Self], _out: &mut [f64]) -> bool {
        false
    }

    /// Returns the ticks since 1970, if timestamps are stored as this type.
    fn ticks(&self) -> Option<i64> {
        None
    }

    fn cell(&self, kind: Kind, encoder: &mut Encoder<'_>) -> Made;

    /// Is [`cell`](Self::cell), but a timestamp is shown on the clock of a `zone`.
    #[inline]
    fn cell_in(&self, zone: Option<&TimeZone>, kind: Kind, encoder: &mut Encoder<'_>) -> Made {
        match (zone, kind) {
            (Some(zone), Kind::Timestamp(ticks)) => {
                let utc = moment(self.ticks().ok_or("timestamps that are no integers")?, ticks)?;
                let (clock, minutes) = zones::clock(utc, zone).ok_or(FAR_DATE)?;
                Ok(date(clock, minutes, encoder))
            }
            _ => self.cell(kind, encoder),
        }
    }
}

impl Value for bool {
    fn cell(&self, kind: Kind, encoder: &mut Encoder<'_>) -> Made {
        let Kind::Boolean(spellings) = kind else { return Err("booleans that are marked as something else") };
        Ok(encoder.text(spellings[usize::from(*self)]))
    }
}

impl Value for f64 {
    fn quick_numbers(values: &[Self], out: &mut [f64]) -> bool {
        out.iter_mut().zip(values).for_each(|(out, &value)| *out = if value.is_finite() { value } else { f64::NAN });
        true
    }

    #[inline]
    fn cell(&self, _: Kind, encoder: &mut Encoder<'_>) -> Made {
        Ok(encoder.number(*self, || zmij::Buffer::new().format(*self).into()))
    }
}

impl Value for f32 {
    fn quick_numbers(values: &[Self], out: &mut [f64]) -> bool {
        floats::usual_singles(values, out);
        true
    }

    #[inline]
    fn cell(&self, kind: Kind, encoder: &mut Encoder<'_>) -> Made {
        floats::single(*self).cell(kind, encoder)
    }
}

impl Value for i32 {
    #[inline]
    fn cell(&self, kind: Kind, encoder: &mut Encoder<'_>) -> Made {
        if kind == Kind::Unsigned { i64::from(self.cast_unsigned()) } else { i64::from(*self) }.cell(kind, encoder)
    }
}

impl Value for i64 {
    fn ticks(&self) -> Option<i64> {
        Some(*self)
    }

    #[inline]
    fn cell(&self, kind: Kind, encoder: &mut Encoder<'_>) -> Made {
        let (signed, unsigned) = (*self, self.cast_unsigned());
        match kind {
            Kind::Unsigned => Ok(encoder.number(unsigned as f64, || unsigned.to_string())),
            Kind::Decimal(scale) => Ok(decimal(signed.into(), scale, encoder)),
            Kind::Date => Ok(date(moment(signed.saturating_mul(DAY), 1)?, 0, encoder)),
            Kind::Timestamp(ticks) => Ok(date(moment(signed, ticks)?, 0, encoder)),
            Kind::Time(ticks) => Ok(encoder.text(&moment(signed, ticks)?.time().to_string())),
            _ => Ok(encoder.number(signed as f64, || signed.to_string())),
        }
    }
}

impl Value for Int96 {
    fn ticks(&self) -> Option<i64> {
        Some(self.to_micros())
    }

    fn cell(&self, kind: Kind, encoder: &mut Encoder<'_>) -> Made {
        self.to_micros().cell(kind, encoder)
    }
}

impl Value for ByteArray {
    fn cell(&self, kind: Kind, encoder: &mut Encoder<'_>) -> Made {
        match (kind, self.data()) {
            (Kind::Float, &[low, high]) => floats::half(u16::from_le_bytes([low, high])).cell(kind, encoder),
            (Kind::Decimal(scale), bytes) => {
                let sign = -i128::from(bytes.first().is_some_and(|first| first >> 7 == 1));
                let whole =
                    bytes.iter().try_fold(sign, |whole, &byte| Some(whole.checked_mul(256)? | i128::from(byte)));
                Ok(decimal(whole.ok_or(LONG_DECIMALS)?, scale, encoder))
            }
            (Kind::Uuid, bytes) => {
                let mut text = format!("{:032x}", bytes.iter().fold(0, |all, &byte| all << 8 | u128::from(byte)));
                [20, 16, 12, 8].into_iter().for_each(|at| text.insert(at, '-'));
                Ok(encoder.text(&text))
            }
            (_, bytes) => Ok(encoder.text(simdutf8::basic::from_utf8(bytes).map_err(|_| "bytes that are not UTF-8")?)),
        }
    }
}

impl Value for FixedLenByteArray {
    fn cell(&self, kind: Kind, encoder: &mut Encoder<'_>) -> Made {
        (**self).cell(kind, encoder)
    }
}

fn date(clock: DateTime, minutes: i32, encoder: &mut Encoder<'_>) -> f64 {
    encoder.date(|text| spell_date(clock, minutes, text))
}

fn decimal(whole: i128, scale: u8, encoder: &mut Encoder<'_>) -> f64 {
    let spell = || {
        let mut text = format!("{whole:0width$}", width = usize::from(scale) + 1 + usize::from(whole < 0));
        if scale > 0 {
            text.insert(text.len() - usize::from(scale), '.');
        }
        text
    };
    let value = match floats::TENS.get(usize::from(scale)) {
        // The quotient of two exact numbers is correctly rounded.
        Some(power) if whole.unsigned_abs() <= 1 << 53 => whole as i64 as f64 / power,
        _ => spell().parse().expect("digits are a number"),
    };
    encoder.number(value, spell)
}

/// Returns the time that lies `count` ticks after 1970, where a second has `ticks`.
fn moment(count: i64, ticks: i64) -> Result<DateTime, &'static str> {
    const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);
    let since = SignedDuration::new(count / ticks, (count % ticks * (1_000_000_000 / ticks)) as i32);
    EPOCH.checked_add(since).ok().filter(|date| date.year() >= 0).ok_or(FAR_DATE)
}
