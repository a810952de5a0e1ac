//! Results as text for people and as JSON for programs.

pub mod approximant;
pub mod audit;
pub mod blend;
pub mod certificate;
pub mod data;
mod gate;
pub mod model;
mod network;
mod page;
pub mod parameters;
pub mod policy;
mod race;
pub mod sheet;
pub mod structure;
pub mod trees;

pub use gate::Gate;
pub use page::{Block, Page};
use serde_json::Value;

/// Appends the entries of one JSON object to another.
pub fn extend(object: &mut Value, further: Value) {
    if let (Some(object), Value::Object(further)) = (object.as_object_mut(), further) {
        object.extend(further);
    }
}
