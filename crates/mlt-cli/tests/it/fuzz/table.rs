//! Delimited tables, in every layout that is recognised.

use mlt_io::Format;

use super::{Case, Dice, Target, damage, reader};

pub const TARGET: Target =
    Target { name: "table", cases: 600, generate, check: |case, path| reader::check(case, path, Format::Table) };

const WORDS: &[u8] = b"\" \"\" \",\" , ; | \t ' # sep=; sep= NA None - ? $ % ( ) 1,234 1.234,5 1'234 12- Total true \
    2020-02-30 2020-01-02T03:04:05+01:00 31/01/2024 01/02/03 9999-12-31 Jan 12:30 PM \xFF\xFE \xFE\xFF \xE2\x82\xAC";

fn generate(dice: &mut Dice) -> Case {
    let (delimiter, end) = (dice.pick(&[",", ";", "\t", "|"]), dice.pick(&["\n", "\r\n", "\r"]));
    let mark = if delimiter != "," && dice.one_in(3) { "," } else { "." };
    let (padding, tail) = (dice.pick(&["", "", "", " "]), delimiter.repeat(dice.pick(&[0, 0, 0, 2])));
    let line = |cells: Vec<String>| cells.join(&format!("{padding}{delimiter}{padding}")) + &tail + end;
    // Numbers in the first column show that the words above them are a header.
    let are_texts = [vec![false], dice.some(6, |dice| dice.one_in(3))].concat();
    let names = Vec::from_iter((0..are_texts.len()).map(|at| format!("name{}", char::from(b'a' + at as u8))));

    let row = |dice: &mut Dice, is_full: bool| {
        let cell = |(at, &is_text): (usize, &bool)| match is_text {
            _ if at > 0 && !is_full && dice.one_in(8) => {
                (dice.pick(&["", "NA", "?", "null", "#N/A"]).to_owned(), reader::MISSING.to_owned())
            }
            true => {
                let text = dice.text();
                let is_plain = !text.contains([',', ';', '|', '\t', '"', '\n']) && dice.one_in(2);
                (
                    if is_plain { text.clone() } else { format!("\"{}\"", text.replace('"', "\"\"")) },
                    reader::text(&text),
                )
            }
            false => {
                let (number, quote) = (dice.decimal(), dice.pick(&["", "", "", "\""]));
                (format!("{quote}{}{quote}", number.replace('.', mark)), reader::number(number.parse().unwrap()))
            }
        };
        let (cells, expected) = are_texts.iter().enumerate().map(cell).unzip();
        (line(cells) + if dice.one_in(12) { end } else { "" }, expected)
    };
    let rows = [vec![row(dice, true), row(dice, true)], dice.some(20, |dice| row(dice, false))].concat();
    // Only a file of one batch is seen to leave its last columns empty.
    let (rows, cells) = reader::rows(rows, if tail.is_empty() { reader::length(dice) } else { 0 });

    let above = match dice.below(6) {
        3 => format!("sep={delimiter}{end}"),
        4 => format!("Sales{end}{end}"),
        5 => format!("# made by a program{end}"),
        _ => String::new(),
    };
    let expected = format!("{}\n{cells}", String::from_iter(names.iter().map(|name| reader::text(name))));
    let text = above + &line(names) + &rows;
    let input = match dice.below(10) {
        7 => format!("\u{FEFF}{text}").into_bytes(),
        8 => format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        9 => text.trim_end_matches(['\r', '\n']).into(),
        _ => text.into_bytes(),
    };
    damage::mostly(dice, input, expected, WORDS)
}
