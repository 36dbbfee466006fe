//! Findings for the tests of reports to play with.

use clsan_report::{
    Access, Extent, Finding, Frame, Hint, Kind, Location, Mode, NdRange, Related, Severity,
    Snippet, WorkItem,
};

use crate::sandbox::overflow;

/// Ends every element and attribute, runs a script, and clears a terminal.
pub const MARKUP: &str = "\"'></style></svg>]]><img src=x onerror=alert(1)>&amp;{0}\x1b[2J\u{ffff}";

pub fn location(before: &str, highlighted: &str, after: &str) -> Location {
    let text = [before, highlighted, after].concat();
    Location {
        file: "squares.cl".into(),
        line: 4,
        column: before.chars().count() as u32 + 1,
        snippet: Some(Snippet::new(text, before.len()..before.len() + highlighted.len())),
    }
}

pub fn detailed_overflow() -> Finding {
    let created = Location { file: "main.c".into(), line: 21, column: 5, snippet: None };
    Finding {
        label: Some("index 8, but `out` holds 8 ints (32 bytes)".into()),
        kernel: Some("squares".into()),
        location: Some(location("        ", "out[i]", " = i * i;")),
        count: 12,
        launch: Some(1),
        access: Some(Access {
            mode: Mode::Write,
            space: "global".into(),
            object: Some("out".into()),
            offset: Some(32),
            size: Some(4),
            object_size: Some(32),
        }),
        work_item: Some(WorkItem { global: [8, 0, 0], local: [0, 0, 0], group: [1, 0, 0] }),
        related: vec![Related::new(created, "buffer created here")],
        notes: vec!["`out` is argument 0".into()],
        help: Some("sizes are in bytes".into()),
        ..overflow()
    }
}

pub fn frame(function: &str, line: u32) -> Frame {
    Frame { function: Some(function.into()), file: Some("main.c".into()), line: Some(line) }
}

/// An overflow at `line` of `file`, in the kernel `kernel`.
pub fn overflow_in(kernel: &str, file: &str, line: u32) -> Finding {
    let location = Location { file: file.into(), line, ..location("    ", "out[i]", " = 0;") };
    Finding { kernel: Some(kernel.into()), location: Some(location), ..detailed_overflow() }
}

/// Has every field that an overflow can have.
pub fn complete_overflow() -> Finding {
    let mut finding = Finding {
        range: Some(NdRange {
            dimensions: 1,
            offset: [0; 3],
            global: [32, 1, 1],
            local: Some([8, 1, 1]),
        }),
        extent: Some(Extent { first: [8, 0, 0], last: [31, 0, 0] }),
        notes: vec!["`out` is argument 0, created at main.c:21, launched at main.c:30".into()],
        stack: vec![frame("launch", 30), frame("main", 52)],
        hints: vec![Hint { id: "size-in-elements".into(), message: "32 is a count".into() }],
        ..detailed_overflow()
    };
    let snippet = finding.location.as_mut().unwrap().snippet.as_mut().unwrap();
    snippet.before = vec!["    int i = get_global_id(0);".into(), "    if (i < count)".into()];
    snippet.after = vec!["}".into()];
    finding
}

pub fn race() -> Finding {
    let item = |x, y| Some(WorkItem { global: [x, y, 0], local: [x, y, 0], group: [0; 3] });
    let write = Location { line: 2, ..location("    ", "tile[i]", " = i;") };
    let access = detailed_overflow().access.unwrap();
    Finding {
        kernel: Some("reverse".into()),
        location: Some(location("    out[i] = ", "tile[63 - i]", ";")),
        launch: Some(1),
        access: Some(Access {
            mode: Mode::Read,
            object: Some("tile".into()),
            offset: Some(8),
            ..access
        }),
        work_item: item(1, 2),
        range: Some(NdRange { dimensions: 2, offset: [0; 3], global: [8, 8, 1], local: None }),
        related: vec![Related { work_item: item(6, 5), ..Related::new(write, "written here") }],
        ..Finding::new(Kind::DataRace, Severity::Error, "read of `tile` races with a write")
    }
}

/// Has no place at all.
pub fn note() -> Finding {
    Finding::new(Kind::Unchecked, Severity::Note, "a binary")
}

/// Has `text` wherever a program can put its own.
pub fn overflow_saying(text: &str) -> Finding {
    let mut place = Location { file: text.into(), ..location(text, text, text) };
    let snippet = place.snippet.as_mut().unwrap();
    (snippet.before, snippet.after) = (vec![text.into()], vec![text.into()]);
    let complete = complete_overflow();
    let access = complete.access.clone().unwrap();
    Finding {
        message: text.into(),
        label: Some(text.into()),
        kernel: Some(text.into()),
        location: Some(place.clone()),
        access: Some(Access { space: text.into(), object: Some(text.into()), ..access }),
        related: vec![Related::new(place, text)],
        notes: vec![text.into()],
        help: Some(text.into()),
        stack: vec![
            Frame { function: Some(text.into()), file: Some(text.into()), line: Some(1) };
            2
        ],
        hints: vec![Hint { id: text.into(), message: text.into() }],
        ..complete
    }
}
