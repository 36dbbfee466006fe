//! The capture file. `version-1.clcap` was written by the first release, from `every_kind` in
//! `clsan/tests/hosts/replayed.c`, and must never be written again.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use clsan_capture::{
    Access, Bytes, Capture, DEFAULT_LIMIT, Memory, Packing, Storage, Tolerance, Value,
};
use serde_json::json;
use tempfile::NamedTempFile;

fn sample_path() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/version-1.clcap")
}

fn sample() -> Capture {
    Capture::open(&sample_path(), DEFAULT_LIMIT).unwrap()
}

fn ints(bytes: &[u8]) -> Vec<i32> {
    bytes.as_chunks().0.iter().map(|&int| i32::from_le_bytes(int)).collect()
}

fn written(capture: &Capture, packing: Packing) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    capture.write(file.as_file(), packing, &mut |_| ()).unwrap();
    file
}

#[test]
fn the_sample_of_version_1_opens() {
    let capture = sample();
    let origin = capture.origin.as_ref().unwrap();
    assert_eq!((&*capture.kernel, &*origin.device.driver_version), ("mix_all", "3.1+debian"));
    assert_eq!((capture.range.first_id(), capture.range.sizes()), ([2, 0, 0], [4, 1, 1]));
    let unit = &capture.units[0];
    assert_eq!((&*unit.options, unit.file_at(3)), ("-I include -DBONUS=7", Some(("mix.cl", 3))));
    assert_eq!(
        (&*unit.headers[1].path, &*unit.headers[1].text),
        ("include/step.h", &b"#define STEP 100\n"[..])
    );

    let argument = |name| capture.arguments.iter().find(|it| it.name == name).unwrap();
    let Value::Bytes { bytes } = &argument("scale").value else { panic!() };
    let scale = argument("scale").layout.as_ref().unwrap().show(bytes, capture.byte_order);
    assert_eq!(scale, "{.factor = 3, .tag = 107, .bias = 0.5}");
    assert_eq!(argument("low").value, argument("again").value);
    let high = Value::Buffer { memory: 1, offset: 128, size: 256, access: Access::ReadOnly };
    assert_eq!(argument("high").value, high);
    assert_eq!(argument("tile").value, Value::Local { size: 8 });
    assert_eq!(argument("nothing").value, Value::Null);
    assert_eq!(argument("nodes").value, Value::Pointer { memory: 5, offset: 16 });
    let (addressing, filter) = (opencl_sys::CL_ADDRESS_REPEAT, opencl_sys::CL_FILTER_NEAREST);
    assert_eq!(argument("sampler").value, Value::Sampler { normalized: true, addressing, filter });
    assert!(
        matches!(argument("canvas").value, Value::Image { image, .. } if image.region == [4, 2, 1])
    );
    assert_eq!(capture.memory[4].storage, Storage::Host { page_offset: 16 });

    let outputs = capture.outputs().unwrap();
    assert_eq!(ints(&capture.memory[1].before), Vec::from_iter(128..224));
    assert_eq!(ints(&outputs[1])[32..36], [102, 101, 104, 103]);
    assert_eq!(ints(&outputs[7]), [0, 5, 10, 15]);
    let (program, kernel) = capture.parse().unwrap();
    assert_eq!(program[kernel].parameter_types.len(), capture.arguments.len());
}

#[test]
fn what_is_written_is_read_back_at_any_size() {
    let mut capture = sample();
    let large: Vec<u8> = (0..17u32 << 20).map(|index| (index >> 12) as u8).collect();
    let memory = capture.add_buffer("out", large.into());
    capture.memory[memory].unset = vec![[0, 3], [9, 12]];
    for packing in [Packing::Stored, Packing::Compressed] {
        assert_eq!(
            Capture::open(written(&capture, packing).path(), DEFAULT_LIMIT).unwrap(),
            capture
        );
    }
}

#[test]
fn a_full_disk_is_an_error() {
    let full = File::options().write(true).open("/dev/full").unwrap();
    let error = sample().write(&full, Packing::Compressed, &mut |_| ()).unwrap_err();
    assert_eq!(error.kind(), std::io::ErrorKind::StorageFull);
}

