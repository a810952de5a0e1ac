//! Walking to the leaves without branches, several walks at a time.
//!
//! One step waits for two loads, one after the other, so eight independent walks keep the processor busy: eight trees
//! for one row, or one tree for eight rows. They go on until all have arrived.

use mlt_core::Row;

use super::packed::{LEVELS, LISTED, Packed, SLOT, Step};
use super::tree::{has_any, value_in, widen};
use super::{Cells, keys};

/// The walks that are interleaved. More would not fit the registers.
pub(super) const LANES: usize = 8;

/// Returns the leaf that each lane reaches in its tree. Its keys are of one row, or of `ROWS` interleaved ones, of
/// which it reads its own. `SETS` says whether a tree may split on levels.
///
/// The trees must have been packed for `cells`, and be given with `SETS` if they split on levels; an
/// [`Ensemble`](super::Ensemble) keeps both facts with them.
///
/// # Panics
/// If the keys are too few, or those of slot 0 are not 0.
#[inline(always)]
#[allow(unsafe_code, reason = "two bounds checks would cost as much as the step itself")]
pub(super) fn leaves<'a, const ROWS: usize, const SETS: bool>(
    tree_of: impl Fn(usize) -> &'a Packed,
    cells: Cells,
    keys: [&[u64]; LANES],
) -> [&'a Step; LANES] {
    let fits = |lane: usize| keys[lane].len() / ROWS >= keys::slots(cells) && keys[lane][lane % ROWS] == 0;
    assert!((0..LANES).all(fits), "the keys do not fit the trees");
    let mut at: [*const Step; LANES] = std::array::from_fn(|lane| tree_of(lane).steps.as_ptr());
    loop {
        let mut jumps = 0;
        for (lane, at) in at.iter_mut().enumerate() {
            // SAFETY: a walk starts at the root, which exists. A split moves it to a child, which `Packed::new` found
            // within the tree. A leaf has no jump and reads the key 0, which exceeds nothing, so it does not move.
            // `Packed::new` also found every slot below the number that was asserted above.
            unsafe {
                let step = &**at;
                let slot = if SETS { step.slot & SLOT } else { step.slot };
                let key = *keys[lane].get_unchecked(slot as usize * ROWS + lane % ROWS);
                let goes_right = if !SETS {
                    key > step.bits
                } else if step.slot & LISTED != 0 {
                    is_unlisted(tree_of(lane), step, key)
                } else {
                    std::hint::select_unpredictable(step.slot & LEVELS != 0, key & step.bits == 0, key > step.bits)
                };
                jumps |= step.jump;
                *at = at.add(step.jump as usize + usize::from(goes_right));
            }
        }
        if jumps == 0 {
            // SAFETY: as above, each walk is at a node of its tree.
            return at.map(|at| unsafe { &*at });
        }
    }
}

#[cold]
fn is_unlisted(tree: &Packed, step: &Step, key: u64) -> bool {
    tree.levels[widen(&step.range())].binary_search_by_key(&key, |&level| level.into()).is_err()
}

/// Returns the leaf that a row of any layout and width reaches, reading only the cells on its way.
pub(super) fn leaf<'a>(tree: &'a Packed, row: Row<'_>) -> &'a Step {
    let mut node = 0;
    loop {
        let step = &tree.steps[node];
        if step.jump == 0 {
            return step;
        }
        let slot = step.slot as usize;
        let goes_right = match step.slot & LEVELS {
            0 => keys::pair(value_in(row, keys::cell(slot) as u32))[slot % 2] > step.bits,
            _ => !has_any(row, tree.levels_of(node)),
        };
        node += step.jump as usize + usize::from(goes_right);
    }
}
