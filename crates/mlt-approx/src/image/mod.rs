//! Images that are stored as rows, in the order that [`Shape`](mlt_core::Shape) describes.

mod warp;

pub use warp::Warp;
