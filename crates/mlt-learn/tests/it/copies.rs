//! Copies are found however they are disguised, and honest rows are left alone.

use mlt_core::table::Table;
use mlt_core::{Features, Rng, Seed};
use mlt_learn::{Context, Examples, Kind, Model, Prune, Recipe};

use crate::support::{DELTA, predicting, saved, share_of_failures, table};

/// A tree that remembers every row.
fn memoriser() -> Recipe {
    Recipe { model: Kind::Tree, prune: Some(Prune::Off), ..predicting("y") }
}

fn allows_for_copies(model: &Model) -> bool {
    model.certificate().unwrap().parts.len() == 2
}

fn measures(rng: &mut Rng) -> String {
    format!("{},{},{}", rng.normal(), rng.normal(), rng.normal())
}

fn codes(rng: &mut Rng) -> String {
    format!("{},city{},{}", 18 + rng.below(62), rng.below(8), rng.below(5))
}

/// Marks of loading, given a row's copy: epoch minutes, a spreadsheet's date, a day, a batch, and two at once.
const MARKS: [fn(&mut Rng, usize) -> String; 5] = [
    |rng, _| format!("{},0", 1_700_000_000 + 60 * rng.below(5_000)),
    |rng, _| format!("{},0", 45_000.0 + 365.0 * rng.uniform()),
    |rng, _| format!("2024-03-{:02},0", 1 + rng.below(28)),
    |_, copy| format!("{copy},0"),
    |rng, _| format!("B{},{}", rng.below(100), rng.uniform()),
];

#[test]
fn marks_of_loading_do_not_let_copied_noise_be_certified() {
    // The labels are coin flips, so every model errs on half of new rows.
    let failures = |trials, independent_rows| {
        share_of_failures(trials, |seed| {
            let (mut rng, case) = (Seed::from(seed).rng(), seed as usize);
            let (mark, features, mut rows) = (MARKS[case % MARKS.len()], [measures, codes][case % 2], Vec::new());
            for _ in 0..150 {
                let record = format!("{},{}", features(&mut rng), rng.below(2));
                rows.extend((0..4).map(|copy| format!("{},{record}", mark(&mut rng, copy))));
            }
            let examples = Examples::new(table("m,n,a,b,c,y", rows));
            saved(&Recipe { independent_rows, ..memoriser() }, examples, seed).certificate().unwrap().upper < 0.5
        })
    };
    let (allowed_for, ignored) = (failures(300, false), failures(40, true));
    assert!(allowed_for.0 <= DELTA && ignored.0 > 0.5, "false: {allowed_for:?}, and {ignored:?} if copies are ignored");
}

#[test]
fn a_test_table_that_is_the_training_table_with_new_marks_is_seen_through_and_the_column_is_named() {
    let side = |seed: u64| {
        let (mut records, mut marks) = (Seed::from(1).rng(), Seed::from(seed).rng());
        let row = |_| format!("{},{},{}", measures(&mut records), marks.uniform(), records.below(2));
        Examples::new(table("a,b,c,loaded,y", (0..200).map(row)))
    };
    let (model, report) = memoriser().fit(side(2).tested_on(side(3)), &Context::default()).unwrap().certify().unwrap();
    assert_eq!(model.certificate().unwrap().upper, 1.0);
    assert!(report.notices.iter().any(|notice| notice.contains("but for `loaded`: 200 rows")), "{report:?}");
}

#[test]
fn copies_that_were_saved_with_fewer_digits_are_found() {
    let mut rng = Seed::from(4).rng();
    let x = Vec::from_iter((0..400).map(|_| rng.normal()));
    let y = Vec::from_iter((0..200).map(|_| rng.below(2) as f64));
    let side = |spell: fn(f64) -> String| {
        let rows = x.chunks(2).zip(&y).map(|(x, y)| format!("{},{},{y}", spell(x[0]), spell(x[1])));
        Examples::new(table("a,b,y", rows))
    };
    for spell in [|x: f64| format!("{x:.14e}"), |x: f64| (x as f32).to_string()] {
        let model = saved(&memoriser(), side(|x| x.to_string()).tested_on(side(spell)), 0);
        assert_eq!(model.certificate().unwrap().upper, 1.0);
    }

    let single = Features::dense(Vec::from_iter(x.iter().map(|&x| x as f32)), 200, 2).unwrap();
    let labels = Table::array(Features::dense(&y, 200, 1).unwrap());
    let test = Examples::labelled(Table::array(single), labels).unwrap();
    let examples = Examples::from_slices(&x, 2, &y).unwrap().tested_on(test);
    assert_eq!(saved(&Recipe { target: None, ..memoriser() }, examples, 0).certificate().unwrap().upper, 1.0);
}

#[test]
fn copies_are_found_however_their_times_are_spelt() {
    let side = |spell: fn(usize, usize) -> String| {
        let mut rng = Seed::from(5).rng();
        let mut time = || spell(rng.below(24), 15 * rng.below(4));
        let rows = (0..200).map(|row| format!("{},{},{},{},{}", time(), time(), time(), time(), row % 2));
        Examples::new(table("a,b,c,d,y", rows))
    };
    let test = side(|hour, minute| format!("{hour:02}:{minute:02}:00"));
    let model = saved(&memoriser(), side(|hour, minute| format!("{hour}:{minute:02}")).tested_on(test), 0);
    assert_eq!(model.certificate().unwrap().upper, 1.0);
}

