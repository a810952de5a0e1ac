//! Numbers, missing values, dates and texts.

use crate::{check, read, with};

#[test]
fn missing_values_are_told_from_words() {
    check(
        &with(|_| {}),
        &[
            ("a,b\n,NA\nN/A,1\n?,null\n", "a b / _ _ / _ 1 / _ _"),
            ("a,b\nNone,None\n1,Oak\n-,-\n", "a b / _ <None> / 1 <Oak> / _ <->"),
            ("a,b\nNaN,Nan\n-inf,Ida\n1e999,Na\n", "a b / NaN <Nan> / -inf <Ida> / inf <Na>"),
            ("a,b\n1,1\n12kg,2\n", "a b / 1 1 / <12kg> 2"),
        ],
    );
    check(
        &with(|o| o.missing = vec!["-999".into(), "void".into(), "nan".into()]),
        &[("a,b\n1.0000000000000,void\n-999.00,nan\n-999,-9990\n2,2\n", "a b / 1 _ / _ _ / _ -9990 / 2 2")],
    );
}

#[test]
fn separators_in_numbers_are_settled_or_refused() {
    let doubtful = "a,b\n1,7\n2,\"1,234\"\n";
    check(
        &with(|_| {}),
        &[
            (doubtful, "line 3, column `b`: the separator in `1,234` may mark decimals or thousands…"),
            ("a,b\n1.5,7\n2,\"1,234\"\n", "a b / 1.5 7 / 2 1234"),
            ("a,b\n1,\"1,234,567\"\n2,\"-1,234\"\n", "a b / 1 1234567 / 2 -1234"),
            ("a;b\n0,5;1.234\n1,234;1.234,5\n", "a b / 0.5 1234 / 1.234 1234.5"),
            ("a;b\n1;1 234,5\n2;1'000\n", "a b / 1 1234.5 / 2 1000"),
            ("a,b\n1.5,\"1,234\"\n2,12kg\n", "a b / 1.5 1234 / 2 <12kg>"),
            ("a,b\n1.5,\"1,2\"\n2.5,\"1,2,3\"\n", "a b / 1.5 <1,2> / 2.5 <1,2,3>"),
            ("a,b,c\n\"$1,234.50\",5%,(1)\n($2),-7 %,(2)\n", "a b c / 1234.5 0.05 <(1)> / -2 -0.07 <(2)>"),
            ("a,b,c\n1,0.5,$1\n(2),7%,€2\n3-,0.1,$3\n", "a b c / 1 0.5 1 / -2 0.07 <€2> / -3 0.1 3"),
        ],
    );
    check(&with(|o| o.decimal = Some('.')), &[(doubtful, "a b / 1 7 / 2 1234")]);
    check(&with(|o| o.decimal = Some(',')), &[(doubtful, "a b / 1 7 / 2 1.234")]);
}

#[test]
fn among_semicolons_a_point_before_three_digits_needs_another_number() {
    let doubtful = "a;b\n950;1\n1.200;0\n";
    check(
        &with(|_| {}),
        &[
            (doubtful, "line 3, column `a`: the separator in `1.200` may mark decimals or thousands…"),
            ("a;b\n1.200;0.125\n", "a b / 1.2 0.125"),
            ("a;b\n1.200;12,5%\n", "a b / 1200 0.125"),
            ("a;b\n1.200;1\n1.200.000;2\n", "a b / 1200 1 / 1200000 2"),
            ("a,b\n1.200,1.250%\n4.500,2.500%\n", "a b / 1.2 0.0125 / 4.5 0.025"),
        ],
    );
    check(&with(|o| o.decimal = Some(',')), &[(doubtful, "a b / 950 1 / 1200 0")]);
    check(&with(|o| o.unused = vec!["a".into()]), &[(doubtful, "a b / 950 1 / 1.2 0")]);
}

