//! Expressions. The expected form of a valid one has a bracket around every operation.

use std::path::Path;

use mlt_approx::interval::{Ball, Interval};
use mlt_approx::{Error, Expression, Function};

use super::{Case, Dice, Target, damage};

pub const TARGET: Target = Target { name: "expression", cases: 1_000, generate, check };

const FUNCTIONS: &str = "abs exp sin cos tan sqrt cbrt exp2 expm1 ln log2 log10 log1p asin acos atan sinh cosh tanh \
    asinh acosh atanh erf sign floor";
const WORDS: &[u8] = b"( ) ^ ** * / x pi sin( exp( min( ^- ^x -( 1e308 5e-324 0.5 /0 2147483647 -2147483648 \xCF\x80";
const RANGES: [(f64, f64); 6] =
    [(0.0, 1.0), (-1.0, 0.5), (0.25, 0.25001), (1.0, 40.0), (-1e-300, 1e-9), (-800.0, 1e17)];

/// How tightly each kind of term binds.
const SUM: u8 = 0;
const PRODUCT: u8 = 1;
const SIGNED: u8 = 2;
const OPERAND: u8 = 3;

fn generate(dice: &mut Dice) -> Case {
    let (text, bracketed) = term(dice, 5, SUM);
    damage::mostly(dice, text, bracketed, WORDS)
}

/// Returns a term that binds at least as tightly as `wanted`, with the fewest brackets and with all of them.
fn term(dice: &mut Dice, depth: usize, wanted: u8) -> (String, String) {
    let same = |text: String| (OPERAND, text.clone(), text);
    let (binds, text, bracketed) = match dice.below(if depth == 0 { 3 } else { 12 }) {
        0 => same("x".into()),
        1 => same(dice.pick(&["x", "0", "1", "2", "3", "0.5", ".1", "pi", "E"]).into()),
        2 => same(dice.decimal().trim_start_matches('-').into()),
        3 => {
            let (a, full) = term(dice, depth - 1, SIGNED);
            (SIGNED, format!("-{a}"), format!("(-{full})"))
        }
        4 => {
            let (name, [a, b]) = (dice.pick(&["min", "max", "pow"]), [SUM; 2].map(|own| term(dice, depth - 1, own)));
            (OPERAND, format!("{name}({},{})", a.0, b.0), format!("{name}({},{})", a.1, b.1))
        }
        5..=7 => {
            let (name, (a, full)) = (dice.pick(&Vec::from_iter(FUNCTIONS.split(' '))), term(dice, depth - 1, SUM));
            (OPERAND, format!("{name}({a})"), format!("{name}({full})"))
        }
        _ => {
            let (symbol, binds, sides) = dice.pick(&[
                ("+", SUM, [SUM, PRODUCT]),
                (" - ", SUM, [SUM, PRODUCT]),
                ("*", PRODUCT, [PRODUCT, SIGNED]),
                ("/", PRODUCT, [PRODUCT, SIGNED]),
                ("^", SIGNED, [OPERAND, SIGNED]),
            ]);
            let [a, b] = sides.map(|own| term(dice, depth - 1, own));
            (binds, format!("{}{symbol}{}", a.0, b.0), format!("({}{symbol}{})", a.1, b.1))
        }
    };
    (if binds < wanted { format!("({text})") } else { text }, bracketed)
}

fn check(case: &Case, _: &Path) {
    let text = String::from_utf8_lossy(&case.input);
    let f: Expression = match (text.parse(), &case.expected) {
        (Ok(f), _) => f,
        (Err(Error::Syntax { at, .. }), None) => return assert!(at <= text.chars().count(), "the place is {at}"),
        (Err(error), _) => panic!("{error}"),
    };
    let twins = [&f.to_string()]
        .into_iter()
        .chain(&case.expected)
        .map(|text| text.parse().unwrap())
        .collect::<Vec<Expression>>();
    assert_eq!(twins[0].to_string(), f.to_string());

    for (low, high) in RANGES {
        let (range, mut series) = (Interval::new(low, high), [Interval::point(0.0); 4]);
        let (whole, is_smooth) = (f.enclose(range), f.taylor(range, &mut series));
        let (xs, mut values) = ([low, low + 0.3 * (high - low), high], [0.0; 3]);
        f.values(&xs, &mut values);
        for x in xs {
            let value = f.value(x);
            for twin in &twins {
                assert!(
                    twin.value(x) == value || (value.is_nan() && twin.value(x).is_nan()),
                    "`{twin}` differs at {x}"
                );
            }
            // Each of these holds the true value, which `value` may miss by any amount. So they must all meet.
            let all = [whole, f.enclose(Interval::point(x)), f.precise(Ball::point(x)).interval()];
            let all = all.into_iter().chain(is_smooth.then_some(series[0])).filter(|own| own.is_defined());
            let (lo, hi) = all.clone().fold((f64::MIN, f64::MAX), |(lo, hi), own| (lo.max(own.lo()), hi.min(own.hi())));
            assert!(lo <= hi, "at {x} in {range:?}, these do not meet: {:?}", Vec::from_iter(all));
            // An enclosure of one point also takes in every rounding of the evaluation, but for an overflow to NaN.
            let point = f.enclose(Interval::point(x));
            let slack = point.width() + 1e-12 * point.mag();
            let is_near = (point.lo() - slack..=point.hi() + slack).contains(&value);
            assert!(is_near || value.is_nan() || !point.is_bounded(), "at {x}, {value} is far from {point:?}");
        }
    }
}
