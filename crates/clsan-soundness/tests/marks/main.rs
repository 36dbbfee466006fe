//! Marks must flow through arithmetic as unset bits do. The judge is the device itself: a result is
//! unset if it changes with the garbage in the unwritten bytes. `CLSAN_SEEDS=100..200` chooses other kernels.

#[allow(dead_code, reason = "the other suites use the rest")]
#[path = "../proofs/device.rs"]
mod device;
mod expression;

use clsan_cl::Handle;
use clsan_instrument::shadow::{Layout, Request};
use clsan_instrument::{Binding, CheckKind, Options, Tracked, Twin, instrument};
use clsan_instrument::{Ranges, buffer_marks};
use clsan_judge::{Random, Unit, parse_units};
use clsan_lang::Program;
use device::{Device, Range};
use expression::{HELPERS, SLOT, Writer};

/// The even ones must have exact marks.
const RESULTS: usize = 24;
const LAUNCHES_PER_KERNEL: usize = 40;
const KINDS_OF_GARBAGE: usize = 100;

/// Also tells how many bytes it reads.
fn source(seed: u64) -> (String, usize) {
    let mut writer = Writer { random: Random(seed), slots: 0 };
    let store = |index| format!("    out[{index}] = {};\n", writer.expression(3, index % 2 == 0));
    let stores: String = (0..RESULTS).map(store).collect();
    let head = "kernel void test(global const uchar *in, global uint *out)";
    (format!("{HELPERS}{head} {{\n{stores}}}\n"), SLOT * writer.slots)
}

struct Built<'a> {
    device: &'a Device,
    program: &'a Program,
    twin: &'a Twin,
    kernel: Handle,
}

impl Built<'_> {
    /// The results, and which of them were reported.
    fn run(&self, input: &[[u8; 4]], marks: &[[bool; 4]]) -> ([u32; RESULTS], [bool; RESULTS]) {
        let (twin, entry) = (self.twin, &self.twin.entries[0]);
        let memory = |size: usize| Binding::Memory {
            size: 4 * size as u64,
            offset: 0,
            address: None,
            flags: Default::default(),
        };
        let bindings = [memory(input.len()), memory(RESULTS)];
        let request = Request {
            bindings: &bindings,
            places: &[None; 2],
            allocations: &[],
            group_size: 1,
            groups: 1,
            work_items: 1,
            room: 0,
            largest_buffer: 0,
            reports_uniform_writes: false,
        };
        let shadows = Layout::new(twin, entry, &request).describe(entry, 1, &[0; 2]);
        let description = [entry.describe(twin.options, 0, false, &bindings), shadows].concat();
        self.device.api.set_argument(self.kernel, 3, &description).unwrap();

        let words =
            |bytes: &[[u8; 4]]| Vec::from_iter(bytes.iter().copied().map(u32::from_ne_bytes));
        let (mut results, mut written, mut log) =
            ([0; RESULTS], [0u32; RESULTS], vec![0; twin.log_layout().words()]);
        let unset = (0..).zip(marks.as_flattened()).filter(|it| *it.1);
        let unset = Ranges::from_iter(unset.map(|(at, _)| at..at + 1));
        let marks = buffer_marks::pack(4 * marks.len() as u64, &unset);
        let (mut input, mut marks) = (words(input), words(marks.as_chunks().0));
        let pointers = [
            (0, &mut input[..]),
            (1, &mut results),
            (2, &mut log),
            (4, &mut marks),
            (5, &mut written),
        ];
        let windows = pointers.map(|(index, words)| (index, words.as_mut_ptr().cast()));
        self.device.run(
            self.kernel,
            &windows,
            1,
            Range { offset: [0; 3], global: [1; 3], local: Some([1; 3]) },
        );

        let mut reported = [false; RESULTS];
        let faults = twin.log_layout().decode(&log).into_iter();
        for fault in faults.filter(|fault| twin.checks[fault.check].kind != CheckKind::UnsetWasRead)
        {
            let line =
                self.program.tokens.sources.position(twin.checks[fault.check].span).line as usize;
            reported[line - HELPERS.lines().count() - 2] = true;
        }
        (results, reported)
    }
}

/// Returns how many results were unset.
fn judge(built: &Built, bytes: usize, random: &mut Random) -> Result<usize, String> {
    let rarity = *random.pick(&[3, 10, 30]);
    let marks: Vec<_> = (0..bytes / 4).map(|_| [(); 4].map(|()| random.one_in(rarity))).collect();
    let byte = |random: &mut Random| [0, u8::MAX, random.below(256) as u8][random.below(3)];
    let mut input: Vec<_> = marks.iter().map(|_| [(); 4].map(|()| byte(random))).collect();
    let (first, reported) = built.run(&input, &marks);
    let mut varies = [false; RESULTS];
    for _ in 0..KINDS_OF_GARBAGE {
        let unwritten =
            input.as_flattened_mut().iter_mut().zip(marks.as_flattened()).filter(|it| *it.1);
        unwritten.for_each(|(own, _)| *own = byte(random));
        let (results, _) = built.run(&input, &marks);
        (0..RESULTS).for_each(|index| varies[index] |= results[index] != first[index]);
    }
    match (0..RESULTS)
        .find(|&index| varies[index] != reported[index] && (varies[index] || index % 2 == 0))
    {
        Some(index) if varies[index] => {
            Err(format!("`out[{index}]` is unset and was not reported"))
        }
        Some(index) => Err(format!("`out[{index}]` is set and was reported")),
        None => Ok(varies.iter().filter(|&&it| it).count()),
    }
}

#[test]
fn a_result_is_reported_if_garbage_changes_it() {
    // SAFETY: this is the only test, and nothing else reads the environment yet.
    unsafe { device::configure_pocl() };
    let all = || {
        let (device, mut unset, mut total) = (Device::open_pocl(), 0, 0);
        for seed in clsan_soundness::seeds_in("CLSAN_SEEDS").unwrap_or(0..3) {
            let (source, bytes) = source(seed);
            let program = parse_units(&[Unit::new(source.as_str(), "")]).unwrap();
            let options =
                Options { tracked: Tracked { unset: true, ..Tracked::NONE }, ..Options::default() };
            let twin = instrument(
                &program,
                &[program.kernel_named("test").unwrap()],
                options,
                &Default::default(),
            )
            .unwrap();
            let compiled = device.build(&twin.sources[0], "test")?;
            let (built, mut random) = (
                Built {
                    device: &device,
                    program: &program,
                    twin: &twin,
                    kernel: compiled.handle(),
                },
                Random(!seed),
            );
            for _ in 0..LAUNCHES_PER_KERNEL {
                unset += judge(&built, bytes, &mut random)
                    .map_err(|problem| format!("{source}\nseed {seed}: {problem}"))?;
                total += RESULTS;
            }
        }
        Ok::<_, String>((unset, total))
    };
    let (unset, total) =
        clsan_lang::with_large_stack(all).unwrap().unwrap_or_else(|problem| panic!("{problem}"));
    assert!(
        (total / 10..total * 9 / 10).contains(&unset),
        "the test shows too little: {unset} of {total} were unset"
    );
}
