//! An encoder as a file holds it: a description of the columns, and two tensors.

use std::collections::BTreeMap;

use mlt_core::check;
use serde::{Deserialize, Serialize};

use super::container::{Opened, damaged, floats, require};
use crate::Result;
use crate::prepare::dates::Century;
use crate::prepare::encoder::{Category, Encoder, Number, Text};
use crate::prepare::levels::Levels;
use crate::prepare::parts::Part;
use crate::prepare::schema::Schema;
use crate::prepare::words::Vocabulary;

/// The training table's columns. Positions count from 0.
#[derive(Serialize, Deserialize)]
pub struct Columns {
    width: usize,
    names: Vec<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    headerless: bool,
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
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    flags: Vec<usize>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    worded: Vec<usize>,
    /// For each of the numbers and then the categories that is part of its column: its index among them, and the part.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    parts: Vec<(usize, Part)>,
    /// The dates whose century is not the default, by position.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    centuries: Vec<(usize, Century)>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    percent_points: bool,
}

impl Columns {
    /// Returns the description, with the tensors that belong to it.
    pub fn of(encoder: &Encoder, missing: &[String], zero_based: bool) -> (Self, [(&'static str, Vec<f64>); 2]) {
        let Encoder { schema, numbers, categories, texts, unused, percent_points } = encoder;
        let dates = numbers.iter().filter(|own| own.part == Some(Part::Days) && own.century != Century::default());
        let is_all = numbers.iter().map(|number| number.position).eq(0..schema.width);
        let parts = numbers.iter().map(|own| own.part).chain(categories.iter().map(|own| own.part));
        let positions = |has: fn(&&Number) -> bool| numbers.iter().filter(has).map(|number| number.position).collect();
        let columns = Self {
            width: schema.width,
            names: schema.names.clone(),
            headerless: schema.headerless,
            target: schema.target,
            missing: missing.to_vec(),
            zero_based,
            numbers: (!is_all).then(|| numbers.iter().map(|number| number.position).collect()),
            logs: positions(|number| number.log),
            categories: categories.iter().map(|own| (own.position, own.levels.names().to_vec())).collect(),
            texts: texts.iter().map(|own| (own.position, own.vocabulary.words().to_vec())).collect(),
            unused: unused.clone(),
            flags: positions(|number| number.is_flag),
            worded: positions(|number| number.is_worded),
            parts: parts.enumerate().filter_map(|(cell, part)| Some((cell, part?))).collect(),
            centuries: dates.map(|own| (own.position, own.century)).collect(),
            percent_points: *percent_points,
        };
        let fills: Vec<f64> = numbers.iter().map(|number| number.fill).collect();
        let rarities: Vec<f64> = texts.iter().flat_map(|own| own.vocabulary.rarities()).copied().collect();
        (columns, [("fills", fills), ("rarities", rarities)])
    }

    /// Checks everything but that the fill values are not NaN, which is for [`require_fills`].
    pub fn into_encoder(mut self, file: &Opened<'_>) -> Result<Encoder> {
        self.percent_points |= file.format < 3;
        encoder(self, &floats(&file.tensors, "fills")?, &floats(&file.tensors, "rarities")?)
    }
}

/// Checks that every gap is filled, as all models need that do not take gaps.
pub fn require_fills(encoder: &Encoder) -> Result<()> {
    require(!encoder.numbers.iter().any(|number| number.fill.is_nan()), "a fill value is not finite")
}

fn encoder(columns: Columns, fills: &[f64], mut rarities: &[f64]) -> Result<Encoder> {
    let Columns { width, names, target, numbers, logs, categories, texts, unused, flags, worded, parts, .. } = columns;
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
    require(
        numbers.len() + categories.len() + words > 0 && numbers.is_sorted(),
        "its features are absent or out of order",
    )?;
    require(categories.iter().all(|(_, levels)| !levels.is_empty()), "a category has no level")?;

    let centuries = BTreeMap::from_iter(columns.centuries);
    let mut marks = [logs, flags, worded];
    marks.iter_mut().for_each(|positions| positions.sort_unstable());
    let number = |(&position, &fill)| {
        let [log, is_flag, is_worded] = marks.each_ref().map(|positions| positions.binary_search(&position).is_ok());
        let century = centuries.get(&position).copied().unwrap_or_default();
        Number { position, part: None, log, is_flag, is_worded, century, fill }
    };
    let category = |(position, levels)| Category { position, part: None, levels: Levels::new(levels) };
    let text = |(position, words): (usize, Vec<String>)| {
        let own = rarities.split_off(..words.len()).expect("the lengths were checked");
        Text { position, vocabulary: Vocabulary::new(words, own.to_vec()) }
    };
    let mut encoder = Encoder {
        schema: Schema { names, width, target, headerless: columns.headerless },
        numbers: numbers.iter().zip(fills).map(number).collect(),
        categories: categories.into_iter().map(category).collect(),
        texts: texts.into_iter().map(text).collect(),
        unused,
        percent_points: columns.percent_points,
    };
    for (cell, part) in parts {
        let own = match part.is_number() {
            true => encoder.numbers.get_mut(cell).filter(|own| !own.log).map(|own| &mut own.part),
            false => encoder.categories.get_mut(cell.wrapping_sub(numbers.len())).map(|own| &mut own.part),
        };
        *own.ok_or_else(|| damaged("a part of a column is not of its feature's kind"))? = Some(part);
    }
    check_uses(&encoder).map(|()| encoder)
}

/// Checks that each column is in the table, and is used once: whole, as a date, or letter by letter.
fn check_uses(encoder: &Encoder) -> Result<()> {
    let Encoder { schema, numbers, categories, texts, unused, .. } = encoder;
    let mut uses: Vec<_> = numbers.iter().map(|own| (own.position, own.part)).collect();
    uses.extend(categories.iter().map(|own| (own.position, own.part)));
    let others = texts.iter().map(|own| &own.position).chain(unused).chain(&schema.target);
    uses.extend(others.map(|&position| (position, None)));
    uses.sort_by_key(|own| own.0);
    let is_once = |uses: &[(usize, Option<Part>)]| match uses[0].1 {
        None => uses.len() == 1,
        Some(Part::Days) => uses.is_sorted_by(|a, b| a < b) && uses[uses.len() - 1].1 <= Some(Part::Hour),
        Some(_) => uses.iter().enumerate().all(|(at, own)| own.1 == u16::try_from(at).ok().map(Part::Letter)),
    };
    let are_once = uses.chunk_by(|a, b| a.0 == b.0).all(|uses| is_once(uses) && uses[0].0 < schema.width);
    // The parts of a column stand together.
    let is_ordered = uses.iter().all(|own| own.1.is_none()) || categories.is_sorted_by_key(|own| own.position);
    require(are_once && is_ordered, "a column is used twice, or lies outside the table")
}