#[test]
fn a_percentage_is_a_share_and_a_bare_number_beside_it_must_look_like_one() {
    check(
        &with(|_| {}),
        &[
            ("p\n7%\n0.12\n150%\n1.2\n", "p / 0.07 / 0.12 / 1.5 / 1.2"),
            ("p\n7%\n12\n", "line 3, column `p`: 12 has no `%`…"),
            ("p\n0.5\n0.7%\n", "line 2, column `p`: 0.5 has no `%`…"),
        ],
    );
    check(&with(|o| o.missing = vec!["-999".into()]), &[("p\n7%\n-999%\n-999\n", "p / 0.07 / _ / _")]);
}

#[test]
fn a_footer_is_skipped_but_no_row_that_has_only_its_first_cell() {
    let table = "a b / <x> 1 / <y> 2";
    check(
        &with(|_| {}),
        &[
            ("a,b\nx,1\ny,2\nSource: the shop,\n", table),
            ("a,b\r\nx,1\r\ny,2\r\n\r\nFigures are not final\r\n\r\nAsk Ann", table),
            ("a,b\nx,1\ny,2\nTotal,3\n,\n\"Notes: one,\ntwo\",\n", table),
            ("a,b\nx,1\ny,2\nSource: Ann, Bo, Cy\n", table),
            ("a,b\nx,1\nAnn van Dam,\n", "a b / <x> 1 / <Ann van Dam> _"),
            ("a,b\nsee you soon,1\nNote: call me,\n", "a b / <see you soon> 1 / <Note: call me> _"),
            ("a,b\nx,1\nNote: this,\ny,2\n", "a b / <x> 1 / <Note: this> _ / <y> 2"),
            ("a,b\nx,1\ny,2\nz", "line 4: 1 field, expected 2"),
        ],
    );
    // The footer starts before, at and after the end of the first chunk.
    for rows in 65_533..65_539 {
        let content = format!("a,b\n{}\nSource: the shop\nand others\n", "7,1\n".repeat(rows));
        let input = read(content, &with(|_| {})).unwrap();
        assert_eq!(input.table.n_rows(), rows);
        assert_eq!(input.notices, ["skipped 2 lines below the table, from `Source: the shop`"]);
    }
}

#[test]
fn a_row_of_sums_without_a_label_is_skipped_only_if_it_is_proved() {
    let rows = |count: usize, last: &str, options| {
        let lines: String = (1..=count).map(|row| format!("{row},{}\n", 10 + row % 3)).collect();
        read(format!("a,b\n{lines}{last}\n"), options).unwrap().table.n_rows()
    };
    let (likely, keep) = (with(|_| {}), with(|o| o.total_row = mlt_io::TotalRow::Keep));
    let proved = with(|o| o.total_row = mlt_io::TotalRow::Proved { needed: None });
    let lasts = [",330", "465,330", ",331", "466,331", "31,330", ",500", ",11"];
    assert_eq!(lasts.map(|last| rows(30, last, &likely)), [30, 30, 30, 31, 31, 31, 31]);
    assert_eq!(lasts.map(|last| rows(30, last, &proved)), [30, 30, 31, 31, 31, 31, 31]);
    assert_eq!([rows(30, ",330", &keep), rows(3, ",33", &likely)], [31, 4]);
}

#[test]
fn sums_under_any_label_are_skipped_and_so_are_the_statistics_beside_a_total() {
    let rows = |last: &str, options| {
        let lines: String = (1..=30).map(|row| format!("r{},{row},{}\n", row % 7, 10 + row % 3)).collect();
        read(format!("n,a,b\n{lines}{last}\n"), options).map_or(0, |input| input.table.n_rows())
    };
    let (likely, unread) = (with(|_| {}), with(|o| o.only = vec!["a".into(), "b".into()]));
    let proved = with(|o| o.total_row = mlt_io::TotalRow::Proved { needed: None });
    for (last, kept) in [
        ("All,465,330", [30, 30, 30]),
        ("All,31,330", [31, 31, 31]),
        ("Total,465,330\nAverage,15.5,11", [30, 30, 30]),
        ("Mean,15.5,11\nMax,30,12\nSum,465,330", [30, 0, 33]),
        ("Min,7,11\nMax,9,12", [32, 32, 32]),
    ] {
        assert_eq!([&likely, &proved, &unread].map(|options| rows(last, options)), kept, "{last}");
    }
}