/// Why the sample is refused once it has been changed.
fn refusal(change: impl FnOnce(&mut serde_json::Value, &mut Vec<(String, Vec<u8>)>)) -> String {
    let mut archive = zip::ZipArchive::new(File::open(sample_path()).unwrap()).unwrap();
    let entry = |index| {
        let (mut entry, mut bytes) = (archive.by_index(index).unwrap(), Vec::new());
        entry.read_to_end(&mut bytes).unwrap();
        (entry.name().unwrap().into_owned(), bytes)
    };
    let mut entries: Vec<_> = (0..17).map(entry).collect();
    let (name, manifest) = entries.pop().unwrap();
    let mut manifest = serde_json::from_slice(&manifest).unwrap();
    change(&mut manifest, &mut entries);
    entries.push((name, manifest.to_string().into()));
    let file = NamedTempFile::new().unwrap();
    let mut archive = zip::ZipWriter::new(file.as_file());
    for (name, bytes) in entries {
        archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(&bytes).unwrap();
    }
    archive.finish().unwrap();
    Capture::open(file.path(), DEFAULT_LIMIT)
        .map_or_else(|error| error.to_string(), |_| "opened".into())
}

#[test]
fn a_misleading_manifest_is_refused_with_the_cause() {
    let layout = json!({"array": {"element": {"scalar": "long"}, "length": u64::MAX}});
    for (field, value, cause) in [
        ("/version", json!(2), "format version 2, and this clsan reads up to 1"),
        ("/format", json!("other"), "not a capture"),
        ("/units/0/source", json!("../../source.cl"), "`../../source.cl` points outside"),
        ("/units/0/source", json!("/etc/hostname"), "`/etc/hostname` points outside"),
        ("/units/0/source", json!("gone.cl"), "corrupt: gone.cl"),
        ("/units/0/headers/0/path", json!("a/../../../b.h"), "`a/../../../b.h` points outside"),
        ("/units/0/folder", json!("/../up"), "the folder `/../up` points outside"),
        ("/units", json!([]), "no source"),
        ("/range/global", json!([u64::MAX]), "more than 2^48 work-items"),
        ("/range/local", json!([1, 1]), "as many in each list"),
        (
            "/arguments/0/size",
            json!(1u64 << 60),
            "`out` has 1152921504606846976 bytes at 0, in a memory of 48",
        ),
        ("/arguments/2/offset", json!(u64::MAX), "`high` has 256 bytes at 18446744073709551615"),
        ("/arguments/2/memory", json!(8), "`high` names a memory that does not exist"),
        ("/arguments/2/memory", json!(-1), "capture.json: invalid value"),
        ("/arguments/1/layout", layout, "`low` has an impossible layout"),
        ("/arguments/0/layout/struct/fields/2/offset", json!(9), "`out` has an impossible layout"),
        ("/arguments/5/size", json!(1u64 << 40), "`tile` asks for 1099511627776 bytes"),
        (
            "/arguments/7/image/region/2",
            json!(u64::MAX),
            "`picture` has 18446744073709551615 bytes",
        ),
        ("/arguments/7/image/texel_size", json!(0), "`picture` has an impossible shape"),
        ("/memory/0/after", json!("low.after.npy"), "memory 0 changes its size"),
        ("/memory/0/before", json!("source/0.cl"), "not a NumPy array"),
        ("/memory/0/kind", json!("image"), "`out` is in the wrong kind of memory"),
        ("/memory/0/unset", json!([[4, 49]]), "memory 0 has `unset` parts"),
        ("/memory/4/page_offset", json!(4096), "impossible `page_offset`"),
    ] {
        let said = refusal(|manifest, _| *manifest.pointer_mut(field).unwrap() = value);
        assert!(said.contains(cause), "{field}: {said}");
    }
    let said = refusal(|_, entries| entries.push(("a/../../b".into(), Vec::new())));
    assert!(said.contains("the entry `a/../../b` points outside"), "{said}");
    assert_eq!(refusal(|manifest, _| manifest["from_a_later_release"] = json!(1)), "opened");
    let said = Capture::open(&sample_path(), 100).unwrap_err().to_string();
    assert_eq!(said, "its memory takes 640 bytes, and --capture-limit is 100");
}

