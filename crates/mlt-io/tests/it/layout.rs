//! Delimiters, headers, titles, quotes and encodings.

use mlt_io::{Delimiter, Format};

use crate::{check, gzip, read, with};

#[test]
#[cfg(not(any(feature = "parquet", feature = "xlsx")))]
fn a_format_that_is_not_built_names_its_feature() {
    let lacking =
        |name| format!("this file looks like {name}, but mlt-io was built without its cargo feature `{name}`");
    check(&with(|_| {}), &[(b"PAR1\x15", &*lacking("parquet")), (b"PK\x03\x04\x14", &lacking("xlsx"))]);
}

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    let plain = "id,city,y\n1,São Paulo,2.5\n2,Oslo,-1\n";
    let utf16 = |unit: fn(u16) -> [u8; 2]| format!("\u{FEFF}{plain}").encode_utf16().flat_map(unit).collect();
    let texts = [
        plain.into(),
        plain.trim_end().into(),
        format!("\u{FEFF}{plain}"),
        format!("\n\n{plain} \n,,\n\n"),
        format!("Sales\n\n{plain}"),
        format!("Sales,,\nExported:,today,\n,,\n{plain}"),
        format!("Made on Monday, by us, for you, quickly\n{plain}"),
        format!("sep=:\n{}", plain.replace(',', ":")),
        format!("# {plain}"),
        plain.replace('\n', "\r\n"),
        plain.replace('\n', "\r"),
        plain.replace('\n', ",,\n"),
        plain.replace('\n', ",\n").replacen(",\n", "\n", 1),
        plain.replacen('\n', ",\n", 1),
        plain.replace(',', " ,  "),
        plain.replace(',', "\t"),
        plain.replace(',', "|"),
        plain.replace(',', ";").replace('.', ","),
        plain.replace('ã', "a\u{303}").replace(' ', "\u{A0}"),
        "\"id\", \"city\" ,\"y\"\n\"1\",\"São Paulo\",\"2,5\"\n\"2\",\"Oslo\",\"-1\"\n".into(),
        "  id  city \t y\n   1 \"São Paulo\" 2.5  \n 2  Oslo -1\n".into(),
    ];
    let members = [gzip(&plain.as_bytes()[..15]), gzip(&plain.as_bytes()[15..])].concat();
    let binary = [gzip(plain.as_bytes()), members, utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)];
    let cases = texts.map(String::into_bytes).into_iter().chain(binary);
    check(
        &with(|_| {}),
        &Vec::from_iter(cases.map(|content| (content, "id city y / 1 <São Paulo> 2.5 / 2 <Oslo> -1"))),
    );
}

#[test]
fn a_header_is_told_from_data() {
    check(
        &with(|_| {}),
        &[
            ("1,2\n3,4\n", "_ _ / 1 2 / 3 4"),
            ("NA,a\n3,b\n", "_ _ / _ <a> / 3 <b>"),
            (",1\n3,4\n", "_ _ / _ 1 / 3 4"),
            (",a,b\n0,1,2\n1,3,4\n", "_ a b / 0 1 2 / 1 3 4"),
            ("\"a\" \"b\"\n\"1\" 5 6\n\"2\" 7 8\n", "_ a b / 1 5 6 / 2 7 8"),
            ("0,1,2\n0.5,1.5,1\n2.5,3.5,0\n", "0 1 2 / 0.5 1.5 1 / 2.5 3.5 0"),
            ("0,1,2\n1,1,0\n2,0,0\n", "_ _ _ / 0 1 2 / 1 1 0 / 2 0 0"),
            ("land,2019,2020\nUK,5,6\nUS,7,8\n", "land 2019 2020 / <UK> 5 6 / <US> 7 8"),
            ("colour,size\nred,big\nred,small\n", "colour size / <red> <big> / <red> <small>"),
            ("red,big\nblue,big\nred,small\n", "_ _ / <red> <big> / <blue> <big> / <red> <small>"),
            ("2020-01-01,a\n2020-01-02,b\n", "_ _ / <2020-01-01> <a> / <2020-01-02> <b>"),
            ("city\nNew York\nRome\nOslo\n", "city / <New York> / <Rome> / <Oslo>"),
            ("1,5;2,5\n3,5;4\n", "_ _ / 1.5 2.5 / 3.5 4"),
            ("1,a,\n2,b,\n", "_ _ / 1 <a> / 2 <b>"),
        ],
    );
    check(&with(|o| o.header = Some(true)), &[("1,2\n3,4\n", "1 2 / 3 4")]);
    check(&with(|o| o.header = Some(false)), &[("a,b\n3,4\n", "_ _ / <a> <b> / 3 4")]);
    check(
        &with(|o| o.expected = vec!["Y".into(), "net price".into(), "2".into()]),
        &[
            ("y,z\ny,z\nn,z\n", "y z / <y> <z> / <n> <z>"),
            ("y\n1,5\n2,25\n", "y / 1.5 / 2.25"),
            ("net price\n1\n2\n", "net price / 1 / 2"),
            ("1,2\n3,4\n", "_ _ / 1 2 / 3 4"),
        ],
    );
}

