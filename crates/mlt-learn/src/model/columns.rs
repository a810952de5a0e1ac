//! An encoder as a file holds it: a description of the columns, and two tensors.

use mlt_core::check;
use safetensors::SafeTensors;
use serde::{Deserialize, Serialize};

use super::container::{damaged, floats, require};
use crate::Result;
use crate::prepare::encoder::{Category, Encoder, Number, Text};
use crate::prepare::levels::Levels;
use crate::prepare::schema::Schema;
use crate::prepare::words::Vocabulary;

/// The training table's columns. Positions count from 0.
#[derive(Serialize, Deserialize)]
pub struct Columns {
    width: usize,
    names: Vec<String>,
    target: Option<usize>,
    pub missing: Vec<String>,
    #[serde(default)]
    pub zero_based: bool,
    /// `None` stands for all columns.
    numbers: Option<Vec<usize>>,
    logs: Vec<usize>,
    categories: Vec<(usize, Vec<String>)>,
    texts: Vec<(usize, Vec<String>)>,
    unused: Vec<usize>,
}

impl Columns {
    /// Returns the description, with the tensors that belong to it.
    pub fn of(encoder: &Encoder, missing: &[String], zero_based: bool) -> (Self, [(&'static str, Vec<f64>); 2]) {
        let Encoder { schema, numbers, categories, texts, unused } = encoder;
        let columns = Self {
            width: schema.width,
            names: schema.names.clone(),
            target: schema.target,
            missing: missing.to_vec(),
            zero_based,
            numbers: (numbers.len() < schema.width).then(|| numbers.iter().map(|number| number.position).collect()),
            logs: numbers.iter().filter(|number| number.log).map(|number| number.position).collect(),
            categories: categories.iter().map(|own| (own.position, own.levels.names().to_vec())).collect(),
            texts: texts.iter().map(|own| (own.position, own.vocabulary.words().to_vec())).collect(),
            unused: unused.clone(),
        };
        let fills: Vec<f64> = numbers.iter().map(|number| number.fill).collect();
        let rarities: Vec<f64> = texts.iter().flat_map(|own| own.vocabulary.rarities()).copied().collect();
        (columns, [("fills", fills), ("rarities", rarities)])
    }

    /// Checks everything but that the fill values are not NaN, which is for [`require_fills`].
    pub fn into_encoder(self, tensors: &SafeTensors<'_>) -> Result<Encoder> {
        encoder(self, &floats(tensors, "fills")?, &floats(tensors, "rarities")?)
    }
}

/// Checks that every gap is filled, as all models need that do not take gaps.
pub fn require_fills(encoder: &Encoder) -> Result<()> {
    require(!encoder.numbers.iter().any(|number| number.fill.is_nan()), "a fill value is not finite")
}

fn encoder(columns: Columns, fills: &[f64], mut rarities: &[f64]) -> Result<Encoder> {
    let Columns { width, names, target, numbers, mut logs, categories, texts, unused, .. } = columns;
    let numbers = numbers.unwrap_or_else(|| (0..width.min(fills.len() + 1)).collect());
    let words = texts.iter().map(|own| own.1.len()).sum();
    let is_rarity = |rarity| (1.0..100.0).contains(&rarity);
    check::length("rarities", words, rarities.len())
        .and(check::each("rarity", rarities, "from 1 to 100", is_rarity))
        .map_err(damaged)?;
    check::length("fill values", numbers.len(), fills.len())
        .and(check::each("fill value", fills, "finite", |fill| !fill.is_infinite()))
        .map_err(damaged)?;
    require(names.is_empty() || names.len() == width, "its column names do not match its width")?;
    let mut positions: Vec<usize> =
        numbers.iter().chain(categories.iter().chain(&texts).map(|own| &own.0)).copied().collect();
    require(
        numbers.len() + categories.len() + words > 0 && numbers.is_sorted(),
        "its features are absent or out of order",
    )?;
    require(categories.iter().all(|(_, levels)| !levels.is_empty()), "a category has no level")?;
    positions.extend(unused.iter().chain(&target));
    positions.sort_unstable();
    let distinct = positions.windows(2).all(|pair| pair[0] < pair[1]);
    require(distinct && positions.last() < Some(&width), "a column is used twice, or lies outside the table")?;

    logs.sort_unstable();
    let number = |(&position, &fill)| Number { position, log: logs.binary_search(&position).is_ok(), fill };
    let category = |(position, levels)| Category { position, levels: Levels::new(levels) };
    let text = |(position, words): (usize, Vec<String>)| {
        let own = rarities.split_off(..words.len()).expect("the lengths were checked");
        Text { position, vocabulary: Vocabulary::new(words, own.to_vec()) }
    };
    Ok(Encoder {
        schema: Schema { names, width, target },
        numbers: numbers.iter().zip(fills).map(number).collect(),
        categories: categories.into_iter().map(category).collect(),
        texts: texts.into_iter().map(text).collect(),
        unused,
    })
}
