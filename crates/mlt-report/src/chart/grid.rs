//! A heat map of counts, such as a confusion matrix.

use maud::html;

use crate::draw::{self, Drawing, FONT, LEADING, WIDTH, px};
use crate::text;

const MOST_LINES: usize = 20;
const LONGEST_LABEL: f64 = 90.0;

/// A table of counts, shaded by size. Of many rows or columns, the 20 with the largest totals are drawn.
#[derive(Clone, Debug, PartialEq)]
pub struct Grid {
    names: [String; 2],
    rows: Vec<String>,
    columns: Vec<String>,
    values: Vec<f64>,
}

impl Grid {
    /// Takes the values row by row. Cells whose value is missing or not finite stay blank.
    pub fn new(
        row_axis: impl Into<String>,
        column_axis: impl Into<String>,
        row_labels: impl IntoIterator<Item = impl Into<String>>,
        column_labels: impl IntoIterator<Item = impl Into<String>>,
        values: impl IntoIterator<Item = f64>,
    ) -> Self {
        Self {
            names: [text::name(row_axis), text::name(column_axis)],
            rows: row_labels.into_iter().map(text::name).collect(),
            columns: column_labels.into_iter().map(text::name).collect(),
            values: values.into_iter().collect(),
        }
    }

    fn value(&self, row: usize, column: usize) -> Option<f64> {
        self.values.get(row * self.columns.len() + column).copied().filter(|value| value.is_finite())
    }

    /// Returns the rows and columns to draw. If they have the same labels, the diagonal stays a diagonal.
    fn kept(&self) -> (Vec<usize>, Vec<usize>) {
        let largest = |lines: usize, across: usize, value: &dyn Fn(usize, usize) -> Option<f64>| {
            let totals: Vec<f64> = (0..lines).map(|a| (0..across).filter_map(|b| value(a, b)).sum()).collect();
            let mut order: Vec<usize> = (0..lines).collect();
            order.sort_by(|&a, &b| totals[b].total_cmp(&totals[a]));
            order.truncate(MOST_LINES);
            order.sort_unstable();
            order
        };
        let (height, width) = (self.rows.len(), self.columns.len());
        let rows = largest(height, width, &|row, column| self.value(row, column));
        if self.rows == self.columns {
            return (rows.clone(), rows);
        }
        (rows, largest(width, height, &|column, row| self.value(row, column)))
    }

    pub(crate) fn draw(&self) -> Drawing {
        let (rows, columns) = self.kept();
        let left = LEADING + 10.0 + draw::widest(rows.iter().map(|&row| &self.rows[row])).min(LONGEST_LABEL);
        let wide = ((WIDTH - 2.0 - left) / columns.len().max(1) as f64).min(110.0);
        let tall = wide.min(42.0);
        let heads = draw::widest(columns.iter().map(|&column| &self.columns[column]));
        let turned = heads > wide - 2.0 && wide < 70.0;
        let top = LEADING + 8.0 + if turned { heads.min(LONGEST_LABEL) } else { LEADING };
        let (across, down) = (wide * columns.len() as f64, tall * rows.len() as f64);
        let height = (top + down + 4.0).max(90.0);
        let cells: Vec<(usize, usize, f64)> = (0..rows.len())
            .flat_map(|i| (0..columns.len()).map(move |j| (i, j)))
            .filter_map(|(i, j)| Some((i, j, self.value(rows[i], columns[j])?)))
            .collect();
        let peak = cells.iter().map(|cell| cell.2.abs()).fold(f64::MIN_POSITIVE, f64::max);
        let middle = (top + down / 2.0).max(height / 2.0);
        let body = html! {
            (draw::upright(&self.names[0], (LEADING / 2.0, middle), 2.0 * (height - middle), "middle faint"))
            (draw::label(&self.names[1], (left + across / 2.0, LEADING / 2.0), across.max(80.0), "middle faint"))
            @for (i, &row) in rows.iter().enumerate() {
                (draw::label(&self.rows[row], (left - 5.0, top + (i as f64 + 0.5) * tall), LONGEST_LABEL, "end"))
            }
            @for (j, &column) in columns.iter().enumerate() {
                @let (name, x) = (&self.columns[column], left + (j as f64 + 0.5) * wide);
                @if turned {
                    (draw::upright(name, (x, top - 4.0), LONGEST_LABEL, "start"))
                } @else {
                    (draw::label(name, (x, top - 10.0), wide - 2.0, "middle"))
                }
            }
            @for (i, j, value) in cells {
                @let (x, y, count) = (left + j as f64 * wide, top + i as f64 * tall, text::rounded(value));
                @let size = FONT.min((wide - 2.0) / text::ems(&count));
                // The square root keeps rare mistakes visible beside a large diagonal.
                @let shade = 0.04 + 0.56 * (value.abs() / peak).sqrt();
                g {
                    title { (text::shorten(&self.rows[rows[i]], 30.0)) " → "
                        (text::shorten(&self.columns[columns[j]], 30.0)) ": " (count) }
                    rect.bar.c0 x=(px(x)) y=(px(y)) width=(px(wide - 1.0)) height=(px(tall - 1.0))
                        fill-opacity=(format!("{shade:.2}")) {}
                    text.middle.faint[value == 0.0] font-size=(px(size))
                        x=(px(x + wide / 2.0 - 0.5)) y=(px(y + tall / 2.0 + 0.32 * size)) { (count) }
                }
            }
        };
        let notes = [
            text::shown(rows.len(), self.rows.len(), "rows, those with the largest totals"),
            text::shown(columns.len(), self.columns.len(), "columns"),
        ];
        Drawing { body, height, notes: notes.into_iter().flatten().collect() }
    }
}
