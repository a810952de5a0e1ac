//! Transposition, four rows by four columns at a time.

/// Writes the transpose of a `rows × columns` matrix. Each stride is the distance between rows.
///
/// # Panics
/// If a slice is too short.
pub fn transpose(from: &[f32], from_stride: usize, (rows, columns): (usize, usize), to: &mut [f32], to_stride: usize) {
    let whole = (rows / 4 * 4, columns / 4 * 4);
    for row in (0..whole.0).step_by(4) {
        let lines: [&[[f32; 4]]; 4] = std::array::from_fn(|i| from[(row + i) * from_stride..][..whole.1].as_chunks().0);
        for quad in 0..whole.1 / 4 {
            let square = square([lines[0][quad], lines[1][quad], lines[2][quad], lines[3][quad]]);
            for (i, line) in square.iter().enumerate() {
                to[(4 * quad + i) * to_stride + row..][..4].copy_from_slice(line);
            }
        }
    }
    for row in 0..rows {
        for column in if row < whole.0 { whole.1 } else { 0 }..columns {
            to[column * to_stride + row] = from[row * from_stride + column];
        }
    }
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
#[allow(unsafe_code, reason = "the compiler does not find the shuffles")]
fn square(lines: [[f32; 4]; 4]) -> [[f32; 4]; 4] {
    use std::arch::x86_64::{__m128, _MM_TRANSPOSE4_PS};
    let [mut a, mut b, mut c, mut d]: [__m128; 4] = bytemuck::cast(lines);
    // SAFETY: every x86-64 processor has SSE.
    unsafe { _MM_TRANSPOSE4_PS(&mut a, &mut b, &mut c, &mut d) };
    bytemuck::cast([a, b, c, d])
}

#[cfg(not(target_arch = "x86_64"))]
#[inline(always)]
fn square(lines: [[f32; 4]; 4]) -> [[f32; 4]; 4] {
    std::array::from_fn(|column| lines.map(|line| line[column]))
}
