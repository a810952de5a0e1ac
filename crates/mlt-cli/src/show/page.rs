//! The layout of text output: labelled entries and aligned tables, the same on every terminal.

use std::fmt::Display;

use crate::terminal::printable;

const WIDTH: usize = 100;
const LABEL: usize = 13;
/// The characters kept at each end of a long cell.
const CELL_END: usize = 100;

#[derive(Debug, Default)]
pub struct Page {
    blocks: Vec<Block>,
}

/// A part of a page, before it is laid out.
#[derive(Debug)]
pub enum Block {
    /// A label, with at least one paragraph.
    Entry(String, Vec<String>),
    /// A label, with at least one row.
    Table(String, Vec<Vec<String>>),
    Gap,
}

impl Page {
    /// Adds a label with its paragraphs, or nothing if there is no paragraph.
    pub fn entry(&mut self, label: &str, paragraphs: impl IntoIterator<Item = impl Display>) -> &mut Self {
        let paragraphs: Vec<String> = paragraphs.into_iter().map(|own| printable(&own.to_string())).collect();
        self.blocks.extend((!paragraphs.is_empty()).then(|| Block::Entry(label.into(), paragraphs)));
        self
    }

    /// Adds a label with a table, whose first column is aligned left and the others right.
    pub fn table(&mut self, label: &str, rows: &[Vec<String>]) -> &mut Self {
        let rows: Vec<Vec<String>> = rows.iter().map(|row| row.iter().map(|cell| printable(cell)).collect()).collect();
        self.blocks.extend((!rows.is_empty()).then(|| Block::Table(label.into(), rows)));
        self
    }

    /// Starts a new section.
    pub fn gap(&mut self) -> &mut Self {
        self.blocks.push(Block::Gap);
        self
    }

    pub fn into_blocks(self) -> Vec<Block> {
        self.blocks
    }

    pub fn finish(self) -> String {
        let mut text = String::new();
        for block in self.blocks {
            let (mut label, lines) = match block {
                Block::Entry(label, paragraphs) => (label, wrap(&paragraphs)),
                Block::Table(label, rows) => (label, align(&rows)),
                Block::Gap => (String::new(), vec![String::new()]),
            };
            for line in lines {
                text += format!("{:<LABEL$}{line}", std::mem::take(&mut label)).trim_end();
                text.push('\n');
            }
        }
        format!("{}\n", text.trim_end())
    }
}

fn wrap(paragraphs: &[String]) -> Vec<String> {
    let layout =
        textwrap::Options::new(WIDTH - LABEL).break_words(false).word_splitter(textwrap::WordSplitter::NoHyphenation);
    paragraphs.iter().flat_map(|text| textwrap::wrap(text, &layout)).map(String::from).collect()
}

/// Leaves out the middle of a long cell, which would widen every row, and beyond what a format can pad.
fn shorten(cell: &str) -> String {
    let letters: Vec<char> = cell.chars().collect();
    match letters.len() > 2 * CELL_END + 1 {
        true => letters[..CELL_END].iter().chain(&['…']).chain(&letters[letters.len() - CELL_END..]).collect(),
        false => cell.into(),
    }
}

fn align(rows: &[Vec<String>]) -> Vec<String> {
    let rows: Vec<Vec<String>> = rows.iter().map(|row| row.iter().map(|cell| shorten(cell)).collect()).collect();
    let width = |column: usize| rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.chars().count()).max();
    let widths: Vec<usize> = (0..).map_while(width).collect();
    let cell = |(column, cell): (usize, &String)| match column {
        0 => format!("{cell:<0$}", widths[0]),
        _ => format!("  {cell:>0$}", widths[column]),
    };
    rows.iter().map(|row| row.iter().enumerate().map(cell).collect()).collect()
}
