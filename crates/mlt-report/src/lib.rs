//! Charts, and self-contained pages of them.
//!
//! A [`Page`] is one HTML file under 2 MB, with inline SVG and CSS, no script and no request. It reads well on a
//! phone, in print, in dark mode and without colour vision. A [`Figure`] can also stand alone as an SVG file.
//!
//! Nothing here fails: all text is escaped, values that cannot be drawn are left out, and what is too large is capped
//! with a note.
//!
//! ```
//! use mlt_report::{Axis, Figure, Page, Plot};
//!
//! let bound = (1..=100).map(|n| (f64::from(n), 1.0 / f64::from(n).sqrt()));
//! let plot = Plot::new(Axis::new("rows").log(), Axis::new("error").percent()).dashed("bound", bound);
//! let page = Page::new("Rates", "Error falls as 1/√n when n < 100.").figure(Figure::new("Error by rows", plot));
//! assert!(page.html().contains("n &lt; 100"));
//! ```

mod axis;
mod chart;
mod draw;
mod figure;
mod page;
mod table;
mod text;

pub use axis::Axis;
pub use chart::{Bars, Chart, Gallery, Grid, Intervals, Plot};
pub use figure::Figure;
pub use page::Page;
