//! What every saved file is: a safetensors container with one JSON metadata entry and a checksum.

use std::collections::{BTreeMap, HashMap};

use mlt_core::{Real, Values};
use safetensors::{Dtype, SafeTensors};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};

use super::tensor::{self, Stored, Tensor};
use crate::{Error, Result};

pub const FORMAT: u64 = 3;
const KEY: &str = "mlt";
/// The tensor that holds the CRC-32 of the metadata and of the other tensors, in the order of their names.
const CHECKSUM: &str = "checksum";

#[derive(Deserialize)]
struct Version {
    format: u64,
    structure: Option<IgnoredAny>,
}

/// A whole file of a format that can be read.
pub struct Opened<'a> {
    json: String,
    pub tensors: SafeTensors<'a>,
    /// Whether it holds clusters or components.
    pub is_structure: bool,
    pub format: u64,
}

impl Opened<'_> {
    pub fn header<H: DeserializeOwned>(&self) -> Result<H> {
        serde_json::from_str(&self.json).map_err(damaged)
    }
}

pub fn pack<'a>(header: &impl Serialize, tensors: impl IntoIterator<Item = (String, Tensor<'a>)>) -> Result<Vec<u8>> {
    let json = serde_json::to_string(header).expect("the header has no map with keys that are not text");
    let stored = tensors.into_iter().map(|(name, tensor)| (name, Stored::new(tensor)));
    let metadata = HashMap::from([(KEY.to_owned(), json.clone())]);
    let mut bytes = safetensors::serialize(stored.chain([(CHECKSUM.into(), Stored::blank_word())]), Some(metadata))
        .map_err(|error| Error::Refused(format!("the model has too many names to be saved ({error})")))?;
    let written = SafeTensors::deserialize(&bytes).expect("the container has just been written");
    let blank = written.tensor(CHECKSUM).expect("it holds a checksum").data();
    let (place, checksum) = (blank.as_ptr().addr() - bytes.as_ptr().addr(), checksum(&json, &written));
    bytes[place..][..checksum.len()].copy_from_slice(&checksum);
    Ok(bytes)
}

/// Checks the format and the checksum.
pub fn unpack(bytes: &[u8]) -> Result<Opened<'_>> {
    let not_a_container = |error| damaged(format_args!("it is cut short, or another kind of file ({error})"));
    let (_, metadata) = SafeTensors::read_metadata(bytes).map_err(not_a_container)?;
    let json = metadata.metadata().as_ref().and_then(|entries| entries.get(KEY));
    let json = json.ok_or_else(|| damaged("it holds tensors, but was not written by mlt"))?;
    let Version { format, structure } = serde_json::from_str(json).map_err(damaged)?;
    if format > FORMAT {
        return Err(Error::NewerFormat { found: format, supported: FORMAT });
    }
    let tensors = SafeTensors::deserialize(bytes).map_err(not_a_container)?;
    let is_whole = tensors.tensor(CHECKSUM).is_ok_and(|stated| stated.data() == checksum(json, &tensors));
    require(is_whole, "its checksum does not match, so it has been altered")?;
    Ok(Opened { json: json.clone(), tensors, is_structure: structure.is_some(), format })
}

fn checksum(json: &str, tensors: &SafeTensors<'_>) -> [u8; 4] {
    let mut data: BTreeMap<&str, &[u8]> = tensors.iter().map(|(name, view)| (name, view.data())).collect();
    data.remove(CHECKSUM);
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(json.as_bytes());
    data.into_iter().flat_map(|(name, bytes)| [name.as_bytes(), bytes]).for_each(|bytes| hasher.update(bytes));
    hasher.finalize().to_le_bytes()
}

pub fn floats(tensors: &SafeTensors<'_>, name: &str) -> Result<Vec<f64>> {
    numbers(tensors, name)
}

fn numbers<T: Real>(tensors: &SafeTensors<'_>, name: &str) -> Result<Vec<T>> {
    let values = tensors.tensor(name).ok().and_then(|view| tensor::read(&view));
    values.ok_or_else(|| damaged(format_args!("it lacks the tensor of numbers `{name}`")))
}

/// Is [`floats`] in single precision, unless the file has them in double.
pub fn values(tensors: &SafeTensors<'_>, name: &str) -> Result<Values<'static>> {
    match tensors.tensor(name).is_ok_and(|view| view.dtype() == Dtype::F64) {
        true => numbers::<f64>(tensors, name).map(Values::from),
        false => numbers::<f32>(tensors, name).map(Values::from),
    }
}

pub fn require(holds: bool, otherwise: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(damaged(otherwise)) }
}

pub fn damaged(reason: impl std::fmt::Display) -> Error {
    Error::Damaged(reason.to_string())
}