#[test]
fn damage_is_refused_or_changes_nothing() {
    let (whole, expected, file) =
        (fs::read(sample_path()).unwrap(), sample(), NamedTempFile::new().unwrap());
    let open = |bytes: &[u8]| {
        fs::write(&file, bytes).unwrap();
        Capture::open(file.path(), DEFAULT_LIMIT)
    };
    for at in (0..whole.len()).step_by(7) {
        let said = open(&whole[..at]).unwrap_err().to_string();
        assert!(said.contains("truncated or corrupt"), "cut at {at}: {said}");
        let mut damaged = whole.clone();
        damaged[at] ^= 1 << (at % 8);
        assert!(open(&damaged).map_or(true, |capture| capture == expected), "flipped at {at}");
    }
}

/// The differences between the sample's outputs and those with some bytes replaced.
fn differences(edits: &[(usize, usize, &[u8])], tolerance: Tolerance) -> Vec<String> {
    let capture = sample();
    let (recorded, mut changed) = (capture.outputs().unwrap(), capture.outputs().unwrap());
    for &(memory, at, bytes) in edits {
        let mut contents = changed[memory].to_vec();
        contents[at..][..bytes.len()].copy_from_slice(bytes);
        changed[memory] = contents.into();
    }
    let all = capture.differences([&recorded, &changed], tolerance).into_iter();
    all.map(|it| {
        format!("{} {} {} {}/{}", it.place, it.values[0], it.values[1], it.count, it.total)
    })
    .collect()
}

#[test]
fn differences_are_told_in_the_kernels_types() {
    let exact = |edits: &[(usize, usize, &[u8])]| differences(edits, Tolerance::default());
    assert_eq!(exact(&[(0, 16, &[255]), (0, 36, &[0; 4])]), ["out[1].tag 107 -1 2/4"]);
    assert_eq!(exact(&[(1, 132, &[9])]), ["low[33] 101 9 1/64", "high[1] 101 9 1/64"]);
    assert_eq!(exact(&[(3, 25, &[7])]), ["canvas(2, 1)[1] 2 7 1/8"]);
    assert_eq!(exact(&[(4, 24, &1.5f32.to_le_bytes())]), ["own[1].z 1.0 1.5 1/4"]);
    assert_eq!(
        exact(&[(5, 8, &[6]), (7, 4, &[0])]),
        ["nodes[-1].count 5 6 1/2", "memory-7[4] 5 0 1/16"]
    );
    // Padding, the fourth lane, and the sign of zero.
    assert_eq!(exact(&[(0, 5, &[1]), (4, 12, &[1]), (4, 3, &[0x80])]), [""; 0]);
}

#[test]
fn floats_agree_within_any_of_the_tolerances() {
    let agrees = |value: f32, ulps, relative, absolute| {
        differences(&[(4, 24, &value.to_le_bytes())], Tolerance { ulps, relative, absolute })
            .is_empty()
    };
    let near = 1.0 + 3.0 * f32::EPSILON;
    assert!(agrees(near, 3, 0.0, 0.0) && !agrees(near, 2, 0.0, 0.0));
    assert!(agrees(1.25, 0, 0.2, 0.0) && !agrees(1.25, 0, 0.19, 0.0));
    assert!(agrees(-1.0, 0, 0.0, 2.0) && !agrees(-1.0, 0, 0.0, 1.9));
    assert!(!agrees(f32::NAN, u64::MAX, 1e9, 1e9) && !agrees(f32::INFINITY, u64::MAX, 1e9, 1e9));

    let mut capture = sample();
    let nans = [0xff, 0x7f].map(|sign| Bytes::from([0, 0, 0xc1, sign].repeat(16)));
    capture.memory[4] = Memory::buffer(nans[0].clone());
    let sides = nans.map(|own| {
        let mut outputs = sample().outputs().unwrap();
        outputs[4] = own;
        outputs
    });
    assert_eq!(capture.differences([&sides[0], &sides[1]], Tolerance::default()), []);
}
