//! JSON Lines, with nested objects, escapes and keys that some lines lack.

use mlt_io::Format;

use super::{Case, Dice, Target, damage, reader};

pub const TARGET: Target =
    Target { name: "jsonl", cases: 600, generate, check: |case, path| reader::check(case, path, Format::JsonLines) };

const WORDS: &[u8] =
    br#"{ } [ ] " : , \ \" \u \ud83d \udc00 \u0000 {"a": "a":1, "a.b":2, {} [] [[ "" null true NaN -Infinity"#;

fn generate(dice: &mut Dice) -> Case {
    let (space, end) = (dice.pick(&["", " "]), dice.pick(&["\n", "\r\n", "\n\n"]));
    let depths = dice.some(6, |dice| dice.pick(&[0, 0, 0, 1, 3]));
    let row = |dice: &mut Dice, is_first: bool| {
        let (mut members, mut expected) = (Vec::new(), String::new());
        for (at, &depth) in depths.iter().enumerate() {
            if !is_first && dice.one_in(6) {
                expected += reader::MISSING;
                continue;
            }
            let (value, cell) = value(dice, is_first);
            members.push(format!("\"k{at}\":{space}{}{value}{}", "{\"in\":".repeat(depth), "}".repeat(depth)));
            expected += &cell;
        }
        if !is_first && dice.one_in(4) {
            members.reverse();
        }
        (format!("{{{space}{}{space}}}{end}", members.join(&format!(",{space}"))), expected)
    };
    let rows = [vec![row(dice, true)], dice.some(12, |dice| row(dice, false))].concat();
    let (input, cells) = reader::rows(rows, reader::length(dice));
    let names = depths.iter().enumerate().map(|(at, &depth)| reader::text(&format!("k{at}{}", ".in".repeat(depth))));
    damage::mostly(dice, input, format!("{}\n{cells}", String::from_iter(names)), WORDS)
}

/// Returns a value as it is written, and its cell.
fn value(dice: &mut Dice, is_present: bool) -> (String, String) {
    let (number, text) = (dice.decimal(), dice.text());
    match dice.below(6) {
        1 => (serde_json::to_string(&text).unwrap(), reader::text(&text)),
        2 => {
            let escaped = String::from_iter(text.encode_utf16().map(|unit| format!("\\u{unit:04x}")));
            (format!("\"{escaped}\""), reader::text(&text))
        }
        3 if !is_present => ("null".into(), reader::MISSING.into()),
        4 => (format!("[{number}]"), reader::number(number.parse().unwrap())),
        _ => (number.clone(), reader::number(number.parse().unwrap())),
    }
}
