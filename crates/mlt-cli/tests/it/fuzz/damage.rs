//! Turning a valid input into one that is nearly valid.

use super::{Case, Dice};

/// Pieces that mean something to most parsers, cut at each space.
const COMMON: &[u8] = b"\0 \xFF \xC3 \xEF\xBB\xBF \xE2\x80\xA8 \xC2\xA0 e\xCC\x81 \r \n \r\n \n\n \t - + . , 0 1 e E \
    nan inf 1e999 1e-999 1e99999999999999999999 255 65536 67108864 2147483648 4294967296 9223372036854775807 \
    18446744073709551616";

/// Leaves a third of the cases valid, and damages the others. `words` are pieces of the format, cut at each space.
pub fn mostly(dice: &mut Dice, input: impl Into<Vec<u8>>, expected: String, words: &[u8]) -> Case {
    let mut input = input.into();
    if dice.below(3) == 0 {
        return Case { input, expected: Some(expected) };
    }
    let lists = [words, words, COMMON].map(|list| Vec::from_iter(list.split(|&byte| byte == b' ')));
    dice.some(8, |dice| {
        // Headers are at the start.
        let reach = dice.pick(&[input.len(), input.len(), input.len().min(24)]);
        let start = dice.below(reach + 1);
        let end = input.len().min(start + dice.pick(&[0, 1, 1, 2, 4, 16]));
        let list = &lists[dice.below(lists.len())];
        let new = match dice.below(10) {
            0 => Vec::new(),
            1 => return input.truncate(start),
            2 => vec![b' '],
            3 => input[start..end].iter().map(|byte| byte ^ (1 << dice.below(8))).collect(),
            4 => input[start..end].repeat(dice.pick(&[2, 3, 17, 65, 300, 5_000])),
            5 => input[dice.below(input.len() + 1)..].iter().take(dice.below(80)).copied().collect(),
            6 => dice.pick(list).repeat(dice.pick(&[2, 33, 250])),
            _ => dice.pick(list).to_vec(),
        };
        input.splice(start..end, new);
    });
    Case { input, expected: None }
}
