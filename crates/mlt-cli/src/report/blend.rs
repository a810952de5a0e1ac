//! The page of `mlt combine`.

use mlt_online::Regret;
use mlt_report::{Axis, Figure, Page, Plot};

use crate::show::blend::Blended;

const MOST_MOMENTS: usize = 512;
/// Forecasts whose weights are drawn.
const DRAWN: usize = 8;

/// The state at evenly spaced rows. When it is full, every other one is dropped and the spacing doubles.
#[derive(Default)]
pub struct Trace {
    moments: Vec<Moment>,
    doublings: u32,
}

struct Moment {
    row: f64,
    regret: Regret,
    weights: Vec<f64>,
}

impl Trace {
    pub fn observe(&mut self, blended: &Blended) {
        if (blended.rows - 1).trailing_zeros() >= self.doublings {
            if self.moments.len() == MOST_MOMENTS {
                self.moments = self.moments.drain(..).step_by(2).collect();
                self.doublings += 1;
            }
            self.record(blended);
        }
    }

    fn record(&mut self, Blended { aggregator, rows, .. }: &Blended) {
        self.moments.push(Moment { row: *rows as f64, regret: aggregator.regret(), weights: aggregator.weights() });
    }

    fn series(&self, value: impl Fn(&Moment) -> f64) -> Vec<(f64, f64)> {
        self.moments.iter().map(|moment| (moment.row, value(moment))).collect()
    }
}

pub fn page(blended: &Blended, mut trace: Trace) -> Page {
    trace.record(blended);
    let regret = Plot::new(Axis::new("row").whole(), Axis::new("regret"))
        .line("regret", trace.series(|moment| moment.regret.value()))
        .dashed("bound", trace.series(|moment| moment.regret.bound));
    let held = |at: usize| trace.moments.iter().map(|moment| moment.weights[at]).sum::<f64>();
    let mut heaviest: Vec<(usize, f64)> = (0..blended.names.len()).map(|at| (at, held(at))).collect();
    heaviest.sort_by(|a, b| b.1.total_cmp(&a.1));
    let mut weights = Plot::new(Axis::new("row").whole(), Axis::new("weight").range(0.0, 1.0).percent());
    for &(at, _) in heaviest.iter().take(DRAWN) {
        weights = weights.line(&blended.names[at], trace.series(|moment| moment.weights[at]));
    }
    let weights = Figure::new("Weights over time", weights)
        .caption(format!("Each forecast's weight after the row. At most the {DRAWN} heaviest are drawn."));
    let regret = Figure::new("Regret against its bound", regret)
        .caption("The blend's loss so far, less that of the best forecast so far. Below 0, the blend leads them all.");
    let mut table = blended.table();
    let page = Page::new("Blended forecasts", blended.claim()).assumptions(blended.rules());
    let page = page.figure(regret).figure(weights).heading("Forecasts").table(table.remove(0), table);
    page.heading("What was read").paragraph(format!("{}; {}.", blended.source, blended.counts()))
}