#[test]
fn quotes_hold_separators_but_never_swallow_rows() {
    check(
        &with(|_| {}),
        &[
            ("\u{FEFF}id,text,y\r\n1,\"a, \"\"b\"\"\r\nc\",0\r\n", "id text y / 1 <a, \"b\"\nc> 0"),
            ("a,b\n1,5\" nail\n2,6\" nail\n", "a b / 1 <5\" nail> / 2 <6\" nail>"),
            ("a,b\n1,\"Hi\" he said\n2,\"\"\n", "a b / 1 <\"Hi\" he said> / 2 _"),
            ("a,b\n1,x\n2,\"y\n3,z\n", "line 3: a quote opens a field and is not closed…"),
            ("a,b\n1,\"x\n2,y\n3,\"z\"\n", "line 2: a quote opens a field and is not closed…"),
            ("a\tb\n1\t\"x\n2\t\"y\"\n", "a b / 1 <\"x> / 2 <\"y\">"),
            ("a\tb\n1\t\"x\ty\"\n", "a b / 1 <x\ty>"),
        ],
    );
    let paired = read("a,b\n1,\"x\n2,y\n3,5\"\n4,z\n", &with(|_| {})).unwrap();
    assert!(paired.notices[0].starts_with("lines 2 to 4 look like rows"));
}

#[test]
fn an_error_names_its_own_cause_and_line() {
    check::<&[u8]>(
        &with(|_| {}),
        &[
            (b"a,b,y\n1,2,3\n4,5\n", "line 3: 2 fields, expected 3"),
            (b"a,b,y\n1,2\n4,5\n", "line 2: 2 fields, expected 3"),
            (b"a,b\n1,2\n3,4,5\n6,7,8\n", "line 3: 3 fields, expected 2"),
            (b"a,b\r\n\r\n1,\"x\r\ny\"\r\n2,z\r\n3\r\n", "line 6: 1 field, expected 2"),
            (b"a,b\n1,x\n2,caf\xE9\n", "line 3 is not valid UTF-8; name the encoding with --encoding…"),
            (b"a,b\n", "there is a header but no rows…"),
            (b"", "the file is empty"),
            (b" \n\n", "the file is empty"),
            (
                b"ARROW1\0\0",
                "this is not a table, JSON Lines, LIBSVM, NPY, IDX, Parquet or xlsx file; it looks like Ar…",
            ),
            (
                b"a\0,\0b\0\n\0",
                "this is not a table, JSON Lines, LIBSVM, NPY, IDX, Parquet or xlsx file; it looks like bin…",
            ),
            (&gzip(b"a,b\n1,2\n")[..20], "cannot be read: the gzip data is cut short or damaged…"),
            (&[b','; 1_000_000].iter().chain(b"1").copied().collect::<Vec<_>>(), "1000001 columns are more than…"),
        ],
    );
    let absent = mlt_io::read("no/such.csv".as_ref(), &with(|_| {}), &Default::default()).unwrap_err();
    assert!(absent.to_string().starts_with("no/such.csv: cannot be read"));
}

