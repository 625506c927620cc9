//! Fuzzes the reader that `SLOTSCOPE_READER` names. `./x fuzz-readers` runs it.

#![no_main]

use std::sync::LazyLock;
use std::{env, fs};

use slotscope::fuzzing::{READERS, Reader};

static READER: LazyLock<&Reader> = LazyLock::new(|| {
    let name = env::var("SLOTSCOPE_READER").unwrap_or_default();
    READERS.iter().find(|reader| reader.name == name).unwrap_or_else(|| {
        READERS.iter().for_each(|reader| println!("{}", reader.name));
        std::process::exit(if name.is_empty() { 0 } else { 2 })
    })
});

fn write_seeds() {
    let reader = *READER;
    let Ok(corpus) = env::var("SLOTSCOPE_CORPUS") else { return };
    for (index, seed) in (reader.seeds)().iter().enumerate() {
        fs::write(format!("{corpus}/seed-{index}"), seed).expect("the corpus is writable");
    }
}

libfuzzer_sys::fuzz_target!(init: write_seeds(), |bytes: &[u8]| (READER.read)(bytes));
