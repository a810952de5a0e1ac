//! The model file: a safetensors container with one JSON metadata entry. `docs/model-files.md` describes it.
//!
//! Invariant: nothing from a file reaches a [`Model`] unchecked. The file is parsed into the mirror types here, its
//! checksum must match, and every index and length is validated. A file of any earlier format opens whole.

use std::collections::{BTreeMap, HashMap};

use mlt_core::{Delta, Predictor, check};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::{Deserialize, Serialize};

use super::estimator::{Estimator, Family};
use super::{Model, Summary};
use crate::certify::Quantity;
use crate::prepare::encoder::{Category, Encoder, Number, Text};
use crate::prepare::levels::Levels;
use crate::prepare::schema::Schema;
use crate::prepare::target::Outcome;
use crate::prepare::words::Vocabulary;
use crate::{Error, Result, Task};

const FORMAT: u64 = 2;
const LONG: usize = 256;
const KEY: &str = "mlt";
/// The tensor that holds the CRC-32 of the metadata and of the other tensors, in the order of their names.
const CHECKSUM: &str = "checksum";
/// The tensors of conformal scores: of the held-out rows, and where rows repeat, of the distinct ones.
const CALIBRATION: [&str; 2] = ["scores", "distinct_scores"];

#[derive(Deserialize)]
struct Version {
    format: u64,
}

#[derive(Serialize, Deserialize)]
struct Header {
    format: u64,
    summary: Summary,
    columns: Columns,
    classes: Vec<String>,
    range: Option<(f64, f64)>,
    estimator: Family,
}

/// The training table's columns. Positions count from 0.
#[derive(Serialize, Deserialize)]
struct Columns {
    width: usize,
    names: Vec<String>,
    target: Option<usize>,
    missing: Vec<String>,
    #[serde(default)]
    zero_based: bool,
    /// `None` stands for all columns.
    numbers: Option<Vec<usize>>,
    logs: Vec<usize>,
    categories: Vec<(usize, Vec<String>)>,
    texts: Vec<(usize, Vec<String>)>,
    unused: Vec<usize>,
}

impl Model {
    /// Returns the bytes of the model's file. The same model always gives the same bytes.
    ///
    /// # Errors
    /// If the names of columns, levels and words take over 100 MB, which the container cannot hold.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let Encoder { schema, numbers, categories, texts, unused } = &self.encoder;
        let (estimator, parameters) = self.estimator.to_parts();
        let columns = Columns {
            width: schema.width,
            names: schema.names.clone(),
            target: schema.target,
            missing: self.missing.clone(),
            zero_based: self.zero_based,
            numbers: (numbers.len() < schema.width).then(|| numbers.iter().map(|number| number.position).collect()),
            logs: numbers.iter().filter(|number| number.log).map(|number| number.position).collect(),
            categories: categories.iter().map(|own| (own.position, own.levels.names().to_vec())).collect(),
            texts: texts.iter().map(|own| (own.position, own.vocabulary.words().to_vec())).collect(),
            unused: unused.clone(),
        };
        let range = if let Outcome::Number { range, .. } = self.outcome { range } else { None };
        let (summary, classes) = (self.summary.clone(), self.classes().to_vec());
        let header = Header { format: FORMAT, summary, columns, classes, range, estimator };
        let fills: Vec<f64> = numbers.iter().map(|number| number.fill).collect();
        let rarities: Vec<f64> = texts.iter().flat_map(|own| own.vocabulary.rarities()).copied().collect();
        let mut tensors = vec![("fills", &fills[..]), ("rarities", &rarities)];
        tensors.extend(parameters.iter().map(|(name, values)| (*name, &values[..])));
        tensors.extend(CALIBRATION.into_iter().zip(self.calibration.iter().map(Vec::as_slice)));
        pack(&header, &tensors)
    }

    /// Opens the bytes of a model's file.
    ///
    /// # Errors
    /// [`Error::Damaged`] if they are not those of a whole model; [`Error::NewerFormat`].
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let (header, tensors) = unpack(bytes)?;
        let Header { summary, columns, classes, range, estimator, .. } = header;
        let zero_based = columns.zero_based;
        let (missing, encoder) =
            (columns.missing.clone(), encoder(columns, &floats(&tensors, "fills")?, &floats(&tensors, "rarities")?)?);
        let estimator = Estimator::from_parts(estimator, &|name| floats(&tensors, name), &encoder, &summary.model)?;

        check::length("outputs", if classes.len() > 2 { classes.len() } else { 1 }, estimator.n_outputs())
            .map_err(damaged)?;
        let outcome = match summary.task {
            Task::Classification if classes.len() >= 2 => Outcome::Classes(Levels::new(classes)),
            Task::Regression if classes.is_empty() && range.is_none_or(|(low, high)| low < high) => {
                Outcome::Number { log: summary.log_target, range }
            }
            _ => return Err(damaged("its classes or range do not suit its task")),
        };
        if let Some(certificate) = &summary.certificate {
            let suits = (certificate.quantity == Quantity::Error) == (summary.task == Task::Classification);
            require(
                suits && certificate.upper >= 0.0 && Delta::new(certificate.delta).is_ok(),
                "its certificate is invalid",
            )?;
        }
        let calibration = CALIBRATION
            .iter()
            .filter(|name| tensors.tensor(name).is_ok())
            .map(|name| floats(&tensors, name))
            .collect::<Result<Vec<_>>>()?;
        require(!calibration.iter().flatten().any(|score| score.is_nan()), "a held-out score is NaN")?;
        Ok(Self { encoder, estimator, outcome, summary, missing, zero_based, calibration })
    }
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
        .and(check::each("fill value", fills, "finite", f64::is_finite))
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

