//! The words that label a total, and the other statistics that may stand beside it.

const TOTALS: [&str; 14] = [
    "total",
    "totals",
    "grand total",
    "sum",
    "summe",
    "gesamt",
    "gesamtsumme",
    "gesamtergebnis",
    "total général",
    "total general",
    "totale",
    "totale complessivo",
    "totaal",
    "eindtotaal",
];
const STATISTICS: [&str; 14] = [
    "average",
    "avg",
    "mean",
    "median",
    "min",
    "minimum",
    "max",
    "maximum",
    "count",
    "std",
    "stdev",
    "mittelwert",
    "durchschnitt",
    "moyenne",
];

/// Tells whether `text` is what spreadsheets and people call a total.
pub fn is_total(text: &str) -> bool {
    is_among(&TOTALS, text)
}

/// Tells whether `text` names a total or another statistic.
pub fn is_label(text: &str) -> bool {
    is_total(text) || is_among(&STATISTICS, text)
}

fn is_among(labels: &[&str], text: &str) -> bool {
    let text = text.trim_end_matches([':', ' ']);
    labels.iter().any(|label| label.eq_ignore_ascii_case(text))
}
