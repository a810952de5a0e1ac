//! Numbers as people write them. Every value is correctly rounded.

use std::borrow::Cow;

use crate::spelling::move_point;

/// The decimal mark. The other sign may separate thousands.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mark {
    /// As in `2.5`.
    Point,
    /// As in `2,5`.
    Comma,
}

impl Mark {
    /// Returns its sign.
    #[inline]
    pub fn byte(self) -> u8 {
        match self {
            Self::Point => b'.',
            Self::Comma => b',',
        }
    }

    /// Returns the mark that it is not.
    #[inline]
    pub fn other(self) -> Self {
        match self {
            Self::Point => Self::Comma,
            Self::Comma => Self::Point,
        }
    }

    /// Reads a number without thousands separators. `Nan` is left to be a name.
    #[inline]
    pub fn plain(self, text: &str) -> Option<f64> {
        let bytes = text.as_bytes();
        match bytes.first()? {
            b'0'..=b'9' | b'-' | b'+' | b'.' | b',' => {}
            b'n' | b'N' | b'i' | b'I' if text != "Nan" => {}
            _ => return None,
        }
        if self == Self::Point {
            return fast_float2::parse(bytes).ok();
        }
        let mut swapped = [0; 64];
        let swapped = swapped.get_mut(..bytes.len())?;
        for (out, &byte) in swapped.iter_mut().zip(bytes) {
            // The two signs differ in one bit.
            *out = if byte | 2 == b'.' { byte ^ 2 } else { byte };
        }
        fast_float2::parse(swapped).ok().filter(|_| !text.ends_with(','))
    }

    /// Reads a number whose whole part may be grouped, as in `1,234.5`, `1'234`, `1 234,5` or `12,34,567`.
    pub fn grouped(self, text: &str) -> Option<f64> {
        if let Some(value) = self.plain(text) {
            return Some(value);
        }
        let unsigned = text.strip_prefix(['-', '+', '−']).unwrap_or(text);
        if !unsigned.starts_with(|letter: char| letter.is_ascii_digit()) {
            return None;
        }
        let (whole, fraction) = unsigned.split_once(char::from(self.byte())).unwrap_or((unsigned, "0"));
        let separator = whole.chars().find(|letter| !letter.is_ascii_digit()).unwrap_or(' ');
        let digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
        let known = [char::from(self.other().byte()), ' ', '\u{202F}', '\'', '’'].contains(&separator);
        if !(known && digits(fraction) && whole.split(separator).all(digits)) {
            return None;
        }
        let lengths: Vec<usize> = whole.split(separator).map(str::len).collect();
        let regular = match lengths[..] {
            [_] => true,
            [first, ref middle @ .., 3] if !whole.starts_with('0') => {
                let all = |length| first <= length && middle.iter().all(|&other| other == length);
                all(3) || separator == ',' && all(2)
            }
            _ => false,
        };
        let sign = if text.starts_with(['-', '−']) { "-" } else { "" };
        regular.then(|| Self::Point.plain(&format!("{sign}{}.{fraction}", whole.replace(separator, ""))))?
    }
}

/// The signs that an amount may carry before or after it.
const UNITS: [char; 6] = ['$', '€', '£', '¥', '₹', '%'];

/// Returns the sign of a currency or of percent that `text` holds.
pub fn unit_of(text: &str) -> Option<char> {
    text.chars().find(|sign| UNITS.contains(sign))
}

/// Returns what a `text` means whose digits have this `value`: a hundredth of it, if it is a percentage.
pub fn scaled(value: f64, text: &str) -> f64 {
    if text.contains('%') { move_point(value, -2) } else { value }
}

/// Takes off what a spreadsheet puts on an amount: a `unit`, and brackets or a last minus for a negative one.
pub fn undressed(text: &str, unit: Option<char>) -> Cow<'_, str> {
    let text: Cow<'_, str> = match unit {
        Some(unit) if text.trim_matches(['(', ')', '-', '+']).split(unit).any(str::is_empty) => {
            text.replacen(unit, "", 1).trim().to_owned().into()
        }
        _ => text.into(),
    };
    let negative = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')).or(text.strip_suffix('-'));
    negative.map(|amount| format!("-{}", amount.trim())).map_or(text, Cow::Owned)
}

/// Tells whether `text` is a number under either mark.
pub fn is_numeral(text: &str) -> bool {
    Mark::Point.grouped(text).or_else(|| Mark::Comma.grouped(text)).is_some()
}

/// Returns what `text` may amount to, the likelier first, where no column settles that. A percentage is its share, or
/// else its points.
pub fn amounts(text: &str) -> impl Iterator<Item = f64> {
    let bare = undressed(text, unit_of(text));
    let marks = [Mark::Point, Mark::Comma].into_iter();
    marks.filter_map(move |mark| mark.grouped(&bare)).flat_map(|value| [scaled(value, text), value])
}

/// Tells whether a share is a whole number of percent.
pub fn is_whole_percent(share: f64) -> bool {
    (100.0 * share).round() / 100.0 == share
}
