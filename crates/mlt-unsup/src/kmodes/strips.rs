//! Hamming distances, from rows that are turned on their side so that one comparison serves a vector of rows.

use mlt_core::parallel::Blocks;
use mlt_core::simd::vectorized;

use super::MISSING;
use crate::kmeans::seeding::STRIP;

/// For each strip of rows one column after another, in bytes if every level fits one.
pub(super) struct Strips {
    cells: Cells,
    width: usize,
    count: usize,
}

enum Cells {
    Bytes(Vec<[u8; STRIP]>),
    Words(Vec<[u32; STRIP]>),
}

fn turned<T: Copy + Default + Send>(codes: &[u32], width: usize, narrow: impl Fn(u32) -> T + Sync) -> Vec<[T; STRIP]> {
    let count = (codes.len() / width).div_ceil(STRIP);
    let mut cells = vec![[T::default(); STRIP]; count * width];
    Blocks::new(count, STRIP * width).for_each_mut(&mut cells, width, |strips, out| {
        for (rows, out) in codes[strips.start * STRIP * width..].chunks(STRIP * width).zip(out.chunks_exact_mut(width))
        {
            for (row, lane) in rows.chunks_exact(width).zip(0..STRIP) {
                out.iter_mut().zip(row).for_each(|(column, &code)| column[lane] = narrow(code));
            }
        }
    });
    cells
}

/// Counts the columns in which each row differs from `mode`. `level` is `None` for a code that no cell can match.
#[inline(always)]
fn mismatches<T: Copy + Eq>(columns: &[[T; STRIP]], mode: &[u32], level: impl Fn(u32) -> Option<T>) -> [u32; STRIP] {
    let mut distances = [mode.len() as u32; STRIP];
    for (columns, mode) in columns.chunks(u8::MAX.into()).zip(mode.chunks(u8::MAX.into())) {
        let mut matches = [0_u8; STRIP];
        for (column, &code) in columns.iter().zip(mode) {
            let Some(level) = level(code) else { continue };
            for lane in 0..STRIP {
                matches[lane] += u8::from(column[lane] == level);
            }
        }
        for lane in 0..STRIP {
            distances[lane] -= u32::from(matches[lane]);
        }
    }
    distances
}

impl Strips {
    pub fn new(codes: &[u32], width: usize) -> Self {
        // A missing code wraps to 0 here, and is cut to the byte 255 below.
        let cells = match codes.iter().fold(0, |most, code| code.wrapping_add(1).max(most)) {
            ..=255 => Cells::Bytes(turned(codes, width, |code| code as u8)),
            _ => Cells::Words(turned(codes, width, |code| code)),
        };
        Self { cells, width, count: (codes.len() / width).div_ceil(STRIP) }
    }

    /// Gives `take` the distances of each strip to each mode in turn, with that strip's `each` entries of `out`.
    pub fn measure<T: Send>(
        &self,
        modes: &[u32],
        out: &mut [T],
        each: usize,
        take: impl Fn(usize, [u32; STRIP], &mut [T]) + Sync,
    ) {
        let width = self.width;
        Blocks::new(self.count, 4 * modes.len() + STRIP).for_each_mut(out, each, |strips, out| {
            vectorized(
                #[inline(always)]
                || {
                    for (strip, out) in strips.zip(out.chunks_exact_mut(each)) {
                        for (index, mode) in modes.chunks_exact(width).enumerate() {
                            let own = strip * width..(strip + 1) * width;
                            let distances = match &self.cells {
                                Cells::Bytes(cells) => mismatches(&cells[own], mode, |c| (c < 255).then_some(c as u8)),
                                Cells::Words(cells) => mismatches(&cells[own], mode, |c| (c != MISSING).then_some(c)),
                            };
                            take(index, distances, out);
                        }
                    }
                },
            );
        });
    }

    /// Returns for each row its nearest mode, the first among equals, and the distance to it.
    pub fn nearest(&self, modes: &[u32], rows: usize) -> (Vec<u32>, Vec<u32>) {
        let mut found = vec![([0; STRIP], [u32::MAX; STRIP]); self.count];
        self.measure(
            modes,
            &mut found,
            1,
            #[inline(always)]
            |index, distances, found| {
                let (labels, least) = &mut found[0];
                for lane in 0..STRIP {
                    labels[lane] = if distances[lane] < least[lane] { index as u32 } else { labels[lane] };
                    least[lane] = least[lane].min(distances[lane]);
                }
            },
        );
        let (labels, distances): (Vec<_>, Vec<_>) = found.into_iter().unzip();
        let (mut labels, mut distances) = (labels.into_flattened(), distances.into_flattened());
        labels.truncate(rows);
        distances.truncate(rows);
        (labels, distances)
    }
}
