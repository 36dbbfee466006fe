//! `clsan replay --trace`.

use super::{captured, replay};
use crate::support::sandbox::Sandbox;

/// The rows of a trace, without their files and source text.
fn trace(sandbox: &Sandbox, arguments: &[&str], status: i32) -> Vec<String> {
    let row = |row: &String| match &row.split("  ").collect::<Vec<_>>()[..] {
        [place, _, rest @ ..] => {
            format!("{} {}", place.rsplit(':').next().unwrap(), rest.join(" "))
        }
        _ => row.clone(),
    };
    replay(sandbox, arguments, status).rows()[2..].iter().map(row).collect()
}

fn with_kernel(source: &str, launch: &str) -> Sandbox {
    let sandbox = Sandbox::with_shared_cache();
    sandbox.write("k.cl", source);
    sandbox.write("k.sim", format!("k.cl k {launch}"));
    sandbox
}

#[test]
fn each_access_is_shown_once_with_its_line_place_and_value() {
    let source = "typedef struct { int id; float2 at; } Point;
        constant short table[3] = {10, 20, 30};
        int next(void) { return get_global_id(1); }
        int at(const local int *tile, int index) { return tile[index]; }
        kernel void k(global Point *points, global int *counts, global float *raw) {
            local int tile[2];
            int i = get_local_id(0), own[2] = {0};
            tile[i] = table[i + next()];
            barrier(CLK_LOCAL_MEM_FENCE);
            if (get_global_id(0) != 1 || get_global_id(1) != 1) return;
            global Point *point = points + i++;
            point->at.y += at(tile, 0);
            own[--i] = counts[counts[0]++];
            points[0] = *point;
            vstore2(vload2(1, raw) * 2, 0, raw);
            raw[3] = fract(2.25f, raw + 2) + atomic_add(counts + 1, own[1]);
        }";
    let launch = "2 2 1 2 1 1\n<size=32 int fill=0>\n<size=12> 2 5 7\n<size=16> 1 2 3 4";
    let run = replay(&with_kernel(source, launch), &["k.sim", "--trace", "1,1,0"], 0);
    let expected = [
        "Work-item (1, 1, 0) of `k`:",
        "Line  Source  Access  Place  Value",
        "k.cl:8  table[i + next()]  load  table[2]  30",
        "k.cl:8  tile[i]  store  tile[1]  30",
        "k.cl:12  point->at.y  load  points[1].at.y  0.0",
        "k.cl:4  tile[index]  load  tile[0]  20",
        "k.cl:12  point->at.y  store  points[1].at.y  20.0",
        "k.cl:13  counts[0]  load  counts[0]  2",
        "k.cl:13  counts[0]  store  counts[0]  3",
        "k.cl:13  counts[counts[0]++]  load  counts[2]  7",
        "k.cl:13  own[--i]  store  own[1]  7",
        "k.cl:14  *point  load  points[1]  {.id = 0, .at = (0.0, 20.0)}",
        "k.cl:14  points[0]  store  points[0]  {.id = 0, .at = (0.0, 20.0)}",
        "k.cl:15  vload2(1, raw)  vload2  raw[2 to 3]  (3.0, 4.0)",
        "k.cl:15  vstore2(vload2(1, raw) * 2, 0, raw)  vstore2  raw[0 to 1]  (6.0, 8.0)",
        "k.cl:16  fract(2.25f, raw + 2)  store  raw[2]  2.0",
        "k.cl:16  own[1]  load  own[1]  7",
        "k.cl:16  atomic_add(counts + 1, own[1])  atomic_add  counts[1]  5",
        "k.cl:16  raw[3]  store  raw[3]  5.25",
    ];
    assert_eq!(run.rows(), expected, "{run}");
}

#[test]
fn a_faulty_access_is_marked_and_variables_can_be_followed() {
    let source = "kernel void k(global int *out, local int *tile) {
            int i = get_global_id(0), j = i++;
            i *= 100000;
            out[i] = out[j - 1] + 1;
            event_t copied = async_work_group_copy(tile, out, 1, 0);
            wait_group_events(1, &copied);
        }";
    let sandbox = with_kernel(source, "1 1 1 1 1 1\n<size=8 fill=7>\n<size=4>");
    let expected = [
        "2 set i 0",
        "2 set i 1",
        "2 set j 0",
        "3 set i 100000",
        "4 load out[-1], out of bounds 0",
        "4 store out[100000], out of bounds 1",
        "The trace leaves out calls of `async_work_group_copy`.",
    ];
    assert_eq!(trace(&sandbox, &["k.sim", "--trace", "0", "--trace-variables"], 1), expected);
}

#[test]
fn a_long_trace_says_what_it_lacks() {
    let source = "kernel void k(global long16 *a) { for (int i = 0; i < 30000; i++) a[0] = i; }";
    let sandbox = with_kernel(source, "1 1 1 1 1 1 <size=128 fill=0>");
    let rows = trace(&sandbox, &["k.sim", "--trace", "0", "--no-checks"], 0);
    let lacking = 30000 - (rows.len() - 1);
    assert_eq!(
        rows[rows.len() - 1],
        format!("The trace is full, and lacks the last {lacking} accesses.")
    );
}

#[test]
fn images_aliases_and_stored_pointers_are_traced_in_a_capture() {
    let rows = trace(&captured("every_kind").sandbox, &["captures", "--trace", "3"], 0);
    for expected in [
        "10 store low[33] 101",
        "12 read_imagef picture at (1.375, 0.75) (11.0, 0.0, 0.0, 1.0)",
        "13 write_imageui canvas at (1, 1) (1, 2, 3, 1)",
        "14 load high[1] 101",
        "15 store own[1].z 1.0",
        "16 load nodes[-1].count 5",
    ] {
        assert!(rows.iter().any(|row| row == expected), "{expected}\n{rows:#?}");
    }
}
