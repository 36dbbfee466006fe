//! An input is a whole file, or else a manifest that replaces the sample's. Few changes to a whole
//! file get past its checksums.

#![no_main]

use std::io::{Cursor, Write};

use clsan_capture::{Capture, Tolerance};
use clsan_fuzz::{on_large_stack, scratch};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

const SAMPLE: &[u8] = include_bytes!("../../crates/clsan-capture/tests/version-1.clcap");
const MANIFEST: &str = "capture.json";

fn sample_with(manifest: &[u8]) -> zip::result::ZipResult<Vec<u8>> {
    let (mut sample, mut copy) =
        (ZipArchive::new(Cursor::new(SAMPLE))?, ZipWriter::new(Cursor::new(Vec::new())));
    copy.start_file(
        MANIFEST,
        SimpleFileOptions::default().compression_method(CompressionMethod::Stored),
    )?;
    copy.write_all(manifest)?;
    let manifest = sample.index_for_name(MANIFEST);
    for index in (0..sample.len()).filter(|&index| Some(index) != manifest) {
        copy.raw_copy_file(sample.by_index_raw(index)?)?;
    }
    Ok(copy.finish()?.into_inner())
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let bytes = if input.starts_with(b"{") { sample_with(input).unwrap() } else { input.to_vec() };
    std::fs::write(scratch("c.clcap"), bytes).unwrap();
    if let Ok(capture) = Capture::open(&scratch("c.clcap"), 1 << 20) {
        let side =
            |memory: &clsan_capture::Memory| memory.after.clone().unwrap_or(memory.before.clone());
        let before: Vec<_> = capture.memory.iter().map(|memory| memory.before.clone()).collect();
        let after: Vec<_> = capture.memory.iter().map(side).collect();
        capture.differences([&before, &after], Tolerance::default());
        on_large_stack(|| _ = capture.parse());
    }
});
