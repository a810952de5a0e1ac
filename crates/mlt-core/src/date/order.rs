//! What a whole column shows of the order of a date's fields.

use std::collections::BTreeSet;

use super::months::{are_months, short_month};
use super::written::{Written, may_have_order};

/// The last fields of a column are days if there are this many, up to the end of a month. A judgement.
const LEAST_DAYS: u32 = 20;

/// Tells whether the day comes first, by the first of the `texts` that is a date in one order alone. Texts such as
/// `Aug-20` have the month first if together they are months and not days.
pub fn shown_order<'a>(texts: impl Iterator<Item = &'a str> + Clone) -> Option<bool> {
    let mut months = BTreeSet::new();
    let ordered = texts.clone().filter(|text| may_have_order(text)).inspect(|text| months.extend(short_month(text)));
    let shown = ordered.filter_map(Written::parse).find_map(Written::only_order);
    shown.filter(|_| !may_start_with_year(texts)).or_else(|| are_months(&months).then_some(false))
}

/// Tells whether dates such as `21/10/25` start with a few years and end with the days of a month, against the custom.
pub fn may_start_with_year<'a>(texts: impl Iterator<Item = &'a str>) -> bool {
    let (mut firsts, mut lasts) = (0_u128, 0_u32);
    for text in texts {
        let [a, b, b'/' | b'.', c, d, b'/' | b'.', e, f, ref rest @ ..] = *text.as_bytes() else {
            if Written::parse(text).is_some() {
                return false;
            }
            continue;
        };
        let fields = [[a, b], [c, d], [e, f]].map(|digits| str::from_utf8(&digits).ok()?.parse::<u32>().ok());
        let ([Some(first), Some(1..=12), Some(last @ 1..=31)], None | Some(b' ' | b',')) = (fields, rest.first())
        else {
            return false;
        };
        (firsts, lasts) = (firsts | 1 << first, lasts | 1 << last);
        if firsts.count_ones() > 31 / 2 {
            return false;
        }
    }
    lasts >> 28 != 0 && lasts.count_ones() >= LEAST_DAYS.max(2 * firsts.count_ones())
}