#[test]
fn verbatim_columns_keep_long_ids_apart() {
    check(
        &with(|o| o.verbatim = vec!["ID".into(), "absent".into()]),
        &[(
            "id,y\n9007199254740993,1\n9007199254740992,2\n007,3\nNA,4\n",
            "id y / <9007199254740993> 1 / <9007199254740992> 2 / <007> 3 / _ 4",
        )],
    );
}

#[test]
fn the_first_spelling_of_each_class_is_kept() {
    let options = with(|o| o.spelled = vec!["y".into()]);
    let spellings = |text: String| read(text, &options).unwrap().table.column(0).unwrap().spellings.clone();
    assert_eq!(spellings("y\n+1\n2.0\n1\nNA\n".into()), [(1.0, "+1".into()), (2.0, "2.0".into())]);
    let counting = |count| (0..count).fold("y\n".to_owned(), |text, number| text + &format!("{number}\n"));
    assert_eq!(spellings(counting(mlt_core::limits::CLASSES)).len(), mlt_core::limits::CLASSES);
    assert_eq!(spellings(counting(mlt_core::limits::CLASSES + 1)), []);
}

#[test]
fn dates_become_seconds_since_1970() {
    let times = |day_first| with(|o| (o.times, o.day_first) = (vec!["t".into()], day_first));
    let file = |text: &str| format!("t,y\n\"{text}\",0\n");
    // 2024-01-31 is day 19,753, and 14:30 is 52,200 seconds into a day.
    let days = ["2024-01-31", "2024/1/31", "31/01/2024", "1/31/2024", "31.01.24", "31 Jan 2024", "January 31, 2024"];
    check(&times(None), &days.map(|day| (file(day), "t y / 1706659200 0")));
    let moments = [
        "2024-01-31 14:30",
        "2024-01-31T15:30:00+01:00",
        "2024-01-31T14:30:00.000Z",
        "2024-01-31 14:30:00 UTC",
        "1/31/2024 2:30 PM",
        "31-Jan-2024 14:30:00",
        "Wed, 31 Jan 2024 14:30:00 +0000",
    ];
    check(&times(None), &moments.map(|moment| (file(moment), "t y / 1706711400 0")));
    check(
        &times(None),
        &[
            ("t\n01/02/1970\n", "line 2, column `t`: `01/02/1970` may start with the day or the month…"),
            ("t\n01/02/1970\n01/13/1970\nNA\n", "t / 86400 / 1036800 / _"),
            ("t\n13/01/1970\n01/13/1970\n", "line 3, column `t`: `01/13/1970` is not a date with the day first…"),
            ("t\n1970-01-01\nsoon\n", "line 3, column `t`: `soon` is not a date or a time…"),
            ("t\n1970-01-01\n1971\n", "line 3, column `t`: `1971` is not a date, though…"),
            ("t\n1970\n1971\n", "t / 1970 / 1971"),
        ],
    );
    check(&times(Some(true)), &[("t\n01/02/1970\n", "t / 2678400")]);
    check(&times(Some(false)), &[("t\n01/02/1970\n", "t / 86400")]);
}