fn pack(header: &Header, tensors: &[(&str, &[f64])]) -> Result<Vec<u8>> {
    let json = serde_json::to_string(header).expect("the header has no map with keys that are not text");
    let tensors: BTreeMap<&str, _> = tensors.iter().map(|&(name, values)| (name, little_endian(values))).collect();
    let checksum = checksum(&json, tensors.iter().map(|(&name, (_, bytes))| (name, &bytes[..])));
    let view = |dtype: Dtype, bytes| TensorView::new(dtype, vec![<[u8]>::len(bytes) * 8 / dtype.bitsize()], bytes);
    let views = tensors
        .iter()
        .map(|(&name, (dtype, bytes))| (name, view(*dtype, bytes)))
        .chain([(CHECKSUM, view(Dtype::U32, &checksum))]);
    let views = views.map(|(name, view)| (name, view.expect("each shape is that of its bytes")));
    let bytes = safetensors::serialize(views, Some(HashMap::from([(KEY.to_owned(), json)])));
    bytes.map_err(|error| Error::Refused(format!("the model has too many names to be saved ({error})")))
}

/// Returns the values as bytes, in single precision where that halves a long tensor and loses nothing.
fn little_endian(values: &[f64]) -> (Dtype, Vec<u8>) {
    match values.len() >= LONG && values.iter().all(|&value| f64::from(value as f32) == value) {
        true => (Dtype::F32, values.iter().flat_map(|&value| (value as f32).to_le_bytes()).collect()),
        false => (Dtype::F64, values.iter().flat_map(|value| value.to_le_bytes()).collect()),
    }
}

fn unpack(bytes: &[u8]) -> Result<(Header, SafeTensors<'_>)> {
    let not_a_container = |error| damaged(format_args!("it is cut short, or another kind of file ({error})"));
    let (_, metadata) = SafeTensors::read_metadata(bytes).map_err(not_a_container)?;
    let json = metadata.metadata().as_ref().and_then(|entries| entries.get(KEY));
    let json = json.ok_or_else(|| damaged("it holds tensors, but was not written by mlt"))?;
    let Version { format } = serde_json::from_str(json).map_err(damaged)?;
    if format > FORMAT {
        return Err(Error::NewerFormat { found: format, supported: FORMAT });
    }
    let tensors = SafeTensors::deserialize(bytes).map_err(not_a_container)?;
    let mut data: BTreeMap<&str, &[u8]> = tensors.iter().map(|(name, view)| (name, view.data())).collect();
    let stated = data.remove(CHECKSUM);
    require(stated == Some(&checksum(json, data.into_iter())), "its checksum does not match, so it has been altered")?;
    Ok((serde_json::from_str(json).map_err(damaged)?, tensors))
}

fn checksum<'a>(json: &str, tensors: impl Iterator<Item = (&'a str, &'a [u8])>) -> [u8; 4] {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(json.as_bytes());
    tensors.flat_map(|(name, bytes)| [name.as_bytes(), bytes]).for_each(|bytes| hasher.update(bytes));
    hasher.finalize().to_le_bytes()
}

fn floats(tensors: &SafeTensors<'_>, name: &str) -> Result<Vec<f64>> {
    match tensors.tensor(name).map(|view| (view.dtype(), view.data())) {
        Ok((Dtype::F64, data)) => Ok(data.as_chunks().0.iter().map(|&bytes| f64::from_le_bytes(bytes)).collect()),
        Ok((Dtype::F32, data)) => {
            Ok(data.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes).into()).collect())
        }
        _ => Err(damaged(format_args!("it lacks the tensor of numbers `{name}`"))),
    }
}

fn require(holds: bool, otherwise: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(damaged(otherwise)) }
}

pub(super) fn damaged(reason: impl std::fmt::Display) -> Error {
    Error::Damaged(reason.to_string())
}
