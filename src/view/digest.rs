//! The Fowler–Noll–Vo hash, FNV-1a. Links store its results, so they must never change.

/// One width of the hash.
#[derive(Clone, Copy)]
pub struct Fnv {
    offset_basis: u64,
    prime: u64,
    mask: u64,
}

impl Fnv {
    pub const BITS_32: Self =
        Self { offset_basis: 0x811c_9dc5, prime: 0x100_0193, mask: u32::MAX as u64 };
    pub const BITS_64: Self =
        Self { offset_basis: 0xcbf2_9ce4_8422_2325, prime: 0x100_0000_01b3, mask: u64::MAX };

    /// The items are usually bytes. A wider item is mixed in whole, in one step.
    pub fn digest(self, items: impl IntoIterator<Item = impl Into<u64>>) -> u64 {
        let mix = |hash: u64, item: u64| (hash ^ item).wrapping_mul(self.prime);
        items.into_iter().map(Into::into).fold(self.offset_basis, mix) & self.mask
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_widths_give_the_published_values() {
        assert_eq!(Fnv::BITS_32.digest(*b"foobar"), 0xbf9c_f968);
        assert_eq!(Fnv::BITS_64.digest(*b"foobar"), 0x8594_4171_f739_67e8);
    }
}
