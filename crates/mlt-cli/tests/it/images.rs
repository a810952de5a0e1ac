//! Image files, their shapes, and the three routes to a certificate.

use serde_json::json;

use crate::strokes::*;
use crate::support::*;

const SMALL_CNN: &str = "--model cnn --channels 8 --epochs 8";

#[test]
fn each_route_certifies_the_model_that_predicts_images() {
    let folder = Folder::of_images();
    for (options, method) in [
        (SMALL_CNN.into(), "clopper-pearson"),
        (format!("{SMALL_CNN} --bound pac-bayes"), "pac-bayes"),
        ("--bound compression".into(), "compression"),
    ] {
        let fit = folder.fit(&format!("{WITH_TEST_IMAGES} {options}"));
        let (error, upper) = (folder.error_on_test_images("m.mlt"), number(&fit["certificate"]["upper"]));
        assert_eq!((&fit["certificate"]["method"], &fit["holdout"]["error"]), (&json!(method), &json!(error)));
        // Guessing is wrong two times in three.
        assert!(error < upper && upper < 0.25, "{options}: {error} against {upper}");
        let saved = folder.run("inspect m.mlt --json").json();
        assert_eq!((&saved["certificate"], &saved["model"]["image"]), (&fit["certificate"], &json!([SIDE, SIDE, 1])));
        assert_says(folder.run("inspect m.mlt").ok(), &["images of 12 x 12"]);

        if method != "clopper-pearson" {
            let model = folder.fit(&format!("x.idx --labels y.idx {options}"));
            assert_eq!((&model["certificate"], &model["holdout"]), (&fit["certificate"], &json!(null)), "{options}");
        }
    }
}

#[test]
fn each_route_gives_the_same_bytes_on_any_number_of_threads() {
    let (folder, cnn) = (Folder::of_images(), "--model cnn --channels 8,16 --epochs 2 --batch 128 --augment");
    for options in [cnn, &format!("{cnn} --bound pac-bayes"), "--bound compression", "--model mlp --epochs 2"] {
        assert_repeatable(&folder, "x.idx", &format!("--labels y.idx {options}"));
    }
}

#[test]
fn flat_rows_with_a_given_shape_fit_as_the_image_file_does() {
    let (folder, pixels) = (Folder::of_images(), SIDE * SIDE);
    let predictions = |source: &str, data: &str| {
        folder.fit(&format!("{source} --model cnn --channels 4 --epochs 1 --holdout 0"));
        folder.run(&format!("predict m.mlt {data}")).csv()
    };
    let expected = predictions("x.idx --labels y.idx", "x.idx");
    folder.write("x.npy", npy(IMAGES, Some(pixels), |image, at| pixel(image, at).into()));
    assert_eq!(folder.run("predict m.mlt x.npy").csv(), expected);
    assert_eq!(folder.pipe(folder.read("x.idx"), "predict m.mlt - --format idx").csv(), expected);
    assert_eq!(predictions("x.npy --labels y.idx --image 12,12", "x.idx"), expected);

    let header: String = (0..pixels).map(|at| format!("p{at},")).collect();
    let cells = |image| (0..pixels).map(|at| format!("{},", pixel(image, at))).collect::<String>();
    folder.write("t.csv", table(&(header + "y"), IMAGES, |image| format!("{}{}", cells(image), stroke(image))));
    assert_eq!(predictions("t.csv --target y --image 12,12,1", "t.csv"), expected);
}

#[test]
fn given_layers_turn_augmentation_off_unless_it_is_asked_for() {
    let folder = Folder::of_images();
    for (options, augmented) in
        [("", true), ("--no-augment", false), ("--hidden 8", false), ("--hidden 8 --augment", true)]
    {
        let fit = folder.fit(&format!("x.idx --labels y.idx --model mlp --epochs 1 {options}"));
        assert_eq!(fit["model"]["network"]["augmented"], augmented, "{options}");
    }
    let fit = folder.fit("x.idx --labels y.idx --model cnn --channels 4,6 --hidden 5 --epochs 1");
    assert_eq!(
        fit["model"]["network"]["parameters"],
        (9 + 1) * 4 + (9 * 4 + 1) * 6 + (3 * 3 * 6 + 1) * 5 + (5 + 1) * 3
    );
}

#[test]
fn images_of_another_shape_are_refused_though_their_size_matches() {
    let folder = Folder::of_images();
    folder.fit("x.idx --labels y.idx --model cnn --channels 4 --epochs 1");
    folder.write(
        "wide.idx",
        [idx(&[TEST_IMAGES, 6, 24], |_| 0)[..16].into(), folder.read("tx.idx").split_off(16)].concat(),
    );
    folder.run("predict m.mlt wide.idx").bad_data(&["wide.idx", "6 x 24", "12 x 12"]);
    assert_eq!(folder.run("predict m.mlt wide.idx --image 12,12").csv(), folder.run("predict m.mlt tx.idx").csv());
    let tested = folder.run("fit x.idx --labels y.idx --test wide.idx --test-labels ty.idx --model cnn");
    tested.bad_data(&["wide.idx", "6 x 24", "12 x 12"]);
}

#[test]
fn bad_files_and_shapes_are_refused_before_training() {
    let folder = Folder::of_images();
    folder.write("cut.idx", &folder.read("x.idx")[..5000]).write("flat.idx", idx(&[IMAGES, 144], |at| at as u8));
    folder.write("planes.idx", idx(&[IMAGES, 3, 6, 8], |at| at as u8));
    for (arguments, parts) in [
        ("cut.idx --labels y.idx", &["cut.idx", "86400 bytes", "cut short"][..]),
        ("x.idx --labels ty.idx", &["ty.idx", "600", "300"]),
        ("y.idx --labels x.idx", &["x.idx", "images of 12 x 12", "swapped"]),
        ("flat.idx --labels y.idx", &["--image"]),
        ("planes.idx --labels y.idx", &["transpose"]),
        ("flat.idx --labels y.idx --image 12,13", &["156", "144"]),
        ("flat.idx --labels y.idx --image 99999999999,99999999999", &["144"]),
        ("x.idx --labels y.idx --channels 4,4,4,4,4", &["pool"]),
        ("x.idx --labels y.idx --hidden 1000000,1000000", &["parameters"]),
    ] {
        folder.run(&format!("fit {arguments} --model cnn --out m.mlt")).bad_data(parts);
    }
    for (options, part) in [
        ("--model cnn --image 144", "28,28"),
        ("--model cnn --image 0,12", "above 0"),
        ("--model cnn --channels 8,0", "channels"),
        ("--model mlp --channels 8", "--channels"),
        ("--model svm --hidden 8", "--hidden"),
        ("--model mlp --augment --no-augment", "--no-augment"),
        ("--model cnn --bound compression", "pac-bayes"),
    ] {
        folder.run(&format!("fit x.idx --labels y.idx {options} --out m.mlt")).bad_usage(&[part]);
    }
    assert!(!folder.path("m.mlt").exists());
}
