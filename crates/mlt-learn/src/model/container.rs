//! What every saved file is: a safetensors container with one JSON metadata entry and a checksum.

use std::collections::{BTreeMap, HashMap};

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

pub const FORMAT: u64 = 2;
const LONG: usize = 256;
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
}

impl Opened<'_> {
    pub fn header<H: DeserializeOwned>(&self) -> Result<H> {
        serde_json::from_str(&self.json).map_err(damaged)
    }
}

pub fn pack(header: &impl Serialize, tensors: &[(&str, &[f64])]) -> Result<Vec<u8>> {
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
    let mut data: BTreeMap<&str, &[u8]> = tensors.iter().map(|(name, view)| (name, view.data())).collect();
    let stated = data.remove(CHECKSUM);
    require(stated == Some(&checksum(json, data.into_iter())), "its checksum does not match, so it has been altered")?;
    Ok(Opened { json: json.clone(), tensors, is_structure: structure.is_some() })
}

fn checksum<'a>(json: &str, tensors: impl Iterator<Item = (&'a str, &'a [u8])>) -> [u8; 4] {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(json.as_bytes());
    tensors.flat_map(|(name, bytes)| [name.as_bytes(), bytes]).for_each(|bytes| hasher.update(bytes));
    hasher.finalize().to_le_bytes()
}

pub fn floats(tensors: &SafeTensors<'_>, name: &str) -> Result<Vec<f64>> {
    match tensors.tensor(name).map(|view| (view.dtype(), view.data())) {
        Ok((Dtype::F64, data)) => Ok(data.as_chunks().0.iter().map(|&bytes| f64::from_le_bytes(bytes)).collect()),
        Ok((Dtype::F32, data)) => {
            Ok(data.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes).into()).collect())
        }
        _ => Err(damaged(format_args!("it lacks the tensor of numbers `{name}`"))),
    }
}

pub fn require(holds: bool, otherwise: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(damaged(otherwise)) }
}

pub fn damaged(reason: impl std::fmt::Display) -> Error {
    Error::Damaged(reason.to_string())
}
