use mlt_core::Seed;
use mlt_core::synthetic::LinearGaussian;
use mlt_core::table::Table;
use mlt_learn::{Context, Error, Examples, Features, Kind, LeftOut, Model, Recipe, Role, Value};

use crate::support::{predicting, saved, table};

/// Rows of `size,colour,price` in which red costs 10 more, a unit of size 2 more, and every ninth size is missing.
fn shop(rows: usize) -> Vec<String> {
    let mut rng = Seed::from(1).rng();
    let row = |at: usize| {
        let (size, colour) = (rng.uniform(), ["red", "blue", "Red", "green"][at % 4]);
        let price = 2.0 * size + if at.is_multiple_of(2) { 10.0 } else { 0.0 };
        format!("{},{colour},{price}", if at % 9 == 8 { String::new() } else { size.to_string() })
    };
    (0..rows).map(row).collect()
}

fn shop_model() -> Model {
    saved(&predicting("price"), Examples::new(table("size,colour,price", shop(400))), 0)
}

#[test]
fn one_row_is_predicted_as_in_a_table_and_without_allocating() {
    let (model, rows) = (shop_model(), [(Some(0.5), "RED"), (None, "blue"), (Some(0.5), "teal")]);
    let lines =
        rows.map(|(size, colour)| format!("{colour},{}", size.map_or(String::new(), |size: f64| size.to_string())));
    let batch = model.predict(&table("Colour,size", lines)).unwrap();
    let (mut predictor, mut values) = (model.row_predictor(), [0.0; 3]);
    let allocations = allocation_counter::measure(|| {
        for ((size, colour), value) in rows.iter().zip(&mut values) {
            *value = predictor
                .predict(&[size.map_or(Value::Missing, Value::Number), Value::Text(colour)])
                .unwrap()
                .value()
                .unwrap();
        }
    });
    assert_eq!(allocations.count_total, 0);
    assert!(batch.iter().map(|prediction| prediction.value().unwrap()).eq(values));
    // The missing sizes are noise of about 0.2 in 400 rows.
    assert!((values[0] - 11.0).abs() < 0.1 && (values[1] - 1.0).abs() < 0.1, "{values:?}");
    assert!(values[1] < values[2] && values[2] < values[0], "an unknown colour lies between the known ones");
}

#[test]
fn a_row_of_numbers_is_checked_and_its_gaps_are_filled() {
    let (x, y) = LinearGaussian::new(vec![1.0; 20], 0.0, 0.1).unwrap().sample(500, 1.into());
    let model = saved(&Recipe::default(), Examples::from_slices(&x, 20, &y).unwrap(), 0);
    let (mut predictor, mut row, mut value) = (model.row_predictor(), [1.0; 20], 0.0);
    let allocations = allocation_counter::measure(|| value = predictor.predict(&row).unwrap().value().unwrap());
    assert!(allocations.count_total == 0 && (value - 20.0).abs() < 0.1);
    row[3] = f64::NAN;
    assert!((predictor.predict(&row).unwrap().value().unwrap() - 19.0).abs() < 0.5);
    row[3] = f64::INFINITY;
    assert_eq!(predictor.predict(&row).unwrap_err().to_string(), "row 1, column `4`: `inf` is not finite");
    assert!(predictor.predict(&row[1..]).is_err());
}

#[test]
fn an_array_with_gaps_is_fitted_as_the_same_table_is() {
    let (mut x, y) = LinearGaussian::new(vec![1.0, -2.0], 0.0, 0.1).unwrap().sample(200, 1.into());
    x.iter_mut().step_by(7).for_each(|value| *value = f64::NAN);
    let rows = x.chunks(2).zip(&y).map(|(row, y)| format!("{},{},{y}", row[0], row[1]));
    let fit = |model| {
        let from_table = saved(&Recipe { model, ..predicting("y") }, Examples::new(table("a,b,y", rows.clone())), 0);
        let from_array = saved(&Recipe { model, ..Recipe::default() }, Examples::from_slices(&x, 2, &y).unwrap(), 0);
        assert_eq!(from_table.certificate(), from_array.certificate());
        (from_table, from_array)
    };
    fit(Kind::Auto);
    let (from_table, from_array) = fit(Kind::Linear);
    assert_eq!(from_table.coefficients().unwrap().coefficients, from_array.coefficients().unwrap().coefficients);
    let again = from_array.predict(&Table::array(Features::dense(&x, 200, 2).unwrap())).unwrap();
    assert!(again.iter().all(|prediction| prediction.value().unwrap().is_finite()));
}

