//! `mlt approx`.

use std::fmt::Display;

use clap::{Args, ValueEnum};
use mlt_approx::emit::{Emit, Language, Precision};
use mlt_approx::{Approximation, Domain, Error, Expression, Function, Parity, Size, Weight};

use super::output::{NONE, ResultArgs};
use crate::failure::Failure;
use crate::report;
use crate::show::{self, Page};
use crate::terminal;

const EXAMPLES: &str = "Examples:
  mlt approx 'exp(x)' --on 0,1 --degree 8 --report exp.html
  mlt approx 'sin(x)' --on -pi/4,pi/4 --odd --relative --tol 1e-7 --emit c --precision f32
  mlt approx 'sqrt(x)' --on 0,1 --degree 4 --pieces 8
  mlt approx 'abs(x)^1.5' --on -1,1 --method relu --degree 20";

/// Characters of an expression shown on each side of a syntax error.
const CONTEXT: usize = 40;

/// Approximate a function, prove the error, and print it as code
///
/// EXPR is in x, with + - * / ^, pi, e, abs, sqrt, cbrt, exp, expm1, ln or log (both natural), log2, log10, log1p, erf,
/// sign, floor, min, max, and the circular and hyperbolic functions with their inverses. With neither --degree nor
/// --tol, the degree grows until rounding error dominates.
#[derive(Debug, Args)]
#[command(after_help = EXAMPLES)]
pub struct Approx {
    /// The function
    #[arg(allow_hyphen_values = true)]
    expr: String,

    /// The domain; its ends may be constants such as pi/2
    #[arg(long, value_name = "A,B", allow_hyphen_values = true, value_parser = domain)]
    on: Domain,

    /// The degree, or a network's hidden units
    #[arg(long, value_name = "N", conflicts_with = "tol")]
    degree: Option<usize>,

    /// Find the least degree whose error is at most this; with --emit, the error of the code
    #[arg(long, value_name = "E", allow_negative_numbers = true)]
    tol: Option<f64>,

    /// How to build it
    #[arg(long, value_enum, ignore_case = true, default_value_t = Method::Minimax)]
    method: Method,

    /// Measure the error relative to the function
    #[arg(long)]
    relative: bool,

    /// Use x, x^3, ... alone
    #[arg(long, conflicts_with = "even")]
    odd: bool,

    /// Use 1, x^2, ... alone
    #[arg(long)]
    even: bool,

    /// Split the domain among this many polynomials
    #[arg(long, value_name = "N", default_value_t = 1)]
    pieces: usize,

    /// Print a function named `approx`, under a comment with the proved error of that very code
    #[arg(long, value_name = "LANGUAGE", ignore_case = true, value_parser = ["rust", "c"])]
    emit: Option<String>,

    /// The code's type of number
    #[arg(long, value_name = "TYPE", ignore_case = true, default_value = "f64", value_parser = ["f32", "f64"])]
    precision: String,

    /// Write explicit fused multiply-adds; the stated error holds with or without them
    #[arg(long, requires = "emit")]
    fma: bool,

    #[command(flatten)]
    result: ResultArgs,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
enum Method {
    Minimax,
    Chebyshev,
    Bernstein,
    Relu,
    Sigmoid,
}

impl Approx {
    pub fn run(self) -> Result<(), Failure> {
        let (f, settings) = (parse(&self.expr)?, self.settings());
        settings.check().map_err(Failure::usage)?;
        if self.emit.is_some() && matches!(self.method, Method::Relu | Method::Sigmoid) {
            return Err(Failure::usage("--emit prints polynomials; --json lists a network's parameters"));
        }
        self.result.check(NONE, NONE)?;
        let built = match &self.emit {
            None => settings.build(&f, self.on).map(|approximant| (approximant, None)),
            Some(language) => {
                let language = if language.eq_ignore_ascii_case("c") { Language::C } else { Language::Rust };
                let precision =
                    if self.precision.eq_ignore_ascii_case("f32") { Precision::F32 } else { Precision::F64 };
                let emit =
                    Emit { language, precision, weight: settings.weight, parity: settings.parity, fused: self.fma };
                emit.build(&settings, &f, self.on).map(|(approximant, code)| (approximant, Some(code)))
            }
        };
        let (approximant, code) = built.map_err(|error| match error {
            Error::Core(error) => Failure::usage(error),
            error => Failure::data(error),
        })?;
        if let Some((code, tolerance)) = code.as_ref().zip(self.tol).filter(|(code, tolerance)| code.error > *tolerance)
        {
            let error = code.error;
            terminal::complain(
                "note",
                &format!(
                    "The code meets --tol {tolerance:e}, except for subnormal results, which may be off by {error:e} of their size."
                ),
            );
        }

        let described = || {
            let mut page = Page::default();
            page.entry("Function", [format!("{f} on [{}, {}]", self.on.low(), self.on.high())]);
            show::approximant::describe(&mut page, &settings, &approximant);
            page.finish()
        };
        self.result.deliver(
            || report::approximant::page(&f, self.on, &settings, &approximant, code.as_ref()),
            || show::approximant::json(&approximant, code.as_ref()),
            || code.as_ref().map_or_else(described, |code| code.text.clone()),
        )
    }

    fn settings(&self) -> Approximation<'static> {
        Approximation {
            method: match self.method {
                Method::Minimax => mlt_approx::Method::Minimax,
                Method::Chebyshev => mlt_approx::Method::Chebyshev,
                Method::Bernstein => mlt_approx::Method::Bernstein,
                Method::Relu => mlt_approx::Method::Relu,
                Method::Sigmoid => mlt_approx::Method::Sigmoid,
            },
            size: self.degree.map(Size::Degree).or(self.tol.map(Size::Tolerance)).unwrap_or_default(),
            weight: if self.relative { Weight::Relative } else { Weight::Absolute },
            parity: [(self.odd, Parity::Odd), (self.even, Parity::Even)]
                .iter()
                .find(|own| own.0)
                .map_or(Parity::Any, |own| own.1),
            pieces: self.pieces,
        }
    }
}

/// Parses the function, and points at the place of a syntax error.
fn parse(text: &str) -> Result<Expression, Failure> {
    text.parse().map_err(|error| {
        if let Error::Syntax { at, .. } = error {
            let (start, visible) =
                (at.saturating_sub(CONTEXT), |letter: char| if letter.is_control() { ' ' } else { letter });
            terminal::complain("in", &text.chars().skip(start).take(2 * CONTEXT).map(visible).collect::<String>());
            terminal::complain("at", &format!("{:1$}^", "", at - start));
        }
        Failure::usage(error)
    })
}

fn domain(text: &str) -> Result<Domain, String> {
    let said = |error: &dyn Display| error.to_string();
    let end = |text: &str| match text.trim().parse::<f64>() {
        Ok(number) => Ok(number),
        Err(_) => {
            let constant: Expression = text.parse().map_err(|error| said(&error))?;
            Some(constant.value(f64::NAN))
                .filter(|value| value.is_finite())
                .ok_or_else(|| said(&"an end must be a finite constant"))
        }
    };
    let (low, high) =
        text.split_once(',').ok_or_else(|| said(&"it must be two numbers, the smaller first, such as 0,1"))?;
    Domain::new(end(low)?, end(high)?).map_err(|error| said(&error))
}