#[test]
fn options_override_what_is_recognised() {
    check(&with(|o| o.encoding = Some("latin-1".into())), &[(b"a,b\n2,caf\xE9\n", "a b / 2 <café>")]);
    check(&with(|o| o.encoding = Some("sjis".into())), &[(b"a,b\n2,\x81\n", "line 2 is not valid Shift_JIS…")]);
    check(&with(|o| o.encoding = Some("runes".into())), &[("a\n1\n", "--encoding `runes` is not known…")]);
    check(&with(|o| o.format = Some(Format::Table)), &[("1 1:2 3:4\n", "_ _ _ / 1 <1:2> <3:4>")]);
    check(&with(|o| o.skip = 2), &[("1,2\r\n\r\n3,4\r\n5\r\n", "line 4: 1 field…"), ("1\n", "no rows are left…")]);
    let commas = read("a;y\n1;2\n", &with(|o| o.delimiter = "comma".parse().ok())).unwrap();
    assert!(commas.table.find("y").unwrap_err().to_string().contains("the only column found is `a;y`"));
}

#[test]
fn a_delimiter_is_read_back_from_its_name() {
    for delimiter in b",;\t|:s".map(Delimiter::Byte).into_iter().chain([Delimiter::Spaces]) {
        assert_eq!(delimiter.to_string().parse(), Ok(delimiter));
    }
    assert_eq!("\\t".parse(), Ok(Delimiter::Byte(b'\t')));
    assert!("\"".parse::<Delimiter>().is_err());
}

#[test]
fn skipped_lines_are_reported() {
    let input = read(gzip(b"Sales\n\na,b\nx,1\n,\ny,2\nTotal,3\n"), &with(|_| {})).unwrap();
    assert_eq!(input.description, "comma-separated, with a header, gzip");
    assert_eq!(input.notices[..2], ["skipped line 1 above the table: `Sales`", "skipped 1 row of empty fields"]);
    assert!(input.notices[2].starts_with("skipped line 7, which starts with `Total`"));
    assert_eq!([0, 1].map(|row| input.table.place(row).line), [Some(4), Some(6)]);
}

#[test]
fn no_jumble_of_marks_causes_a_panic() {
    let pieces = [
        ",", ",", ";", "\t", " ", "\n", "\n", "\r", "\"", "\"", "1", "0", "2.5", "1,234", "-", "a", "é", "NA", "#",
        "$", "(", "1/2/2020", "sep=", "\0", "\u{A0}",
    ];
    let mut rng = mlt_core::Seed::from(3).rng();
    let mut read_ones = 0;
    for round in 0..10_000 {
        let text: String = (0..rng.below(24)).map(|_| pieces[rng.below(pieces.len())]).collect();
        let options = with(|o| {
            o.header = [None, Some(true), Some(false)][round % 3];
            o.times = Vec::from_iter((round % 5 == 0).then(|| "1".into()));
            (o.expected, o.spelled, o.verbatim) = (vec!["a".into()], vec!["1".into()], vec!["2".into()]);
        });
        if let Ok(input) = read(&text, &options) {
            assert!(input.table.place(input.table.n_rows() - 1).line <= Some(text.split(['\n', '\r']).count()));
            read_ones += 1;
        }
    }
    assert!(read_ones > 1000);
}

#[test]
fn a_title_as_wide_as_the_table_is_told_from_the_expected_header() {
    check(
        &with(|o| o.expected = vec!["age".into(), "pay".into()]),
        &[
            ("Exported,2024-01-01\npay,age\n5,30\n2,40\n", "pay age / 5 30 / 2 40"),
            ("Pay,by year\npay,age\n5,30\n", "pay age / 5 30"),
            ("Staff,draft\npay,age\nlow,old\nhigh,young\n", "pay age / <low> <old> / <high> <young>"),
            ("topic,n\npay,3\nleave,4\n", "topic n / <pay> 3 / <leave> 4"),
            ("pay,b\npay,age\nx,y\n", "pay b / <pay> <age> / <x> <y>"),
        ],
    );
}
