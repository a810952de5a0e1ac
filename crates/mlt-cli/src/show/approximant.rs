//! An approximation and its error.

use mlt_approx::emit::Code;
use mlt_approx::network::{Layer, Network};
use mlt_approx::{Approximant, Approximation, Enclosure, Method, Parity, Piece, Weight};
use mlt_core::decimal::{round_down, round_up};
use mlt_learn::certify::words::{count, near};
use serde_json::{Value, json};

use super::Page;

const COEFFICIENTS_SHOWN: usize = 24;
const PIECES_SHOWN: usize = 32;
/// Enough to show an enclosure that is a tenth of a percent wide.
const DIGITS: usize = 5;

/// Names the approximation.
pub fn what(settings: &Approximation<'_>, approximant: &Approximant) -> String {
    let (pieces, degree) = (&approximant.pieces, approximant.size());
    let parity = match settings.parity {
        Parity::Any => "",
        Parity::Odd => "odd ",
        Parity::Even => "even ",
    };
    match settings.method {
        Method::Minimax if pieces.len() > 1 => {
            format!("{} {parity}minimax polynomials of degree up to {degree}", pieces.len())
        }
        Method::Minimax => format!("the {parity}minimax polynomial of degree {degree}"),
        Method::Chebyshev => format!("the Chebyshev series of degree {degree}"),
        Method::Bernstein => format!("the Bernstein polynomial of degree {degree}"),
        Method::Relu => format!("a network with {}", count(degree, "hidden ReLU")),
        Method::Sigmoid => format!("a network with {}", count(degree, "hidden sigmoid")),
    }
}

pub fn describe(page: &mut Page, settings: &Approximation<'_>, approximant: &Approximant) {
    let (Approximant { pieces, error, .. }, degree) = (approximant, approximant.size());
    page.entry("Result", [what(settings, approximant)]).gap().entry("Error", sentences(settings, *error)).gap();
    match &pieces[..] {
        [] => page.entry("Parameters", ["--json lists the weights and biases."]),
        [Piece { series, .. }] => {
            let coefficients = series.coefficients().iter().take(COEFFICIENTS_SHOWN).enumerate();
            page.table(
                "Chebyshev",
                &coefficients.map(|(k, value)| vec![format!("T{k}"), format!("{value:e}")]).collect::<Vec<_>>(),
            );
            page.entry("", (degree >= COEFFICIENTS_SHOWN).then_some("--json lists all coefficients."))
        }
        _ => page.table("Pieces", &pieces_table(pieces)).entry("", ["--json lists every piece with its coefficients."]),
    };
}

/// Returns a header, and a row for each of the first pieces.
pub fn pieces_table(pieces: &[Piece]) -> Vec<Vec<String>> {
    let row = |Piece { series, error, .. }: &Piece| {
        vec![
            near(series.domain().low(), 8),
            near(series.domain().high(), 8),
            series.degree().to_string(),
            up(error.upper),
        ]
    };
    let header = ["from", "to", "degree", "error"].map(String::from).to_vec();
    [header].into_iter().chain(pieces.iter().take(PIECES_SHOWN).map(row)).collect()
}

pub fn error_kind(settings: &Approximation<'_>) -> &'static str {
    if matches!(settings.weight, Weight::Relative) { "relative" } else { "absolute" }
}

pub fn up(value: f64) -> String {
    near(round_up(value, DIGITS), DIGITS)
}

pub fn sentences(settings: &Approximation<'_>, Enclosure { lower, upper, proved }: Enclosure) -> Vec<String> {
    let kind = error_kind(settings);
    if !proved {
        return vec![format!(
            "No proof was found. As an estimate, from samples, the {kind} error is {}.",
            near(upper, DIGITS)
        )];
    }
    let least = near(round_down(lower, DIGITS), DIGITS);
    let floor = match settings.method {
        Method::Minimax if settings.pieces > 1 => {
            format!("No such polynomials on these pieces do better than {least}.")
        }
        Method::Minimax => format!("No such polynomial does better than {least}."),
        _ => format!("Somewhere it is at least {least}."),
    };
    [format!("Proved: the {kind} error is at most {}, everywhere in the domain.", up(upper))]
        .into_iter()
        .chain((lower > 0.0).then_some(floor))
        .collect()
}

pub fn json(approximant: &Approximant, code: Option<&Code>) -> Value {
    let Approximant { pieces, network, error, times, .. } = approximant;
    let enclosure = |error: &Enclosure| json!({"lower": error.lower, "upper": error.upper, "proved": error.proved});
    let piece = |Piece { series, error, alternation, .. }: &Piece| {
        json!({
            "on": [series.domain().low(), series.domain().high()],
            "degree": series.degree(),
            "chebyshev_coefficients": series.coefficients(),
            "error": enclosure(error),
            "alternation": alternation,
        })
    };
    let mut object = match &pieces[..] {
        [only] => piece(only),
        _ => json!({"degree": approximant.size(), "chebyshev_coefficients": null, "error": enclosure(error)}),
    };
    let further = [
        (pieces.len() > 1).then(|| json!({"pieces": pieces.iter().map(piece).collect::<Value>()})),
        network.as_ref().map(|own| json!({"layers": layers(&own.network)})),
        code.map(|code| json!({"code": code.text, "code_error": code.error, "code_error_proved": code.proved})),
        Some(json!({"seconds": {"fit": times.fit.as_secs_f64(), "proof": times.proof.as_secs_f64()}})),
    ];
    further.into_iter().flatten().for_each(|further| super::extend(&mut object, further));
    object
}

fn layers(network: &Network) -> Value {
    let layer = |Layer { inputs, weights, biases, activation, .. }: Layer<'_>| {
        let (weights, activation) = (Vec::from_iter(weights.chunks(inputs)), format!("{activation:?}").to_lowercase());
        json!({"weights": weights, "biases": biases, "activation": activation})
    };
    network.layers().map(layer).collect()
}