/// Tells whether coin flips are certified as such, when each is loaded `copies` times with its `record` and a new mark.
fn is_seen_through(
    record: fn(&mut Rng) -> String,
    (header, mark): (&str, fn(&mut Rng) -> String),
    copies: usize,
) -> bool {
    let (mut rng, mut rows) = (Seed::from(6).rng(), Vec::new());
    for _ in 0..200 {
        let record = format!("{},{}", record(&mut rng), rng.below(2));
        rows.extend((0..copies).map(|_| format!("{record},{}", mark(&mut rng))));
    }
    let model = saved(&memoriser(), Examples::new(table(header, rows)), 0);
    model.certificate().unwrap().upper >= 0.5
}

#[test]
fn copies_are_found_by_one_sequence_or_text_and_behind_many_marks() {
    let dna = |rng: &mut Rng| (0..30).map(|_| ["A", "C", "G", "T"][rng.below(4)]).collect();
    assert!(is_seen_through(dna, ("dna,y,batch", |rng| rng.below(20).to_string()), 4));
    let text = |rng: &mut Rng| (0..10).map(|_| format!("w{}x ", rng.below(500))).collect();
    assert!(is_seen_through(text, ("text,y,a,b,c", codes), 4));
    let calendar = |rng: &mut Rng| {
        let (year, month, day) = (2024 + rng.below(2), 1 + rng.below(12), 1 + rng.below(28));
        format!("{year},{month},{day},{year}-{month:02}-{day:02} 10:{:02}", rng.below(60))
    };
    assert!(is_seen_through(
        |rng| format!("{},{}", measures(rng), measures(rng)),
        ("a,b,c,d,e,f,y,ye,mo,da,at", calendar),
        4
    ));
    assert!(is_seen_through(measures, ("a,b,c,y,at", |rng| (1_700_000_000 + rng.below(1 << 24)).to_string()), 40));
}

#[test]
fn many_readings_of_each_subject_are_not_copies() {
    let mut rng = Seed::from(7).rng();
    let subjects = Vec::from_iter((0..30).map(|_| format!("{},{}", measures(&mut rng), rng.below(2))));
    let rows = (0..1500).map(|_| format!("{},{}", subjects[rng.below(30)], rng.normal()));
    assert!(!allows_for_copies(&saved(&memoriser(), Examples::new(table("a,b,c,y,reading", rows)), 0)));
}

#[test]
fn honest_rows_are_not_taken_for_copies() {
    let sources: [fn(&mut Rng) -> String; 6] = [
        // A target that is looked up by one code, or by the parity of three.
        |rng| [rng.below(40)].map(|code| format!("c{code},{},0,{}", rng.below(4), code * 7 % 11 % 2)).concat(),
        |rng| {
            [rng.below(8)]
                .map(|bits| format!("{},{},{},{}", bits & 1, bits & 2, bits & 4, bits.count_ones() % 2))
                .concat()
        },
        // A threshold on a coarse reading, and a smooth function of one.
        |rng| [(30.0 * rng.normal()).round() / 10.0].map(|x| format!("{x},0,0,{}", u8::from(x > 2.0))).concat(),
        |rng| [rng.below(100) as f64 / 20.0].map(|x| format!("{x},0,0,{}", x.sin())).concat(),
        // Columns that follow from each other, under a noisy target.
        |rng| [rng.below(200)].map(|item| format!("{item},{},k{item},{}", item as f64 / 7.0, rng.below(2))).concat(),
        |rng| format!("{},{}", codes(rng), u8::from(rng.below(50) == 0)),
    ];
    for (case, source) in sources.into_iter().enumerate() {
        let mut rng = Seed::from(case as u64).rng();
        let row =
            |at: usize| format!("2024-01-{:02} {}:{:02},{}", 1 + at / 120, at / 5 % 24, at % 5 * 11, source(&mut rng));
        assert!(
            !allows_for_copies(&saved(&memoriser(), Examples::new(table("when,a,b,c,y", (0..2000).map(row))), 0)),
            "{case}"
        );
    }
}

#[test]
fn close_numbers_are_not_rounded_into_copies() {
    let mut rng = Seed::from(5).rng();
    for (offset, columns) in [(0.0, 1), (1e9, 2)] {
        let mut cell = |column| if column < columns { offset + rng.uniform() } else { 0.0 };
        let rows = (0..30_000).map(|at| format!("{},{},{}", cell(0), cell(1), at % 2));
        let stump = Recipe { leaves: Some(2), ..memoriser() };
        assert!(!allows_for_copies(&saved(&stump, Examples::new(table("a,b,y", rows)), 0)), "{offset}");
    }
}

#[test]
fn copies_are_found_behind_any_column_that_differs_in_every_row() {
    let mut rng = Seed::from(3).rng();
    let distinct: Vec<String> =
        (0..100).map(|_| format!("{},{},{},{}", rng.normal(), rng.normal(), rng.normal(), rng.below(2))).collect();
    let ids: [&dyn Fn(usize) -> String; 3] =
        [&|at| (5000 + at * 7919 % 10_007).to_string(), &|at| (at as f64 / 3.0).to_string(), &|at| {
            format!("exported as number {at}")
        }];
    for (id, copies) in ids.iter().flat_map(|id| [(id, 1), (id, 3)]) {
        let rows = distinct.iter().cycle().take(100 * copies).enumerate().map(|(at, row)| format!("{},{row}", id(at)));
        let model = saved(&predicting("y"), Examples::new(table("obs,a,b,c,y", rows)), 0);
        assert_eq!(model.certificate().unwrap().parts.len(), if copies > 1 { 2 } else { 0 }, "{}", id(1));
    }
}
