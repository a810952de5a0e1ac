//! The page of `mlt certify`.

use mlt_learn::audit::{Compared, Findings, Judged};
use mlt_learn::certify::words::{confidence, count, percent_below, whole};
use mlt_learn::certify::{Basis, Certificate, Method, Quantity, Reading};
use mlt_report::{Axis, Figure, Intervals, Page, Plot};

use crate::show::{audit, certificate};

/// Columns whose bounds the opening sentence lists.
const NAMED: usize = 4;
/// Columns, or pairs of them, that are drawn and described.
const SHOWN: usize = 30;

/// `sources` describes the files, and `gate` says whether any limit was met.
pub fn page(findings: &Findings, sources: &[String], gate: Option<&str>) -> Page {
    let first = &findings.results[0].certificate;
    let page = Page::new("Certified predictions", claim(findings)).assumptions(first.assumptions.iter().cloned());
    let page = gate.into_iter().fold(page, |page, gate| page.heading("Gate").paragraph(gate));
    let page = sequences(differences(bounds(page, findings), findings), findings).heading("What was read");
    let rows = format!("Rows: {}.", audit::rows(findings));
    sources.iter().chain([&rows]).chain(&findings.notices).fold(page, Page::paragraph)
}

fn claim(Findings { results, delta, higher_is_better, .. }: &Findings) -> String {
    let first = &results[0].certificate;
    if results.len() == 1 {
        return first.to_string();
    }
    let mut ranked: Vec<&Judged> = results.iter().filter(|own| !own.certificate.vacuous).collect();
    let sign = if *higher_is_better { -1.0 } else { 1.0 };
    ranked.sort_by(|a, b| (sign * a.certificate.bound()).total_cmp(&(sign * b.certificate.bound())));
    let bound = |own: &&Judged| format!("{} for {}", first.spell(own.certificate.bound()), own.name);
    let mut bounds: Vec<String> = ranked.iter().take(NAMED).map(bound).collect();
    let Some(last) = bounds.pop() else { return first.to_string() };
    let list = if bounds.is_empty() { last } else { format!("{} and {last}", bounds.join(", ")) };
    let (cases, side) = (
        if first.basis == Basis::Groups { "groups" } else { "data" },
        if *higher_is_better { "least" } else { "most" },
    );
    let subject = match first.coverage {
        Some(share) => format!("{} of the errors on new {cases} are", percent_below(share)),
        None => format!("the {} on new {cases} is", quantity(first)),
    };
    let others = match results.len() - ranked.len().min(NAMED) {
        0 => String::new(),
        rest => format!("; the table has {}", count(rest, "more column")),
    };
    format!("With {} confidence, {subject} at {side} {list}{others}.", confidence(*delta))
}

fn quantity(certificate: &Certificate) -> &'static str {
    match certificate.quantity {
        Quantity::Error => "error",
        Quantity::AbsoluteError => "absolute error",
        Quantity::Rmse => "RMSE",
        Quantity::Gain => "mean gain",
        _ => "mean loss",
    }
}

fn axis(certificate: &Certificate) -> Axis {
    let name = quantity(certificate);
    match certificate.quantity {
        Quantity::Error if certificate.basis == Basis::Groups => Axis::new("error (mean over groups)").percent(),
        Quantity::Error => Axis::new("error (share of rows)").percent(),
        Quantity::AbsoluteError | Quantity::Rmse => Axis::new(format!("{name} (the truth's units)")),
        _ => Axis::new(format!("{name} (the score's units)")),
    }
}

fn bounds(page: Page, findings: &Findings) -> Page {
    let (results, first) = (&findings.results, &findings.results[0].certificate);
    let drawn = results.iter().filter(|own| own.certificate.bound().is_finite()).take(SHOWN);
    let intervals =
        drawn.clone().fold(Intervals::new(axis(first)), |chart, Judged { name, estimate, certificate, .. }| {
            let bound = certificate.bound();
            chart.interval(name, estimate.min(bound), *estimate, estimate.max(bound))
        });
    let caption = format!(
        "The dot is what was observed, and its line runs to the certified bound. The bound is one-sided: the truth may be \
         better than the dot. {}{}",
        certificate::source(first),
        first_of(results.len(), "column"),
    );
    let row = |own: &Judged| {
        let bound = if own.certificate.vacuous { "vacuous".into() } else { first.spell(own.certificate.bound()) };
        vec![own.name.clone(), audit::observed(own).join(" "), bound]
    };
    let limit = if findings.higher_is_better { "certified at least" } else { "certified at most" };
    let page = page.heading("Certificates").paragraph(audit::reading(findings).join(" "));
    let figure = (drawn.count() > 0).then(|| Figure::new("Observed and certified", intervals).caption(caption));
    let header = ["column", "observed", limit].map(String::from).to_vec();
    figure.into_iter().fold(page, Page::figure).table(header, results.iter().map(row).collect())
}

