//! Numbering distinct texts in order of first appearance.
//!
//! With a distinct text in every row, the time goes into waiting for the table's memory. So the table is a plain array
//! with linear probing, whose places can be fetched ahead, and which grows in one pass from left to right.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use mlt_core::simd::prefetch;
use mlt_core::table::Texts;

use crate::memory;

/// How many texts ahead a place is fetched. Empirical.
const AHEAD: usize = 16;

#[derive(Default)]
pub struct Interner {
    texts: Texts,
    /// Each text's hash and its index from 1, or zeros. At most two thirds are filled. With the hash at hand, growing
    /// touches no text.
    slots: Vec<(u32, u32)>,
    hasher: RandomState,
}

impl Interner {
    /// Returns the index of `text`, if it is known.
    pub fn find(&self, text: &str) -> Option<u32> {
        let place = (!self.slots.is_empty()).then(|| self.place(text, self.hash(text)))?;
        self.slots[place].1.checked_sub(1)
    }

    /// Returns the index of `text`, adding it if it is new.
    #[inline]
    pub fn index(&mut self, text: &str) -> u32 {
        self.index_hashed(text, self.hash(text))
    }

    /// Is [`index`](Self::index) for each of many texts, and faster.
    pub fn indices(&mut self, texts: &Texts) -> Vec<u32> {
        let hashes: Vec<u32> = texts.iter().map(|text| self.hash(text)).collect();
        let index = |(at, text)| {
            let later = hashes.get(at + AHEAD).and_then(|&hash| self.slots.get(self.home(hash)));
            prefetch(later.map_or(&[], std::slice::from_ref));
            self.index_hashed(text, hashes[at])
        };
        texts.iter().enumerate().map(index).collect()
    }

    pub fn texts(&self) -> &Texts {
        &self.texts
    }

    /// Returns the texts and forgets them, but keeps the room to look up as many.
    pub fn take(&mut self) -> Texts {
        if !self.texts.is_empty() {
            self.slots.fill((0, 0));
        }
        std::mem::take(&mut self.texts)
    }

    #[inline]
    fn hash(&self, text: &str) -> u32 {
        // The high bits are the best mixed.
        (self.hasher.hash_one(text) >> 32) as u32
    }

    /// Returns where the search for a hash starts. It rises with the hash.
    #[inline]
    fn home(&self, hash: u32) -> usize {
        ((u64::from(hash) * self.slots.len() as u64) >> 32) as usize
    }

    /// Returns the first slot from the home of `hash` that is empty, or whose hash and index are `wanted`.
    #[inline]
    fn search(&self, hash: u32, wanted: impl Fn(u32, u32) -> bool) -> usize {
        let mut place = self.home(hash);
        while let (other, number @ 1..) = self.slots[place]
            && !wanted(other, number - 1)
        {
            place = (place + 1) & (self.slots.len() - 1);
        }
        place
    }

    #[inline]
    fn place(&self, text: &str, hash: u32) -> usize {
        self.search(hash, |other, index| other == hash && self.texts.get(index) == text)
    }

    #[inline]
    fn index_hashed(&mut self, text: &str, hash: u32) -> u32 {
        if 3 * self.texts.len() >= 2 * self.slots.len() {
            self.grow();
        }
        let place = self.place(text, hash);
        if self.slots[place].1 == 0 {
            self.slots[place] = (hash, self.texts.push(text) + 1);
        }
        self.slots[place].1 - 1
    }

    #[cold]
    fn grow(&mut self) {
        let larger = vec![(0, 0); (2 * self.slots.len()).max(4)];
        memory::advise_huge_pages(&larger);
        for slot in std::mem::replace(&mut self.slots, larger).into_iter().filter(|slot| slot.1 != 0) {
            let place = self.search(slot.0, |_, _| false);
            self.slots[place] = slot;
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;

    #[test]
    fn texts_are_numbered_as_a_map_would_number_them() {
        let mut interner = Interner::default();
        // So many texts have several pairs with the same 32 bits of hash.
        for count in [3, 300_000, 1000_u64] {
            let (mut texts, mut map) = (Texts::default(), HashMap::new());
            (0..count).for_each(|at| _ = texts.push(&(at * at % 1_000_003 % (count - 1)).to_string()));
            (0..count).for_each(|at| _ = texts.push(&at.to_string()));
            let mut number = |text| {
                let next = map.len() as u32;
                *map.entry(text).or_insert(next)
            };
            let expected: Vec<u32> = texts.iter().map(&mut number).collect();
            assert_eq!(interner.find("0"), None);
            assert!(interner.indices(&texts) == expected);
            assert_eq!((interner.find("2"), interner.index("2")), (Some(map["2"]), map["2"]));
            assert_eq!((interner.find("x"), interner.take().len()), (None, map.len()));
        }
    }
}
