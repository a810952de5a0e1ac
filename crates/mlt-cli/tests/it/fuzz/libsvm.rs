//! LIBSVM text, with queries, comments and indices in any order.

use std::collections::BTreeMap;

use mlt_io::Format;

use super::{Case, Dice, Target, damage, reader};

pub const TARGET: Target =
    Target { name: "libsvm", cases: 600, generate, check: |case, path| reader::check(case, path, Format::Libsvm) };

const WORDS: &[u8] = b": :: # qid: qid:1 0:1 1:1 12:30 ? 1,3 +1 67108865:1 4000000000:1";

fn generate(dice: &mut Dice) -> Case {
    let (gap, end, has_queries) = (dice.pick(&[" ", "\t", "  "]), dice.pick(&["\n", "\r\n"]), dice.one_in(4));
    let row = |dice: &mut Dice, is_first: bool| {
        let label = if dice.one_in(2) { dice.decimal() } else { dice.pick(&["0", "+1", "-1"]).into() };
        let index = |dice: &mut Dice| {
            let width = dice.pick(&[9, 100, 100_000, mlt_io::limits::SPARSE_COLUMNS]);
            dice.below(width)
        };
        let mut pairs = BTreeMap::from_iter(dice.some(8, |dice| (index(dice), dice.decimal())));
        if is_first {
            // No time of day looks like this.
            pairs.insert(99, "0.5".into());
        } else if dice.one_in(10) {
            pairs.clear();
        }
        let values = pairs.iter().map(|(at, value)| (at, value.parse().unwrap())).filter(|pair| pair.1 != 0.0);
        let expected = reader::number(label.parse().unwrap())
            + &String::from_iter(values.map(|(at, value)| format!("{at}:{}", reader::number(value))));
        let mut words = Vec::from_iter(pairs.iter().map(|(at, value)| format!("{gap}{}:{value}", at + 1)));
        if dice.one_in(5) {
            words.reverse();
        }
        let query = if has_queries { format!("{gap}qid:{}", dice.below(9)) } else { String::new() };
        (format!("{label}{query}{}{}{end}", words.concat(), dice.pick(&["", "", " ", " # 1:2, a"])), expected)
    };
    let rows = [vec![row(dice, true)], dice.some(12, |dice| row(dice, false))].concat();
    let (input, cells) = reader::rows(rows, reader::length(dice));
    damage::mostly(dice, input, format!("\n{cells}"), WORDS)
}
