use super::*;

/// Draws soft strokes between points, in coordinates from −1 to 1 that are slanted and moved right.
fn drawn(shape: Shape, corners: &[(f64, f64)], (slant, right): (f64, f64)) -> Vec<f32> {
    let value = |at: usize| {
        let y = (at / shape.channels / shape.width * 2 + 1) as f64 / shape.height as f64 - 1.0;
        let x = (at / shape.channels % shape.width * 2 + 1) as f64 / shape.width as f64 - 1.0 - slant * y - right;
        let near = |ends: &[(f64, f64)]| {
            let ((x, y), (dx, dy)) = ((x - ends[0].0, y - ends[0].1), (ends[1].0 - ends[0].0, ends[1].1 - ends[0].1));
            let along = ((x * dx + y * dy) / (dx * dx + dy * dy)).clamp(0.0, 1.0);
            1.0 - ((x - along * dx).powi(2) + (y - along * dy).powi(2)) / 0.03
        };
        corners.windows(2).map(near).fold(0.0, f64::max) as f32
    };
    (0..shape.size()).map(value).collect()
}

const ZED: [(f64, f64); 4] = [(-0.4, -0.6), (0.4, -0.6), (-0.4, 0.6), (0.4, 0.6)];
const CUP: [(f64, f64); 4] = [(-0.4, -0.6), (-0.4, 0.6), (0.4, 0.6), (0.4, -0.6)];
const GREY: Shape = Shape::grey(28, 28);

fn described(shape: Shape, image: &[f32]) -> Vec<f32> {
    let descriptor = Descriptor::new(shape).unwrap();
    let mut features = vec![7.0; descriptor.len()];
    descriptor.describe(image, &mut features);
    features
}

/// Returns the squared distance over the edges and the bends.
fn apart(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).take(3 * EDGES).map(|(a, b)| (a - b) * (a - b)).sum()
}

#[test]
fn pose_resolution_and_channels_matter_far_less_than_the_figure() {
    let zed = described(GREY, &drawn(GREY, &ZED, (0.0, 0.0)));
    let other = apart(&zed, &described(GREY, &drawn(GREY, &CUP, (0.0, 0.0))));
    let colour = Shape { height: 101, width: 67, channels: 3 };
    for (shape, pose) in [(GREY, (0.0, 0.3)), (GREY, (0.3, 0.0)), (colour, (0.0, 0.0))] {
        let same = apart(&zed, &described(shape, &drawn(shape, &ZED, pose)));
        assert!(same < other / 8.0, "{shape}, {pose:?}: {same} against {other}");
    }
}

#[test]
fn the_scale_of_the_pixels_does_not_matter() {
    let image = drawn(GREY, &ZED, (0.1, 0.1));
    for scale in [1e-30, 255.0, 3e38] {
        let scaled: Vec<f32> = image.iter().map(|pixel| pixel * scale).collect();
        // A square root turns a rounding of 1e-7 near 0 into 3e-4.
        assert!(apart(&described(GREY, &image), &described(GREY, &scaled)) < 1e-6, "{scale}");
    }
}

#[test]
fn every_shape_gives_length_one_unless_the_image_is_black() {
    for (height, width, channels) in [(1, 1, 1), (1, 1, 9), (1, 97, 1), (49, 1, 2), (2, 2, 1), (48, 48, 1), (50, 7, 5)]
    {
        let shape = Shape { height, width, channels };
        let length = |pixel: fn(usize) -> f32| {
            described(shape, &(0..shape.size()).map(pixel).collect::<Vec<_>>()).iter().map(|x| x * x).sum::<f32>()
        };
        for pixel in [|_| -3.0, |at| f32::from(at == 0), |at| (at * at % 11) as f32 - 4.0] {
            // The roundings of a sum of a thousand terms.
            assert!((length(pixel) - 1.0).abs() < 1e-4, "{shape}: {}", length(pixel));
        }
        assert_eq!(length(|_| 0.0), 0.0);
        assert!(length(|at| if at == 0 { f32::INFINITY } else { 1.0 }).is_nan());
    }
    assert!(Descriptor::new(Shape::grey(0, 3)).is_err() && Descriptor::new(Shape::grey(usize::MAX, 2)).is_err());
}

#[test]
fn the_values_that_saved_models_rely_on_stay_the_same() {
    let digest = |shape: Shape| {
        let image: Vec<f32> = (0..shape.size()).map(|at| (at * at % 251 * (at / 50 % 3)) as f32).collect();
        described(shape, &image).iter().fold(0_u32, |sum, value| sum.wrapping_mul(31).wrapping_add(value.to_bits()))
    };
    assert_eq!([GREY, Shape { height: 50, width: 33, channels: 3 }].map(digest), [4_062_026_050, 3_526_134_270]);
}
