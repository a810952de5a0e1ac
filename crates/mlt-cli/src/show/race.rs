//! The leaderboard of `auto`.

use mlt_learn::certify::words::{near, percent, whole};
use mlt_learn::{Kind, Standing};

use super::Page;

pub fn leaderboard(page: &mut Page, leaderboard: &[Standing]) {
    let Some(first) = leaderboard.first() else { return };
    let figures: &[&str] = if first.error.is_some() { &["error", "Brier score"] } else { &["RMSE"] };
    let mut rows = vec![[&["model", "rows"], figures, &["share"]].concat().into_iter().map(String::from).collect()];
    for own in leaderboard {
        let figures = [own.error.map(percent), own.brier.or(own.rmse).map(|loss| near(loss, 4))];
        let share = if own.weight > 0.0 && own.kind != Kind::Auto { percent(own.weight) } else { String::new() };
        rows.push(
            [own.name.clone(), whole(own.rows)]
                .into_iter()
                .chain(figures.into_iter().flatten())
                .chain([share])
                .collect(),
        );
    }
    page.entry("Leaderboard", ["By validation within the training rows; those with fewer rows were dropped early."]);
    page.table("", &rows).gap();
}
