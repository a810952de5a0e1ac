//! One HTML file: a claim, its assumptions, the evidence, and the command that made it.
//!
//! Invariant: the opening and the ending have capped lengths, and the blocks between them share what is left of
//! [`MOST_BYTES`].

use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::figure::CHART_STYLE;
use crate::table::Table;
use crate::{Figure, text};

const PAGE_STYLE: &str = include_str!("style/page.css");
/// Forbids scripts and every request.
const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'";
const MOST_BYTES: usize = 1_950_000;
const MOST_ASSUMPTIONS: usize = 50;
/// Room for the tags around a block.
const WRAPPING: usize = 40;
/// The longest word that is kept on one line; it fits a phone's.
const UNBROKEN: usize = 24;

/// Keeps a browser from breaking a number or a flag at its hyphen. The text that is copied stays the same.
fn prose(words: &str) -> Markup {
    let is_fragile = |word: &str| {
        let is_flag_or_number = word.starts_with('-') || word.contains(|c: char| c.is_ascii_digit());
        word.contains('-') && is_flag_or_number && word.len() <= UNBROKEN
    };
    html! {
        @for (at, word) in words.split(' ').enumerate() {
            @if at > 0 { " " }
            @if is_fragile(word) { span.word { (word) } } @else { (word) }
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
enum Block {
    Heading(String),
    Paragraph(String),
    Entry(String, Vec<String>),
    Code(String),
    Table(Table),
    Figure(Box<Figure>),
}

impl Block {
    fn markup(&self) -> Markup {
        match self {
            Self::Heading(words) => html! { h2 { (words) } },
            Self::Paragraph(words) => html! { p { (prose(words)) } },
            Self::Entry(label, lines) => html! { dl { dt { (label) } @for line in lines { dd { (prose(line)) } } } },
            Self::Code(code) => html! { pre { code { (code) } } },
            Self::Table(table) => table.markup(),
            Self::Figure(figure) => figure.markup(),
        }
    }
}

/// A self-contained page. Its parts appear in the order given, and neighbouring figures stand side by side.
#[derive(Clone, Debug, PartialEq)]
pub struct Page {
    title: String,
    claim: String,
    assumptions: Vec<String>,
    blocks: Vec<Block>,
    command: String,
}

impl Page {
    /// Starts a page that opens with a claim in one plain sentence.
    pub fn new(title: impl Into<String>, claim: impl Into<String>) -> Self {
        let (title, claim) = (text::name(title), text::clean(claim, text::PROSE));
        Self { title, claim, assumptions: Vec::new(), blocks: Vec::new(), command: String::new() }
    }

    /// Adds to the assumptions listed under the claim.
    #[must_use]
    pub fn assumptions(mut self, assumptions: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.assumptions.extend(assumptions.into_iter().map(|assumption| text::clean(assumption, 2000)));
        self
    }

    /// Starts a section.
    #[must_use]
    pub fn heading(self, heading: impl Into<String>) -> Self {
        self.with(Block::Heading(text::name(heading)))
    }

    /// Adds a paragraph of plain text.
    #[must_use]
    pub fn paragraph(self, words: impl Into<String>) -> Self {
        self.with(Block::Paragraph(text::clean(words, text::PROSE)))
    }

    /// Adds lines of plain text under a short label. An empty label continues the entry before.
    #[must_use]
    pub fn entry(self, label: impl Into<String>, lines: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let lines = lines.into_iter().map(|line| text::clean(line, text::PROSE)).collect();
        self.with(Block::Entry(text::name(label), lines))
    }

    /// Adds a table, of which the first 200 rows and 24 columns are shown. An empty header is left out.
    #[must_use]
    pub fn table(self, header: Vec<String>, rows: Vec<Vec<String>>) -> Self {
        self.with(Block::Table(Table::new(header, rows)))
    }

    /// Adds text in a fixed-width font, keeping its line breaks.
    #[must_use]
    pub fn code(self, code: impl Into<String>) -> Self {
        self.with(Block::Code(text::clean(code, text::PROSE)))
    }

    /// Adds a figure.
    #[must_use]
    pub fn figure(self, figure: Figure) -> Self {
        self.with(Block::Figure(Box::new(figure)))
    }

    /// Sets the command that reproduces the page, which ends it.
    #[must_use]
    pub fn command(self, command: impl Into<String>) -> Self {
        Self { command: text::clean(command, text::PROSE), ..self }
    }

    fn with(mut self, block: Block) -> Self {
        self.blocks.push(block);
        self
    }

    /// Returns the HTML file, which is under 2 MB. Parts that would not fit are left out, and the page says so.
    pub fn html(&self) -> String {
        let mut room = MOST_BYTES.saturating_sub(self.around(&html! {}).len());
        let mut kept = Vec::new();
        for block in &self.blocks {
            let markup = block.markup();
            if let Some(left) = room.checked_sub(markup.0.len() + WRAPPING) {
                room = left;
                kept.push((matches!(block, Block::Figure(_)), markup));
            }
        }
        self.around(&html! {
            @for run in kept.chunk_by(|a, b| a.0 && b.0) {
                @if run[0].0 { div.figures { @for (_, figure) in run { (figure) } } } @else { (run[0].1) }
                "\n"
            }
            @if let Some(note) = text::shown(kept.len(), self.blocks.len(), "parts, to keep this page small") {
                p.note { (note) }
            }
        })
    }

    fn around(&self, blocks: &Markup) -> String {
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta http-equiv="Content-Security-Policy" content=(POLICY);
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { (self.title) }
                    style { (PreEscaped(CHART_STYLE)) (PreEscaped(PAGE_STYLE)) }
                }
                body {
                    header {
                        h1 { (self.title) }
                        p.claim { (prose(&self.claim)) }
                        @if !self.assumptions.is_empty() {
                            h2.assumptions { "Assumptions" }
                            ul { @for one in self.assumptions.iter().take(MOST_ASSUMPTIONS) { li { (one) } } }
                        }
                        @if let Some(note) = text::shown(MOST_ASSUMPTIONS, self.assumptions.len(), "assumptions") {
                            p.note { (note) }
                        }
                    }
                    main { (blocks) }
                    @if !self.command.is_empty() {
                        footer { h2 { "To reproduce this page" } pre { code { (prose(&self.command)) } } }
                    }
                }
            }
        };
        page.into_string() + "\n"
    }
}
