//! Whether the output that a page shows was printed.

/// Returns the first line of `shown` that `printed` lacks. Lines must come in order, but may be wrapped otherwise, and a
/// page may leave any out.
pub fn first_lacking<'a>(shown: &'a str, printed: &str) -> Option<&'a str> {
    let printed = words(printed);
    let mut rest = &printed[..];
    shown.lines().find(|line| {
        let wanted = words(line);
        let matches = |at: &usize| wanted.iter().zip(&rest[*at..]).all(|(shown, printed)| agree(shown, printed));
        let found = (0..(rest.len() + 1).saturating_sub(wanted.len())).find(matches);
        found.map(|at| rest = &rest[at + wanted.len()..]).is_none()
    })
}

/// Cuts text at spaces and commas, and parts numbers from the punctuation after them.
fn words(text: &str) -> Vec<&str> {
    let words = text.split(|letter: char| letter.is_whitespace() || letter == ',');
    let parts = words.map(|word| word.split_at(word.trim_end_matches(['.', ';', ':', '%', ')']).len()));
    parts.flat_map(<[&str; 2]>::from).filter(|word| !word.is_empty()).collect()
}

/// Words and whole numbers must be equal. CPUs add in different orders, so a fraction may differ in its fifth significant
/// digit, or by one in the last of three or more.
fn agree(shown: &str, printed: &str) -> bool {
    let (Ok(a), Ok(b), true) = (shown.parse::<f64>(), printed.parse::<f64>(), shown.contains('.')) else {
        return shown == printed;
    };
    let mantissa = shown.split('e').next().unwrap_or(shown).replace(['-', '.'], "");
    let digits: f64 = mantissa.parse().unwrap_or(0.0);
    let last_digit = if digits < 100.0 { 0.0 } else { 1.001 / digits };
    (a - b).abs() <= a.abs() * last_digit.max(1e-4)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_late_digits_and_wrapping_may_differ() {
        let printed = "Rows   344 read\nThe error is at most\n  8.85%, or 0.5.\nA,0.99999746861,1.23e-7\n";
        for same in ["Rows 344 read\n\nThe error is at most 8.86%", "A,0.99999746123,1.24e-7", "or 0.5."] {
            assert_eq!(first_lacking(same, printed), None);
        }
        for other in ["Rows 345", "at most 8.87%", "at least 8.85%", "or 0.6.", "A,0.9989", "1.23e-6", "1.23e-7 B"] {
            assert_eq!(first_lacking(other, printed), Some(other));
        }
        assert_eq!(first_lacking("The error\nRows", printed), Some("Rows"));
    }
}