fn first_of(total: usize, noun: &str) -> String {
    if total > SHOWN { format!(" These are the first {SHOWN} of {}.", count(total, noun)) } else { String::new() }
}

fn differences(page: Page, Findings { comparisons, delta, .. }: &Findings) -> Page {
    let Some(first) = comparisons.first() else { return page };
    let (name, is_share) = audit::measure(first.comparison.measure);
    let axis = match is_share {
        true => Axis::new("first minus second (percentage points)").percent(),
        false => Axis::new(format!("{name}, first minus second")),
    };
    let shown = || comparisons.iter().take(SHOWN);
    let intervals = shown().fold(Intervals::new(axis), |chart, Compared { a, b, comparison: own, .. }| {
        chart.interval(format!("{a} − {b}"), own.lower, own.difference, own.upper)
    });
    let caption = format!(
        "The difference in the {name}, on the same rows. The dot is what was observed, and all the intervals hold at \
         once with {} confidence. The verdicts below come from a test of their own, which may decide where an interval \
         just covers 0.{}",
        confidence(*delta),
        first_of(comparisons.len(), "pair"),
    );
    let figure = Figure::new("Paired differences", intervals.mark("no difference", 0.0)).caption(caption);
    shown()
        .map(|own| audit::comparison(own).join(" "))
        .fold(page.heading("Comparisons").figure(figure), Page::paragraph)
}

fn sequences(page: Page, Findings { results, delta, .. }: &Findings) -> Page {
    let (page, first) = (page.heading("As the evidence grows"), &results[0].certificate);
    let Some(last) = results[0].sequence.last() else {
        return page.paragraph("Errors of unknown range have no confidence sequence. With --range, the RMSE has one.");
    };
    let (unit, is_anytime) = (first.basis.noun(), first.method == Method::ConfidenceSequence);
    let order = if is_anytime { "in the order of arrival" } else { "in a random order" };
    let traced: Vec<&Judged> = results.iter().filter(|own| !own.sequence.is_empty()).collect();
    let mut plot = Plot::new(Axis::new(format!("{unit}s seen, {order}")).log(), axis(first));
    for Judged { name, sequence, .. } in &traced {
        let points = |y: fn(&Reading) -> f64| sequence.iter().map(move |own| (own.units as f64, y(own)));
        plot = plot.steps(format!("{name}: bound"), points(|own| own.bound));
        plot = plot.dashed_like(format!("{name}: observed"), points(|own| own.estimate));
    }
    let mut caption = format!(
        "An anytime-valid bound: with {} confidence it holds at every point at once, wherever one stops. ",
        confidence(*delta)
    );
    caption += &match is_anytime {
        true => "It ends at the certificate.".into(),
        false => format!(
            "It is a claim of its own, apart from the certificate, which looks only once: do not pick the \
             better of the two. The seed shuffles the {unit}s{}.",
            if first.basis == Basis::Rows { "; --anytime takes them as they arrived" } else { "" }
        ),
    };
    if let [.., before, _] = &results[0].sequence[..]
        && is_anytime
        && last.units > 2 * before.units.max(1)
    {
        caption += &format!(" Between {} and the end, it is not computed again.", count(before.units, unit));
    }
    if (last.units as u64) < first.n {
        caption += &format!(" It follows {} of the {}.", whole(last.units), count(first.n as usize, unit));
    }
    if traced.len() < results.len() {
        caption += &format!(" These are the first {} of {}.", traced.len(), count(results.len(), "column"));
    }
    page.figure(Figure::new("Confidence sequence", plot).caption(caption))
}
