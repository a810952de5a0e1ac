//! Images that are stored as rows, in the order that [`Shape`](mlt_core::Shape) describes.

mod descriptor;
mod warp;

pub use descriptor::Descriptor;
pub use warp::Warp;