#[test]
fn the_calendar_agrees_with_jiff_in_every_spelling() {
    use jiff::{Timestamp, tz::Offset};
    use mlt_core::date::{Moment, Written};
    let formats = [
        "%Y-%m-%d %H:%M:%S",
        "%Y/%-m/%-d %-H:%M:%S",
        "%Y%m%dT%H%M%S",
        "%d.%m.%Y, %H:%M:%S",
        "%-d-%b-%Y %-I:%M:%S %p",
        "%A, %B %-d, %Y at %I:%M:%S%P",
        "%a %b %e %H:%M:%S %Y",
        "%d/%b/%Y:%H:%M:%S +0000",
    ];
    // The step is prime, so the seconds fall all over the days from 1900 to 2099.
    for second in (-2_208_988_800_i64..4_102_444_800).step_by(2_000_003) {
        let (moment, time) = (
            Moment { clock: second as f64, offset: 0 },
            Offset::UTC.to_datetime(Timestamp::from_second(second).unwrap()),
        );
        assert_eq!(moment.date(), (time.year().into(), time.month() as u32, time.day() as u32));
        assert_eq!(moment.weekday(), time.weekday().to_monday_one_offset() as u32);
        assert_eq!(moment.to_string().parse::<jiff::civil::DateTime>().unwrap(), time);
        for text in formats.map(|format| time.strftime(format).to_string()) {
            assert_eq!(Written::parse(&text).map(|written| written.read(Some(true))), Some(Ok(moment)), "{text}");
        }
    }
    let others =
        ["1.2.3", "1.2.10", "2024.1.3", "1/2", "2023-02-29", "2024-13-01", "2024-01-31 25:00", "May", "4521-03"];
    assert_eq!(others.map(Written::parse), [None; 9]);
}

#[test]
fn a_total_and_a_row_of_units_are_skipped_where_the_cells_bear_them_out() {
    check(
        &with(|_| {}),
        &[
            ("a,b\nx,\"1,000.5\"\ny,2\nTotal:,\"1,002.5\"\n", "a b / <x> 1000.5 / <y> 2"),
            ("a,b\n2024-01-01,5\n2024-01-02,7\nTOTAL,6\n", "a b / <2024-01-01> 5 / <2024-01-02> 7"),
            ("a,b\nShell,1\nEni,2\nTotal,4\n", "a b / <Shell> 1 / <Eni> 2 / <Total> 4"),
            ("a,b,c\nx,1,5\ny,2,7\nTotal,3,4\n", "a b c / <x> 1 5 / <y> 2 7 / <Total> 3 4"),
            ("a,b,c\nx,1,5\ny,2,7\nTotal,3,6\n", "a b c / <x> 1 5 / <y> 2 7"),
            ("a,b\nTotal,1\nx,2\nTotal,3\n", "a b / <Total> 1 / <x> 2 / <Total> 3"),
            ("a,b,c\n,mm,m/s\nx,1,2\n", "a b c / <x> 1 2"),
            ("a,b\n-,[apples]\n1,2\n", "a b / 1 2"),
            ("a,b,c\n,-,-\nx,1,2\n", "a b c / <x> 1 2"),
            ("a,b,c\nx,p,q\ny,p,q\nTotal,,\n", "a b c / <x> <p> <q> / <y> <p> <q>"),
            ("Sales 2024\n\nprice\n1\n2\n", "price / 1 / 2"),
            ("Sales\n\"\"\nprice\n1\n2\n", "price / 1 / 2"),
            ("# Exported\n# today\nprice\n1\n2\n", "price / 1 / 2"),
            ("a,b\nerror,error\n1,2\n", "a b / <error> <error> / 1 2"),
            ("a,b\nAnn,m\nBo,2\n", "a b / <Ann> <m> / <Bo> 2"),
        ],
    );
    check(&with(|o| o.verbatim = vec!["a".into()]), &[("a,b\nL,\n2,1\n3,1\n", "a b / <L> _ / <2> 1 / <3> 1")]);
    check(&with(|o| o.only = vec!["b".into()]), &[("a,b\nx,1\ny,2\nTotal,3\n", "a b / _ 1 / _ 2")]);
}

#[test]
fn columns_that_are_not_used_may_be_ambiguous_but_must_be_text() {
    check(&with(|o| o.unused = vec!["b".into()]), &[("a,b\n1,\"1,234\"\n", "a b / 1 <1,234>")]);
    check(&with(|o| o.only = vec!["a".into()]), &[(b"a,b\n1,x\n2,caf\xE9\n", "line 3 is not valid UTF-8; name the…")]);
}
