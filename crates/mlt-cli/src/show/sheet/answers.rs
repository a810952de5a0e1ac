//! What a saved model says of each row, as the cells of a sheet.

use mlt_learn::explore::{Method, Placed, Saved};
use mlt_learn::{Coverage, Prediction};

use super::{Line, Style};

/// Spells the answers of one model.
pub struct Answers {
    pub header: Vec<String>,
    coverage: Option<Coverage>,
    /// Each class as a cell, and as a member of a set.
    cells: Vec<Vec<u8>>,
    members: Vec<String>,
}

impl Answers {
    pub fn new(saved: &Saved, coverage: Option<Coverage>, style: Style) -> Self {
        let (mut header, mut classes) = (vec!["prediction".to_owned()], &[][..]);
        match saved {
            Saved::Model(model) => {
                classes = model.classes();
                header.extend(classes.iter().filter(|_| model.has_probabilities()).map(|class| format!("p_{class}")));
                if !classes.is_empty() {
                    header.extend(coverage.map(|_| "set".into()));
                } else if model.has_intervals() || coverage.is_some() {
                    header.extend(["lower".into(), "upper".into()]);
                }
            }
            Saved::Structure(structure) if structure.summary().method == Method::Pca => {
                header = (1..=structure.summary().k).map(|number| format!("pc{number}")).collect();
            }
            Saved::Structure(_) => {}
        }
        let cell = |class: &String| {
            let mut cell = Vec::new();
            style.push_text(&mut cell, class);
            cell
        };
        let is_ambiguous = classes.iter().any(|class| class.contains('|'));
        let member =
            |class: &String| if is_ambiguous { class.replace('\\', r"\\").replace('|', r"\|") } else { class.clone() };
        Self {
            header,
            coverage,
            cells: classes.iter().map(cell).collect(),
            members: classes.iter().map(member).collect(),
        }
    }

    /// Returns the most numbers that the answers for one row take.
    pub fn width(&self) -> usize {
        self.header.len().max(self.cells.len())
    }

    /// Spells a prediction. `buffer` is scratch.
    pub fn predicted(&self, prediction: Prediction<'_>, buffer: &mut Vec<f64>, line: &mut Line<'_>) {
        let Some(class) = prediction.class_index() else {
            let interval = self.coverage.map_or_else(|| prediction.interval(), |own| prediction.interval_at(own));
            prediction.value().into_iter().for_each(|value| line.number(value));
            interval.into_iter().flat_map(<[f64; 2]>::from).for_each(|end| line.number(end));
            return;
        };
        buffer.resize(self.cells.len(), 0.0);
        line.spelt(&self.cells[class]);
        prediction.probabilities(buffer).unwrap_or_default().iter().for_each(|&share| line.number(share));
        if let Some(coverage) = self.coverage {
            line.text(&Vec::from_iter(prediction.set(coverage, buffer).map(|class| &*self.members[class])).join("|"));
        }
    }

    /// Spells the cluster or the scores of a row.
    pub fn placed(&self, placed: &Placed, row: usize, line: &mut Line<'_>) {
        let k = self.header.len();
        match placed {
            Placed::Clusters(labels) => line.whole(labels[row]),
            Placed::Scores(scores) => scores[row * k..][..k].iter().for_each(|&score| line.number(score)),
        }
    }
}
