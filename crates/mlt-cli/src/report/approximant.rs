//! The page of `mlt approx`.

use mlt_approx::emit::Code;
use mlt_approx::survey::{Curves, Ladder};
use mlt_approx::{Approximant, Approximation, Domain, Enclosure, Expression, Method, Weight};
use mlt_learn::certify::words::{count, whole};
use mlt_report::{Axis, Figure, Page, Plot};

use crate::show::approximant::{error_kind, pieces_table, sentences, up, what};

/// Characters of the function that the opening sentence quotes.
const QUOTED: usize = 120;
/// From this size on, sizes are drawn on a logarithmic axis.
const LARGE: usize = 48;

pub fn page(
    f: &Expression,
    domain: Domain,
    settings: &Approximation<'_>,
    approximant: &Approximant,
    code: Option<&Code>,
) -> Page {
    let (error, kind, what) = (approximant.error, error_kind(settings), what(settings, approximant));
    let name = Some(f.to_string()).filter(|text| text.len() <= QUOTED).unwrap_or_else(|| "the function".into());
    // Rounding an end could claim more than was proved.
    let end = |x: f64| format!("{x:?}").trim_end_matches(".0").to_owned();
    let on = format!("[{}, {}]", end(domain.low()), end(domain.high()));
    let (proved, subject, bound, inputs) = match code {
        Some(code) => {
            let subject = format!("the code below, which evaluates {what} for {name},");
            (code.proved, subject, format!("{:e}", code.error), "for every input of its type in")
        }
        None => (error.proved, format!("{what} for {name}"), up(error.upper), "everywhere on"),
    };
    let claim = match proved {
        true => format!("Proved: the {kind} error of {subject} is at most {bound}, {inputs} {on}."),
        false => format!("Not proved: as an estimate, the {kind} error of {subject} on {on} is {bound}."),
    };
    let assumptions = [
        match proved {
            true => "The proof is by interval arithmetic, and involves no chance.",
            false => "The estimate comes from samples, and may miss a narrow feature.",
        },
        match code {
            Some(_) => {
                "The code runs with IEEE 754 rounding to nearest: no fast-math, flush-to-zero or x87 arithmetic."
            }
            None => "The stored coefficients are evaluated exactly. Code in floating point adds rounding.",
        },
        "Nothing is claimed outside the domain.",
    ];
    let Curves { function, approximation, error: errors, alternation, .. } = settings.curves(f, domain, approximant);
    let x = || Axis::new("x").range(domain.low(), domain.high());
    let both = Plot::new(x(), Axis::new("value")).line("function f", function).dashed("approximation p", approximation);
    let both = Figure::new("The function", both)
        .caption(format!("f(x) = {name}, and {what}. Where the error is small, one curve hides the other."));
    let exact = code.map_or("", |_| "This section and its pictures are about exact evaluation, not about the code. ");
    let page = Page::new("Approximation", claim)
        .assumptions(assumptions)
        .figure(both)
        .heading("Error")
        .paragraph(exact.to_owned() + &sentences(settings, error).join(" "))
        .figure(error_curve(x(), settings, error, errors, alternation))
        .figure(by_size(settings, approximant, &settings.ladder(f, domain, approximant)));
    let page = match pieces_table(&approximant.pieces).split_first() {
        Some((header, rows)) if rows.len() > 1 => {
            page.heading("Pieces").table(header.clone(), rows.to_vec()).paragraph(format!(
                "--json lists all {}, with their coefficients.",
                count(approximant.pieces.len(), "piece")
            ))
        }
        _ => page,
    };
    code.into_iter().fold(page, |page, code| page.heading("Code").code(&code.text))
}

fn error_curve(
    x: Axis,
    settings: &Approximation<'_>,
    Enclosure { upper, proved, .. }: Enclosure,
    errors: Vec<(f64, f64)>,
    alternation: Vec<(f64, f64)>,
) -> Figure {
    let y =
        if matches!(settings.weight, Weight::Relative) { "relative error, (f − p) / |f|" } else { "error, f − p" };
    let ends = errors.first().into_iter().chain(errors.last()).map(|&(x, _)| (x, -upper, upper));
    let (band, meaning) = match proved {
        true => ("proved band", "between them too, the error is proved to stay in the band"),
        false => ("estimated band", "the band is an estimate too"),
    };
    let mut caption = format!("The curve joins {} samples; {meaning}.", whole(errors.len()));
    let mut plot = Plot::new(x, Axis::new(y)).band(format!("{band}, ±{}", up(upper)), ends).line("error", errors);
    if !alternation.is_empty() {
        caption += " A polynomial is the best if its error reaches its largest size, with alternating signs, at all the \
                    alternation points. Where rounding dominates the error, they need not show that.";
        plot = plot.dots("alternation points", alternation);
    }
    Figure::new("The error across the domain", plot).caption(caption)
}

fn by_size(settings: &Approximation<'_>, approximant: &Approximant, ladder: &Ladder) -> Figure {
    let (size, pieces) = (approximant.size(), approximant.pieces.len());
    let (method, noun) = match settings.method {
        Method::Minimax => ("minimax", "degree"),
        Method::Chebyshev => ("Chebyshev interpolation", "degree"),
        Method::Bernstein => ("Bernstein", "degree"),
        Method::Relu | Method::Sigmoid => ("equally spaced units", "hidden units"),
    };
    let x = if size >= LARGE { Axis::new(noun).log() } else { Axis::new(noun).whole() };
    let points = |errors: &[(usize, f64)]| Vec::from_iter(errors.iter().map(|&(size, error)| (size as f64, error)));
    let y = Axis::new(format!("largest {} error", error_kind(settings))).log();
    let mut plot = Plot::new(x, y).line(format!("{method} (estimate)"), points(&ladder.errors));
    let mut caption = String::from("Lines are estimates, from samples at some sizes; an error of 0 is not drawn.");
    if !ladder.interpolated.is_empty() {
        plot = plot.dashed("Chebyshev interpolation (estimate)", points(&ladder.interpolated));
        caption += " Interpolation stands in where minimax would take long; its error is somewhat larger.";
    }
    if pieces > 1 {
        caption += " The breakpoints stay where they are";
        caption += &match ladder.pieces < pieces {
            true => format!(
                ", and {} of the {} are fitted again, the worst among them.",
                ladder.pieces,
                count(pieces, "piece")
            ),
            false => ".".into(),
        };
    }
    let own = if approximant.error.proved { "this one (proved)" } else { "this one (estimate)" };
    Figure::new(format!("Error against {noun}"), plot.dots(own, [(size as f64, approximant.error.upper)]))
        .caption(caption)
}
