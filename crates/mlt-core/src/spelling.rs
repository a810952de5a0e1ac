//! Words that stand for no value, or for true and false, where their column bears that out; and percentages.

/// Moves a number's decimal point so many `places` to the right. Multiplying would not turn 0.07 into exactly 7.
pub fn move_point(number: f64, places: i32) -> f64 {
    format!("{number}e{places}").parse().unwrap_or(number)
}

/// Tells whether `text` means a missing value among numbers or dates, though elsewhere it may name a category.
pub fn is_placeholder(text: &str) -> bool {
    const WORDS: [&str; 12] = ["none", "nil", "na", "missing", "unknown", "-", "--", "---", "–", "—", ".", ".."];
    WORDS.iter().any(|word| word.eq_ignore_ascii_case(text))
}

/// The spellings of false and true. The letters shorten the words before them.
const TRUTHS: [[&str; 2]; 4] = [["false", "true"], ["f", "t"], ["no", "yes"], ["n", "y"]];
/// The first pair as spreadsheets write it in German, French, Dutch, Spanish, Italian and Portuguese.
const TRANSLATED: [[&str; 2]; 6] = [
    ["falsch", "wahr"],
    ["faux", "vrai"],
    ["onwaar", "waar"],
    ["falso", "verdadero"],
    ["falso", "vero"],
    ["falso", "verdadeiro"],
];

/// Returns the pair of [`TRUTHS`] that holds `text` or its translation, and its value.
fn find(text: &str) -> Option<(usize, bool)> {
    let place = |pairs: &[[&str; 2]]| pairs.as_flattened().iter().position(|word| word.eq_ignore_ascii_case(text));
    let at = place(&TRUTHS).or_else(|| Some(place(&TRANSLATED)? % 2))?;
    Some((at / 2, at % 2 == 1))
}

/// Reads `true`, `T`, `yes`, `Y` or `1`, or its opposite, in any letter case.
pub fn truth(text: &str) -> Option<bool> {
    match text {
        "0" | "0.0" => Some(false),
        "1" | "1.0" => Some(true),
        _ => find(text).map(|found| found.1),
    }
}

/// Tells whether all the `texts` of a column are [truths](truth). A letter may be a code, so it counts only beside its
/// own opposite or its own words: `T` and `F` are truths, but `T` and `N` are not. Nor are `t` and `T`, which may be
/// alleles, unless something is false.
pub fn are_truths<'a>(texts: impl Iterator<Item = &'a str>) -> bool {
    let (mut pairs, mut values, mut has_digits) = ([false; 4], [false; 2], false);
    for text in texts {
        let Some(value) = truth(text) else { return false };
        values[usize::from(value)] = true;
        *find(text).map_or(&mut has_digits, |(pair, _)| &mut pairs[pair]) = true;
    }
    let [true_false, t_f, yes_no, y_n] = pairs;
    let is_mixed = has_digits || (true_false || t_f) && (yes_no || y_n);
    !(t_f || y_n) || !is_mixed && values == [true; 2]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn letters_are_truths_only_beside_their_own_kind() {
        for texts in ["T F", "y N Yes", "TRUE no 1", "true", "WAHR FALSCH"] {
            assert!(are_truths(texts.split(' ')), "{texts}");
        }
        assert_eq!(["VRAI", "Falso", "waar"].map(truth), [Some(true), Some(false), Some(true)]);
        for texts in ["F M", "T N", "T F Y N", "0 1 T", "t T", "yes no maybe"] {
            assert!(!are_truths(texts.split(' ')), "{texts}");
        }
    }
}
