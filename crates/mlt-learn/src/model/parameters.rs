//! A model's parameters in the terms of its input.

use mlt_approx::features::PolynomialMap;
use serde::Serialize;

use super::{Estimator, Model};
use crate::Predictor;
use crate::prepare::names::{Entry, by_column};

/// The parameters of a linear model, by input column.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Coefficients {
    /// What each coefficient multiplies, in the order of the input's columns: `age`, `ln(pay)`, `colour=red`,
    /// `message:free`.
    pub features: Vec<String>,
    /// What kind of feature each is.
    #[serde(skip)]
    pub terms: Vec<Term>,
    /// For each output, one coefficient for each feature, in the input's units. A numeric column that was left out has
    /// 0. Two classes have one output, positive for the later class.
    pub coefficients: Vec<Vec<f64>>,
    /// One for each output.
    pub intercept: Vec<f64>,
}

/// A kind of feature.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Term {
    /// A number, or its logarithm.
    Number,
    /// The indicator of a level.
    Level,
    /// The weight of a word. Its name has the word from this byte on.
    Word(usize),
}

/// The parameters of a kernel model `Σ αᵢ k(xᵢ, x) + b`, where the kernel sees the columns as they were scaled.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Support {
    /// The rows `xᵢ` of the training data, from 1.
    pub support_rows: Vec<usize>,
    /// For each output, one `αᵢ` for each of those rows.
    pub dual_coefficients: Vec<Vec<f64>>,
    /// One `b` for each output.
    pub intercept: Vec<f64>,
}

impl Model {
    /// Returns the parameters, if this is a kernel model.
    pub fn support(&self) -> Option<Support> {
        let Estimator::Kernel(model) = &self.estimator else { return None };
        let (rows, alphas) = (model.support_rows(), model.dual_coefficients());
        Some(Support {
            support_rows: rows.iter().map(|&row| row as usize + 1).collect(),
            dual_coefficients: (0..model.n_outputs())
                .map(|output| alphas[output * rows.len()..][..rows.len()].to_vec())
                .collect(),
            intercept: model.intercepts().to_vec(),
        })
    }

    /// Returns the parameters, if the model is linear or a polynomial. A polynomial in one number has the coefficients of
    /// `x, x², …`; in several, those of products of Chebyshev polynomials on their training ranges, such as `T2(a)*T1(b)`.
    pub fn coefficients(&self) -> Option<Coefficients> {
        let (model, map) = match &self.estimator {
            Estimator::Linear(model) => (model, None),
            Estimator::Polynomial(model) => (model.linear(), Some(model.map())),
            _ => return None,
        };
        let encoder = &self.encoder;
        let mut outputs: Vec<Vec<f64>> =
            model.coefficients().chunks_exact(model.n_features()).map(<[f64]>::to_vec).collect();
        let mut intercept = model.intercepts().to_vec();
        let mut entries = encoder.entries();
        if let Some(map) = map {
            let products = products(map, &entries[..encoder.numbers.len()]);
            entries.splice(..encoder.numbers.len(), products);
            entries.truncate(model.n_features());
            for (output, intercept) in outputs.iter_mut().zip(&mut intercept) {
                if let Some(powers) = map.powers(output) {
                    *intercept += powers[0];
                    output[..map.n_terms()].copy_from_slice(&powers[1..]);
                }
            }
        }
        let (features, terms, coefficients) = by_column(entries, outputs.iter().map(Vec::as_slice));
        Some(Coefficients { features, terms, coefficients, intercept })
    }
}

/// Returns an entry for each term of a polynomial in the given `numbers`.
fn products(map: &PolynomialMap, numbers: &[Entry]) -> Vec<Entry> {
    let factor = |&(column, degree): &(usize, usize)| match (&numbers[column].1, degree) {
        (name, _) if numbers.len() > 1 => format!("T{degree}({name})"),
        (name, 1) => name.clone(),
        (name, _) => format!("{name}^{degree}"),
    };
    let entry = |term: &Vec<(usize, usize)>| {
        (numbers[term[0].0].0, term.iter().map(factor).collect::<Vec<_>>().join("*"), Term::Number)
    };
    map.terms().iter().map(entry).collect()
}
