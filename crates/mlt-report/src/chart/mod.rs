//! The kinds of chart. Each caps what it draws, so its SVG has a bounded size.

mod gallery;
mod grid;
mod plot;
mod rows;

use crate::draw::Drawing;
pub use gallery::Gallery;
pub use grid::Grid;
pub use plot::Plot;
pub use rows::{Bars, Intervals};

macro_rules! charts {
    ($($kind:ident),*) => {
        /// Any chart. Every kind converts into it.
        #[derive(Clone, Debug, PartialEq)]
        #[non_exhaustive]
        pub enum Chart {
            $(#[doc = concat!("See [`", stringify!($kind), "`].")] $kind($kind),)*
        }

        $(impl From<$kind> for Chart {
            fn from(chart: $kind) -> Self {
                Self::$kind(chart)
            }
        })*

        impl Chart {
            pub(crate) fn draw(&self) -> Drawing {
                match self {
                    $(Self::$kind(chart) => chart.draw(),)*
                }
            }
        }
    };
}

charts!(Plot, Bars, Intervals, Grid, Gallery);
