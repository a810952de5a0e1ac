//! The findings of `mlt certify`.

use mlt_learn::audit::{Compared, Findings, Judged};
use mlt_learn::certify::words::{above, below, confidence, count, near, percent, percent_above, percent_below, whole};
use mlt_learn::certify::{Comparison, Measure, Quantity, Verdict};

use super::{Page, certificate};

pub fn describe(page: &mut Page, findings: &Findings) {
    let Findings { results, comparisons, .. } = findings;
    page.entry("Rows", [rows(findings)]).entry("Reading", reading(findings));
    for result in results {
        page.gap().entry("Column", [&result.name]).entry("Observed", observed(result));
        page.entry("Certificate", [result.certificate.to_string(), certificate::source(&result.certificate)]);
        certificate::classes(page, &result.certificate);
    }
    for compared in comparisons {
        page.gap().entry("Comparison", comparison(compared));
    }
    page.gap().entry("Assuming", &results[0].certificate.assumptions);
}

pub fn rows(findings: &Findings) -> String {
    let skipped = (findings.skipped > 0).then(|| format!(", {} skipped for lack of a truth", whole(findings.skipped)));
    format!("{} judged{}", whole(findings.rows), skipped.unwrap_or_default())
}

pub fn reading(Findings { results, delta, higher_is_better, .. }: &Findings) -> Vec<String> {
    let direction = format!("{} is better.", if *higher_is_better { "Higher" } else { "Lower" });
    let sharing = (results.len() > 1).then(|| {
        format!(
            "The {} certificates share delta, so they hold all at once with {} confidence.",
            results.len(),
            confidence(*delta)
        )
    });
    [direction].into_iter().chain(sharing).collect()
}

pub fn observed(Judged { estimate, rmse, missing, certificate, .. }: &Judged) -> Vec<String> {
    let figure = near(*estimate, 4);
    let estimate = match certificate.quantity {
        Quantity::Error => format!("Error {}.", percent(*estimate)),
        Quantity::Rmse => format!("RMSE {figure}."),
        Quantity::AbsoluteError => {
            let rmse = rmse.map(|rmse| format!("; RMSE {}", near(rmse, 4))).unwrap_or_default();
            format!("{} of the errors are at most {figure}{rmse}.", percent(certificate.coverage.unwrap_or(1.0)))
        }
        _ => format!("Mean {figure}."),
    };
    let counted = if certificate.quantity == Quantity::Error { "wrong" } else { "the worst possible" };
    let missing =
        (*missing > 0).then(|| format!("Missing in {}, and there counted as {counted}.", count(*missing, "row")));
    [estimate].into_iter().chain(missing).collect()
}

/// Names what is compared, and tells whether it is a share.
pub fn measure(measure: Measure) -> (&'static str, bool) {
    match measure {
        Measure::Error => ("error", true),
        Measure::Farther => ("share of rows on which it is the farther off", true),
        Measure::SquaredError => ("mean squared error", false),
        Measure::Gain => ("mean gain", false),
        _ => ("mean loss", false),
    }
}

pub fn comparison(Compared { a, b, comparison, .. }: &Compared) -> [String; 3] {
    let &Comparison { p_value, verdict, measure, difference, lower, upper, delta, a_worse, b_worse, .. } = comparison;
    let test = format!("p = {}, where at most {} decides", above(p_value), below(delta));
    let verdict = match verdict {
        Verdict::A => format!("{a} is better than {b} ({test})."),
        Verdict::B => format!("{b} is better than {a} ({test})."),
        Verdict::Undecided => format!("Undecided between {a} and {b} ({test}). That does not show them to be equal."),
    };
    let (name, is_share) = self::measure(measure);
    let [observed, low, high] = match is_share {
        true => [percent(difference), percent_below(lower), percent_above(upper)],
        false => [near(difference, 4), below(lower), above(upper)],
    };
    [
        verdict,
        format!("{a} is the worse on {}, and {b} on {}.", count(a_worse as usize, "row"), whole(b_worse as usize)),
        format!(
            "The {name}, {a} minus {b}, is {observed}; with {} confidence, from {low} to {high}.",
            confidence(delta)
        ),
    ]
}
