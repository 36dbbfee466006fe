//! The HTML report, in a browser.

use clsan_report::{Extent, Finding, NdRange};

use crate::browser::{Shown, look, texts};
use crate::fragment;
use crate::samples::{MARKUP, complete_overflow, note, overflow_in, overflow_saying, race};
use crate::sandbox::Sandbox;

/// Where `part` starts and ends, as fractions of the width of `whole`.
fn across(part: &Shown, whole: &Shown) -> [f64; 2] {
    let fraction = |x: f64| (x - whole.left) / (whole.right - whole.left);
    [part.left, part.right].map(|x| (fraction(x) * 40.0).round() / 40.0)
}

#[test]
fn the_page_shows_the_line_the_buffer_the_range_and_both_sides_of_a_race() {
    let sandbox = Sandbox::new();
    sandbox.write("clsan.toml", "[[suppress]]\nkernel = 'known'");
    let findings = [complete_overflow(), race(), note(), overflow_in("known", "known.cl", 1)];
    sandbox.run_finding(&["--html", "page.html"], findings).exits(1);
    let [body, index, lines, marks, buffer, range, help, stack, sides, plane] = look(
        &sandbox,
        [
            "body",
            "nav a",
            "#finding-1 .source.own tr",
            "#finding-1 mark",
            "#finding-1 .buffer :is(.whole, .faulty, text)",
            "#finding-1 .ndrange :is(.whole, .faulty, figcaption)",
            "#finding-1 .help",
            "#finding-1 .stack li",
            "#finding-2 :is(mark, .label)",
            "#finding-2 .ndrange circle",
        ],
    );
    let body = &body[0].text;
    assert!(body.starts_with("clsan: 2 errors, 1 note, 1 suppressed"), "{body}");
    assert!(body.contains("launch 1, work-item (8, 0, 0)") && !body.contains("known.cl"), "{body}");
    assert_eq!(texts(&index)[1..], ["read of tile races with a write", "a binary"]);

    let source = [
        "2\t    int i = get_global_id(0);",
        "3\t    if (i < count)",
        "4\t        out[i] = i * i;",
        "index 8, but out holds 8 ints (32 bytes)",
        "5\t}",
    ];
    assert_eq!((texts(&lines), texts(&marks)), (source.into(), vec!["out[i]"]));

    // Four bytes after 32, and the last 24 work-items of 32.
    assert_eq!(across(&buffer[1], &buffer[0]), [1.0, 1.125]);
    assert_eq!(texts(&buffer[2..]), ["write of bytes 32 to 35", "out: 32 bytes"]);
    assert_eq!(across(&range[1], &range[0]), [0.25, 1.0]);
    assert!(range[2].text.starts_with("The faults lie within x = 8 to 31."), "{range:?}");

    assert_eq!(texts(&help), ["Help: 32 is a count", "Help: sizes are in bytes"]);
    assert_eq!(texts(&stack), ["launch at main.c:30", "main at main.c:52"]);
    assert_eq!(texts(&sides), ["tile[63 - i]", "tile[i]", "written here"]);
    let [other, own] = &plane[..] else { panic!("{plane:?}") };
    assert!(own.right < other.left && own.bottom < other.top, "(1, 2) and (6, 5): {plane:?}");
}

#[test]
fn the_page_shows_where_a_real_launch_went_wrong() {
    let sandbox = Sandbox::new();
    let kernel = "kernel void paint(global int *out, int from) {
        int x = get_global_id(0), y = get_global_id(1);
        if (x >= from && y >= 2 && y < 5)
            out[100 + x + 64 * y] = 1;
        out[0] = x;
    }";
    // The second launch is faulty in more places, but the picture is of the first.
    let host = "cl_mem out = clCreateBuffer(context, 0, 400, NULL, NULL);
        SET(kernel, 0, out);
        size_t offset[] = {8, 0}, global[] = {32, 8}, local[] = {8, 4};
        for (int from = 32; from > 0; from -= 16) {
            SET(kernel, 1, from);
            clEnqueueNDRangeKernel(queue, kernel, 2, offset, global, local, 0, NULL, NULL);
        }";
    sandbox.write("kernel.cl", kernel);
    sandbox.write("host.c", host);
    fragment::run(&sandbox, &["--checks", "default,race", "--html", "page.html"]).exits(1);
    let [marks, buffer, range, racers] = look(
        &sandbox,
        [
            "#finding-1 .own mark, #finding-2 :is(.own, .rival) mark",
            "#finding-1 .buffer figcaption",
            "#finding-1 .ndrange :is(h3, .whole, .faulty, figcaption)",
            "#finding-2 .ndrange circle",
        ],
    );
    assert_eq!(texts(&marks), ["out[100 + x + 64 * y]", "out[0]", "out[0]"]);
    assert_eq!(texts(&buffer), ["The access starts 640 bytes past the end."]);
    assert_eq!(range[0].text, "NDRange of 32 × 8, in groups of 8 × 4");
    assert_eq!(across(&range[2], &range[1]), [0.75, 1.0]);
    assert!(
        range[3].text.starts_with("The faults lie within x = 32 to 39, y = 2 to 4."),
        "{range:?}"
    );
    assert_eq!(racers.len(), 2);
}

#[test]
fn markup_stays_text_and_extremes_stay_in_the_picture() {
    let sandbox = Sandbox::new();
    let mut findings = vec![overflow_saying(MARKUP)];
    let extremes = [(i64::MIN, 0), (i64::MAX, 1), (-2, u64::MAX), (1 << 40, 1 << 40)];
    for ((offset, size), line) in extremes.into_iter().zip(1..) {
        let range = NdRange {
            dimensions: line,
            offset: [size; 3],
            global: [size; 3],
            local: Some([size; 3]),
        };
        let extent = Some(Extent { first: [size; 3], last: [size; 3] });
        let mut finding = Finding { range: Some(range), extent, ..overflow_in("k", "k.cl", line) };
        let access = finding.access.as_mut().unwrap();
        (access.offset, access.object_size) = (Some(offset), Some(size));
        findings.push(finding);
    }
    sandbox.run_finding(&["--html", "page.html"], findings).exits(1);
    let [foreign, marks, pictures, faults] = look(
        &sandbox,
        [
            "img, script, link, [src], [onerror], [href]:not([href^='#'])",
            "mark",
            "svg",
            "svg .faulty",
        ],
    );
    assert!(foreign.is_empty() && !sandbox.read("page.html").contains("<img"), "{foreign:?}");
    assert_eq!(marks[0].text, MARKUP.replace(['\x1b', '\u{ffff}'], "\u{fffd}"));
    assert_eq!((pictures.len(), faults.len()), (10, 12));
    for fault in faults {
        let holds = |svg: &Shown| {
            (svg.left..svg.right).contains(&fault.left)
                && (svg.top..svg.bottom).contains(&fault.top)
        };
        assert!(fault.right - fault.left > 5.0 && pictures.iter().any(holds), "{fault:?}");
    }
}

#[test]
fn a_page_does_not_call_a_run_clean_that_checked_nothing() {
    let sandbox = Sandbox::new();
    sandbox.run(&["run", "--html", "page.html", "true"]).exits(2);
    let page = sandbox.read("page.html");
    assert!(page.contains("nothing was checked") && !page.contains("no errors"), "{page}");
}
