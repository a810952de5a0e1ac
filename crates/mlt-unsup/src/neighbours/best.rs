//! The nearest rows so far, as a heap with the farthest on top. Until it is finished, it holds squared distances.

use super::Neighbour;

impl Neighbour {
    /// Orders by distance, and then by row.
    #[inline(always)]
    pub(super) fn precedes(self, other: Self) -> bool {
        self.distance < other.distance || (self.distance == other.distance && self.row < other.row)
    }
}

/// Puts `found` in the place of the farthest row, if it precedes that one.
#[inline]
pub(super) fn offer(heap: &mut [Neighbour], found: Neighbour) {
    if !found.precedes(heap[0]) {
        return;
    }
    let mut at = 0;
    while 2 * at + 1 < heap.len() {
        let left = 2 * at + 1;
        let child = left + usize::from(left + 1 < heap.len() && heap[left].precedes(heap[left + 1]));
        if !found.precedes(heap[child]) {
            break;
        }
        (heap[at], at) = (heap[child], child);
    }
    heap[at] = found;
}
