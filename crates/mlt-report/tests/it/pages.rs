use mlt_report::{Axis, Figure, Page, Plot};

use crate::charts::every_kind;

fn filled_with(text: &str, times: usize) -> Page {
    let mut page = Page::new(text, text).assumptions(vec![text; times]).command(text);
    let figures = every_kind(text, &[1.0, 2.0], |axis| axis).into_iter().map(|c| Figure::new(text, c).caption(text));
    for figure in figures.cycle().take(times) {
        let row = || vec![text.to_owned(); 3];
        page =
            page.heading(text).paragraph(text).entry(text, [text]).code(text).table(row(), vec![row()]).figure(figure);
    }
    page
}

#[test]
fn text_never_becomes_markup() {
    let html = filled_with("\"><blink>", 5).html();
    assert!(!html.contains("<blink") && html.contains("&quot;&gt;&lt;blink&gt;"));
}

#[test]
fn a_page_stays_under_two_megabytes_and_keeps_its_ending() {
    let html = filled_with(&"\"".repeat(30_000), 60).command("mlt fit").html();
    assert!(html.len() < 2_000_000, "{} bytes", html.len());
    assert!(html.contains("parts, to keep this page small") && html.contains("mlt fit</code></pre></footer>"));
}

#[test]
fn large_data_are_thinned_rather_than_dropped() {
    let scattered = || (0..100_000).map(|k| (f64::from(k).sin(), f64::from(k).sqrt().cos()));
    let plot = Plot::new(Axis::new("x"), Axis::new("y")).dots("dots", scattered()).line("line", scattered());
    let page = Page::new("Title", "Claim").table(vec![], vec![vec!["cell".into()]; 5000]);
    let html = page.figure(Figure::new("Cloud", plot)).html();
    assert!(html.len() < 300_000, "{} bytes", html.len());
    assert!(html.contains("sample of the 100,000 points") && html.contains("Showing 200 of 5000 rows"));
}

#[test]
fn numbers_and_flags_stay_on_one_line_unless_they_are_long() {
    let long = "-x".repeat(20);
    let html = Page::new("Title", "At most 3.5e-11 here").command(format!("mlt  --pred {long}")).html();
    assert!(html.contains(r#"At most <span class="word">3.5e-11</span> here"#));
    assert!(html.contains(&format!(r#"mlt  <span class="word">--pred</span> {long}<"#)));
}
