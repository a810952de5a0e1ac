//! The names of units, as they stand in a row below the header.

/// Symbols and words that are a unit on their own, in lower case.
const UNITS: &str = "mm cm m km µm um nm in ft mi m2 m3 ha mg g kg t lb lbs oz ml l ms s sec min h hr hrs d day days \
                     week weeks month months year years yr c f k degc deg rad hz khz v mv a ma w kw mw kwh mwh j kj kcal \
                     n kn pa hpa kpa mpa bar mbar psi mmhg mol ppm ppb db rpm bpm mph usd eur gbp count pcs units percent";

/// Tells whether a word is a unit: a known one, a quotient with one, a sign, or anything in brackets.
pub fn is_unit(word: &str) -> bool {
    let is_known = |symbol: &str| UNITS.split(' ').any(|unit| unit.eq_ignore_ascii_case(symbol));
    let has_sign = word.contains(['°', '²', '³', '%', '$', '€', '£', '¥', '₹']);
    let is_bracketed = matches!(word.as_bytes(), [b'(', _, .., b')'] | [b'[', _, .., b']']);
    let is_amount = word.contains(|letter: char| letter.is_ascii_digit());
    word.split(['/', '^']).any(is_known) || (has_sign || is_bracketed) && !is_amount
}
