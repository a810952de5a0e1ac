//! What a header says of an array, in either format.

use std::io::{self, Read};

use mlt_core::Shape;

use crate::Problem;

/// The most channels of a common image: red, green, blue and opacity.
const USUAL_CHANNELS: usize = 4;

pub struct Header {
    /// NumPy's name of the type, such as `<f8`.
    pub descr: String,
    /// The letter in that name.
    pub kind: char,
    /// Bytes in one element.
    pub size: usize,
    pub big_endian: bool,
    /// Whether the first index varies fastest.
    pub fortran: bool,
    /// At least one dimension, whose product with `size` fits a `usize`.
    pub shape: Vec<usize>,
    /// Where the elements start in the file.
    pub offset: u64,
}

impl Header {
    pub fn rows(&self) -> usize {
        self.shape[0]
    }

    /// Returns the number of elements in a row, with all later dimensions flattened.
    pub fn columns(&self) -> usize {
        self.shape[1..].iter().product()
    }

    /// Returns where `column`, counted with the last index fastest, stands when the first index is fastest.
    pub fn fortran_column(&self, column: usize) -> usize {
        let step = |(rest, place): (usize, usize), &length: &usize| (rest / length, place * length + rest % length);
        self.shape[1..].iter().rfold((column, 0), step).1
    }

    /// Returns the shape of the images in an array of three or four dimensions, or advice if their channels come first.
    pub fn image(&self) -> Result<Option<Shape>, String> {
        match self.shape[1..] {
            [height, width] => Ok(Some(Shape::grey(height, width))),
            [1, height, width] if width > USUAL_CHANNELS => Ok(Some(Shape::grey(height, width))),
            [3, height, width] if width > USUAL_CHANNELS => Err(format!(
                "these look like images of {height} x {width} with the 3 channels first, so they are read as flat rows; \
                 to use them as images, put the channels last, as NumPy's x.transpose(0, 2, 3, 1) does"
            )),
            [height, width, channels] => Ok(Some(Shape { height, width, channels })),
            _ => Ok(None),
        }
    }

    /// Spells the shape and the type, such as `60000 × 28 × 28, uint8`.
    pub fn description(&self) -> String {
        let kind = match self.kind {
            'f' => format!("float{}", 8 * self.size),
            'i' => format!("int{}", 8 * self.size),
            'u' => format!("uint{}", 8 * self.size),
            'b' => "bool".into(),
            _ => "strings".into(),
        };
        format!("{}, {kind}", self.shape.iter().map(usize::to_string).collect::<Vec<_>>().join(" × "))
    }
}

/// Refuses a shape without dimensions, or whose elements of `size` bytes could not be counted.
pub fn check_shape(shape: &[usize], size: usize) -> Result<(), &'static str> {
    if shape.is_empty() {
        return Err("the array has no dimensions");
    }
    let bytes = shape.iter().try_fold(size, |bytes, &length| bytes.checked_mul(length.max(1)));
    bytes.map(drop).ok_or("its shape is impossibly large")
}

/// Reads the next `count` bytes of a header, whose format's problem `invalid` makes.
pub fn next(stream: &mut dyn Read, count: usize, invalid: fn(&'static str) -> Problem) -> Result<Vec<u8>, Problem> {
    let mut bytes = vec![0; count];
    stream.read_exact(&mut bytes).map(|()| bytes).map_err(|error| match error.kind() {
        io::ErrorKind::UnexpectedEof => invalid("the file ends within it"),
        _ => Problem::Read(error),
    })
}