#[test]
fn columns_get_the_roles_that_people_would_give_them() {
    let mut rng = Seed::from(2).rng();
    let row = |at: usize| {
        let (x, customer, code) = (rng.normal(), 500 + rng.below(8), rng.below(1 << 30));
        let (doors, year) = (["2", "3", "4", "5+"][at % 4], 1900 + at);
        format!("{at},{code},{customer},{year},{doors},7,,k{code},seen on day {at} at noon,{x},{}", x + rng.normal())
    };
    let header = "n,patientId,customer_id,year,doors,seven,blank,key,remark,x,y";
    let examples = Examples::new(table(header, (1..=100).map(row)));
    let (_, report) = predicting("y").fit(examples, &Context::default()).unwrap().certify().unwrap();
    let [counter, id, constant, empty] =
        [LeftOut::RowNumber, LeftOut::Id, LeftOut::Constant, LeftOut::Empty].map(Role::LeftOut);
    let (number, category, text) = (Role::Number, Role::Category, Role::Text);
    let roles: Vec<Role> = report.columns.iter().map(|column| column.role).collect();
    assert_eq!(roles, [counter, id, category, number, category, constant, empty, id, text, number, Role::Target]);
}

#[test]
fn copies_are_found_behind_row_numbers_and_ids() {
    let rows = [shop(100), shop(100)].concat().into_iter().zip(1..).map(|(row, at)| format!("{at},order-{at},{row}"));
    let model = saved(&predicting("price"), Examples::new(table("n,order,size,colour,price", rows)), 0);
    assert_eq!(model.certificate().unwrap().parts.len(), 2);
}

#[test]
fn every_cut_and_every_flipped_bit_of_a_file_is_refused_or_changes_nothing() {
    let (model, bytes) = (shop_model(), shop_model().to_bytes().unwrap());
    for at in 0..bytes.len() {
        assert!(matches!(Model::from_bytes(&bytes[..at]), Err(Error::Damaged(_))), "cut at {at}");
        let mut altered = bytes.clone();
        altered[at] ^= 1 << (at % 8);
        assert!(Model::from_bytes(&altered).ok().is_none_or(|opened| opened == model), "bit flipped at {at}");
    }
}

#[test]
fn named_values_are_found_in_any_order_and_case_and_none_may_be_lacking() {
    let model = shop_model();
    let expected = model.predict(&table("size,colour", ["2,red", ",blue"].map(String::from))).unwrap();
    let mut predictor = model.named_predictor();
    let mut predict = |row: &[(&str, Value<'_>)]| predictor.predict(row).map(|own| own.value());
    let red = ("COLOUR", "red".into());
    assert_eq!(predict(&[red, ("till", 7.into()), ("size", Some(2).into())]), Ok(expected.get(0).value()));
    assert_eq!(predict(&[("size", None::<f64>.into()), ("colour", "blue".into())]), Ok(expected.get(1).value()));
    let refusal = predict(&[red, ("sise", 2.into())]).unwrap_err().to_string();
    assert_eq!(refusal, "the model needs column `size`, which the data lacks");
    let twice = predict(&[red, ("size", 2.into()), ("Size", 3.into())]);
    assert!(matches!(twice, Err(Error::Core(mlt_core::Error::AmbiguousColumn { first: 2, second: 3, .. }))));
}

#[test]
fn names_that_differ_only_in_case_are_told_apart() {
    let mut rng = Seed::from(2).rng();
    let rows = (0..50).map(|_| (rng.uniform(), rng.uniform())).map(|(a, b)| format!("{a},{b},{}", a - b));
    let examples = Examples::new(table("x,X,y", Vec::from_iter(rows)));
    let recipe = Recipe { model: Kind::Linear, lambda: Some(0.0), ..predicting("y") };
    let both = saved(&recipe, examples.clone(), 0);
    let value = both.named_predictor().predict(&[("X", 1.0), ("x", 3.0)]).unwrap().value().unwrap();
    assert!((value - 2.0).abs() < 1e-9, "{value}");
    let one = saved(&Recipe { drop: vec!["X".into()], ..recipe }, examples, 0);
    assert!(matches!(one.named_predictor().predict(&[("X", 1.0)]), Err(Error::MissingColumn { .. })));
}
