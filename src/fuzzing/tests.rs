//! Damages each reader's good inputs in seeded ways.

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{RngSeed, TestRunner};

use super::READERS;

const CASES: u32 = 120;
const AWKWARD: [&[u8]; 10] =
    [b"\n", b"\r", b"(", b"}", b"-", b"0", b"4294967295", b"\xff", b"\0", "é".as_bytes()];

type Edit = (u8, Index, Index, u8);

fn damage(bytes: &mut Vec<u8>, (kind, at, from, amount): Edit) {
    if bytes.is_empty() {
        return;
    }
    let stretch = |start: Index| {
        let start = start.index(bytes.len());
        start..bytes.len().min(start + usize::from(amount % 48))
    };
    let (here, there) = (stretch(at), stretch(from));
    match kind {
        0 => bytes[here.start] ^= 1 << (amount % 8),
        1 => drop(bytes.drain(here)),
        2 => drop(bytes.splice(here.start..here.start, bytes[there].to_vec())),
        3 => drop(bytes.splice(here.start..=here.start, from.get(&AWKWARD).to_vec())),
        _ => bytes.truncate(here.start),
    }
}

#[test]
fn no_reader_panics_on_damaged_input() {
    for reader in READERS {
        let seeds = (reader.seeds)();
        assert!(seeds.len() >= 4, "{} has too few seeds", reader.name);
        let edit = (0..5u8, any::<Index>(), any::<Index>(), any::<u8>());
        let cases = (any::<Index>(), prop::collection::vec(edit, 1..4));
        let config = ProptestConfig {
            cases: CASES,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        };
        let outcome = TestRunner::new(config).run(&cases, |(seed, edits)| {
            let mut bytes = seed.get(&seeds).clone();
            edits.into_iter().for_each(|edit| damage(&mut bytes, edit));
            (reader.read)(&bytes);
            Ok(())
        });
        assert!(outcome.is_ok(), "{}: {outcome:?}", reader.name);
    }
}
