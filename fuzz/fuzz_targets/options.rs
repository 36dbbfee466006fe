//! Build options, and the directives that they stand for.

#![no_main]

use clsan_fuzz::World;
use clsan_lang::BuildOptions;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(options) = &BuildOptions::parse(text) {
        _ = World { source: b"A B(1) C\n#if A\n#endif\n", options }.preprocess();
    }
});
