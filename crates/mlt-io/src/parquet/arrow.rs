//! The schema that Arrow's writers leave in the footer: a message in FlatBuffers, of which only time zones are needed.
//!
//! The numbers of the slots are those of Arrow's `Message.fbs` and `Schema.fbs`. Each function gives `None` for what is
//! absent or lies outside the bytes.

/// A table in FlatBuffers: a field, or the schema that holds the outermost ones.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    bytes: &'a [u8],
    at: usize,
    /// The slot that lists the fields within.
    children: usize,
}

impl<'a> Node<'a> {
    pub fn schema(message: &'a [u8]) -> Option<Self> {
        // A mark, which early writers lack, and a length come first.
        let bytes = message.strip_prefix(&[0xFF; 4]).unwrap_or(message).get(4..)?;
        let root = Self { bytes, at: 0, children: 1 }.follow(0)?;
        root.follow(root.slot(2)?)
    }

    /// Returns the field at `index` within, if it has this `name`.
    pub fn child(self, index: usize, name: &str) -> Option<Self> {
        let list = self.follow(self.slot(self.children)?)?.at;
        let field = self.follow(list + 4 + 4 * index).filter(|_| Some(index) < self.length(list))?;
        (field.text(0).unwrap_or_default() == name.as_bytes()).then_some(Self { children: 5, ..field })
    }

    /// Returns the zone of a field of timestamps.
    pub fn zone(self) -> Option<&'a [u8]> {
        const TIMESTAMP: u8 = 10;
        self.read(self.slot(2)?).filter(|&kind| kind == [TIMESTAMP])?;
        self.follow(self.slot(3)?)?.text(1).filter(|zone| !zone.is_empty())
    }

    fn read<const N: usize>(self, at: usize) -> Option<[u8; N]> {
        self.bytes.get(at..)?.first_chunk().copied()
    }

    fn length(self, at: usize) -> Option<usize> {
        Some(u32::from_le_bytes(self.read(at)?) as usize).filter(|&length| length <= self.bytes.len())
    }

    fn follow(self, at: usize) -> Option<Self> {
        Some(Self { at: at + self.length(at)?, ..self })
    }

    /// Returns where the value in a slot lies.
    fn slot(self, slot: usize) -> Option<usize> {
        let back = i32::from_le_bytes(self.read(self.at)?).checked_neg()?;
        let (places, entry) = (self.at.checked_add_signed(back as isize)?, 4 + 2 * slot);
        let short = |at| self.read(at).map(|bytes| usize::from(u16::from_le_bytes(bytes)));
        short(places).filter(|&size| entry < size)?;
        short(places + entry).filter(|&offset| offset > 0).map(|offset| self.at + offset)
    }

    fn text(self, slot: usize) -> Option<&'a [u8]> {
        let at = self.follow(self.slot(slot)?)?.at;
        self.bytes.get(at + 4..)?.get(..self.length(at)?)
    }
}
