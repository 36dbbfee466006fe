//! Wherever the prover drops the race or the uninit check, the twin that tracks everything must find
//! nothing. Nor must it in a launch that an earlier one has settled. `CLSAN_SEEDS=100..200` chooses other kernels.

#[allow(dead_code, reason = "the other suite uses the rest")]
#[path = "../proofs/device.rs"]
mod device;
mod kernel;

use clsan_cl::Handle;
use clsan_instrument::buffer_marks;
use clsan_instrument::shadow::{Layout, NEVER_WRITTEN, Place, Request};
use clsan_instrument::{
    Binding, CheckKind, Fault, ObjectKind, Options, Ranges, Site, Twin, instrument, luck_in,
};
use clsan_judge::{ALL_TRACKED, Random, Unit, parse_units};
use clsan_lang::{Program, Span};
use clsan_prove::{
    Argument, BUDGET, Clearance, Group, Launch, Memory, NdRange, Needs, Overlap, Proof, Prover,
};
use device::{Device, Range};
use kernel::{ELEMENTS, KNOBS, STEPS};

const LAUNCHES_PER_KERNEL: usize = 400;
const BYTES: u64 = 4 * ELEMENTS;
const POINTERS: usize = 5;
const SCRATCH: usize = 3;

#[derive(Clone, Debug)]
struct Case {
    groups: [u64; 2],
    size: [u64; 2],
    /// The prover is told that the driver chooses the size.
    is_size_withheld: bool,
    /// `a` and `b` are one buffer.
    is_in_place: bool,
    reports_uniform_writes: bool,
    /// Of `a`.
    written: u64,
    values: Vec<i32>,
    /// The prover is not told where they overlap.
    is_overlap_withheld: bool,
    /// What each buffer holds.
    data: [i32; POINTERS],
}

impl Case {
    fn generate(random: &mut Random) -> Self {
        let size = *random.pick(&[[1, 1], [2, 1], [4, 1], [4, 1], [8, 1], [2, 2], [3, 2]]);
        let steps = (0..STEPS)
            .map(|step| i32::from(random.one_in(4) ^ (step % 4 == 2 || step < 2)) << step)
            .sum();
        let rounds = *random.pick(&[1, 1, 2, 70]);
        let knobs = (0..KNOBS).map(|_| *random.pick(&[0, 1, 1, 2, 3, 4, 4, 8]));
        let values = [steps, rounds].into_iter().chain(knobs).collect();
        Self {
            groups: *random.pick(&[[1, 1], [2, 1], [3, 1], [2, 2]]),
            size,
            is_size_withheld: random.one_in(6),
            is_in_place: random.one_in(8),
            reports_uniform_writes: random.one_in(3),
            written: if random.one_in(2) { BYTES / 2 + 4 * random.below(12) as u64 } else { BYTES },
            values,
            is_overlap_withheld: random.one_in(2),
            data: [(); POINTERS].map(|()| random.below(5) as i32),
        }
    }

    /// The same with other data in some buffers, and perhaps another value.
    fn like(&self, random: &mut Random) -> Self {
        let change = |data| if random.one_in(3) { data } else { data + 1 + random.below(4) as i32 };
        let mut other = Self { data: self.data.map(change), ..self.clone() };
        if random.one_in(2) {
            other.values[2 + random.below(KNOBS)] = random.below(5) as i32;
        }
        other
    }

    fn global(&self) -> [u64; 3] {
        [self.groups[0] * self.size[0], self.groups[1] * self.size[1], 1]
    }

    fn written(&self, pointer: usize) -> u64 {
        if pointer == 0 || (pointer == 1 && self.is_in_place) { self.written } else { BYTES }
    }

    fn launch(&self) -> Launch {
        let memory = |_| {
            let (is_read_only, is_write_only) = (false, false);
            Argument::Memory(Memory {
                size: BYTES,
                offset: 0,
                alignment: 4,
                is_read_only,
                is_write_only,
            })
        };
        let values = self.values.iter().map(|value| Argument::Bytes(value.to_le_bytes().into()));
        let group = match self.is_size_withheld {
            true => Group::AtMost(8),
            false => Group::Given([self.size[0], self.size[1], 1]),
        };
        Launch {
            range: NdRange { dimensions: 2, offset: [0; 3], global: self.global(), group },
            arguments: (0..POINTERS).map(memory).chain(values).collect(),
            overlap: match self.is_in_place {
                true if self.is_overlap_withheld => Overlap::Anywhere,
                true => {
                    Overlap::At((0..POINTERS).map(|at| (if at == 1 { 0 } else { at }, 0)).collect())
                }
                false => Overlap::None,
            },
        }
    }

    /// Of `pattern`, which knows no more than the launch. Also gives the marks that it expects afterwards.
    fn prove(
        &self,
        prover: &Prover,
        program: &Program,
        pattern: &Launch,
    ) -> (Proof, Option<Vec<Vec<u32>>>) {
        let (proof, (footprints, _)) = (
            prover.prove(program, pattern, BUDGET),
            prover.footprints(program, &self.launch(), BUDGET),
        );
        let unwritten: Vec<_> =
            (0..POINTERS).map(|at| Ranges::from(self.written(at)..BYTES)).collect();
        let (needs, mut marks) = (Needs::of(&proof, &footprints, &unwritten), self.marks());
        for byte in needs.fills.iter().flat_map(|(_, bytes)| bytes.parts()).flat_map(Clone::clone) {
            marks[0][byte as usize / 32] &= !(1 << (byte % 32));
        }
        (
            prover.with_tracked(program, &proof, &needs.tracked),
            (marks != self.marks()).then_some(marks),
        )
    }

    fn marks(&self) -> Vec<Vec<u32>> {
        let packed = |at| buffer_marks::pack(BYTES, &Ranges::from(self.written(at)..BYTES));
        let words = |at| packed(at).as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
        (0..POINTERS).map(words).collect()
    }

    /// Also gives the marks of the buffers, if the launch wrote to a part that was not written.
    fn run(
        &self,
        device: &Device,
        twin: &Twin,
        kernel: Handle,
    ) -> (Vec<Fault>, Option<Vec<Vec<u32>>>) {
        let (api, entry) = (device.api, &twin.entries[0]);
        let memory =
            Binding::Memory { size: BYTES, offset: 0, address: None, flags: Default::default() };
        let bindings: Vec<_> = (0..entry.parameters.len())
            .map(|at| if at < POINTERS { memory } else { Binding::Value })
            .collect();
        let buffer_of = |pointer: usize| if pointer == 1 && self.is_in_place { 0 } else { pointer };
        let places: Vec<_> = (0..bindings.len())
            .map(|at| Some(Place { memory: buffer_of(at) as u64, start: 0 }))
            .collect();
        let request = Request {
            bindings: &bindings,
            places: &places,
            allocations: &[],
            group_size: self.size[0] * self.size[1],
            groups: self.groups[0] * self.groups[1],
            work_items: self.global().into_iter().product(),
            room: 1 << 30,
            largest_buffer: 1 << 30,
            reports_uniform_writes: self.reports_uniform_writes,
        };
        let layout = Layout::new(twin, entry, &request);
        let words =
            |bytes: u64, byte: u8| vec![u64::from_ne_bytes([byte; 8]); bytes as usize / 8 + 1];
        let filled = |data| Vec::from_iter((0..ELEMENTS as i32).map(|at| (at + 1) * data % 5));
        let mut buffers = self.data.map(filled);
        let mut marks = self.marks();
        let (mut log, before) = (vec![0u32; twin.log_layout().words()], marks.clone());
        let (mut cells, mut local_marks) =
            (words(layout.cell_bytes, 0), words(layout.local_mark_bytes, NEVER_WRITTEN));

        let pointers = (0..POINTERS).filter(|&at| at != SCRATCH);
        let mut windows: Vec<_> =
            pointers.map(|at| (at, buffers[buffer_of(at)].as_mut_ptr().cast())).collect();
        windows.push((bindings.len(), log.as_mut_ptr().cast()));
        let shared = [
            (twin.shadows.has_cells, &mut cells),
            (twin.shadows.has_local_argument(), &mut local_marks),
        ];
        let mut shadows: Vec<*mut u8> =
            shared.into_iter().filter(|own| own.0).map(|own| own.1.as_mut_ptr().cast()).collect();
        let marked = (0..POINTERS).filter(|&at| entry.parameters[at].has_buffer_of_marks());
        shadows.extend(marked.map(|at| marks[buffer_of(at)].as_mut_ptr().cast::<u8>()));
        windows.extend((twin.first_shadow_argument(entry)..).zip(shadows));
        if twin.shadows.are_near {
            let near = twin.first_shadow_argument(entry) + usize::from(twin.shadows.has_cells);
            windows.retain(|window| window.0 != near);
            api.set_empty_argument(kernel, near, layout.near_bytes as usize).unwrap();
        }
        api.set_empty_argument(kernel, SCRATCH, BYTES as usize).unwrap();
        (POINTERS..)
            .zip(&self.values)
            .for_each(|(at, &value)| api.set_argument(kernel, at, &[value]).unwrap());
        let description = [
            entry.describe(twin.options, 0, false, &bindings),
            layout.describe(entry, 1, &vec![0; bindings.len()]),
        ];
        api.set_argument(kernel, bindings.len() + 1, &description.concat()).unwrap();

        let local = Some([self.size[0], self.size[1], 1]);
        device.run(kernel, &windows, 2, Range { offset: [0; 3], global: self.global(), local });
        (twin.log_layout().decode(&log), (marks != before).then_some(marks))
    }
}

/// The places that a fault shows to need their tracking: accesses, or declarations.
fn blamed(twin: &Twin, fault: &Fault) -> Vec<Span> {
    let check = &twin.checks[fault.check];
    match (check.kind, fault.detail) {
        (CheckKind::Race { .. } | CheckKind::PossibleRace, detail) => {
            let partner = detail.and_then(|detail| detail.partner().check);
            partner.into_iter().chain([fault.check]).map(|check| twin.checks[check].span).collect()
        }
        (CheckKind::Unset { .. }, detail) => {
            let origin = detail.and_then(|detail| detail.unset_value().origin);
            Vec::from_iter(
                origin
                    .and_then(|origin| twin.checks[origin].object)
                    .map(|object| twin.objects[object].declared),
            )
        }
        (CheckKind::StoresAgreed | CheckKind::UnsetWasRead, _) => Vec::new(),
        (kind, _) => panic!("the kernel should have no {kind:?}"),
    }
}

#[derive(Debug, Default)]
struct Tally {
    launches: usize,
    /// For races, and then for unset values.
    faulty: [usize; 2],
    proved: [usize; 2],
    settled: usize,
    settled_by_data: usize,
    /// Launches that write unwritten bytes with no twin to note it.
    filled: usize,
}

fn judge(device: &Device, program: &Program, seed: u64, tally: &mut Tally) -> Result<(), String> {
    let kernel = program.kernel_named("test").unwrap();
    let has_near_shadows = seed % 2 == 1;
    let options =
        Options { tracked: ALL_TRACKED, may_alias: true, has_near_shadows, ..Options::default() };
    let twin = instrument(program, &[kernel], options, &Default::default())
        .map_err(|refusal| refusal.reason)?;
    let compiled = device.build(&twin.sources[0], "test")?;
    let provers = [false, true]
        .map(|it| Prover::new(program, kernel, ALL_TRACKED).reporting_uniform_writes(it));
    let of_arguments = |index| {
        twin.objects.iter().filter(move |object| object.kind == ObjectKind::Argument(index))
    };
    let mut random = Random(!seed);
    for _ in 0..LAUNCHES_PER_KERNEL {
        let case = Case::generate(&mut random);
        let prover = &provers[usize::from(case.reports_uniform_writes)];
        let ((proof, expected_marks), (faults, marks)) = (
            case.prove(prover, program, &case.launch()),
            case.run(device, &twin, compiled.handle()),
        );
        let tracked =
            || proof.doubts.iter().map(|&(site, _)| site).filter(|site| site.is_tracked());
        let is_doubted =
            |span| tracked().any(|site| program.tokens.span(site.tokens(program)) == span);
        if let Some(span) =
            faults.iter().flat_map(|fault| blamed(&twin, fault)).find(|&span| !is_doubted(span))
        {
            return Err(clsan_judge::describe(
                &program.tokens,
                span,
                &format!("proved, but faulty in {case:?}"),
            ));
        }
        tally.filled += usize::from(expected_marks.is_some());
        if marks != expected_marks
            && !of_arguments(0).chain(of_arguments(1)).any(|object| is_doubted(object.declared))
        {
            return Err(format!("other unwritten bytes are written than were proved in {case:?}"));
        }
        let (other, takes_worst) = (case.like(&mut random), random.one_in(3));
        let clearance_of = |case: &Case| {
            let (launch, luck) = (case.launch(), luck_in(&twin, &faults)?);
            // A proof that knows fewer values leaves more to settle.
            let mut pattern = launch.clone();
            pattern.arguments[POINTERS + 2..].fill(Argument::Unknown);
            let clearances = prover.clearances(program, &case.prove(prover, program, &pattern).0);
            let steering = |it: &Clearance| {
                Vec::from_iter((0..POINTERS).filter(|&at| it.rests_on_contents_of(at)))
            };
            let mut usable = clearances.into_iter().filter(|it| {
                // The layer knows nothing of a buffer that the launch may write under another name.
                let is_known = !case.is_in_place || steering(it).iter().all(|&at| at > 1);
                is_known && it.holds_despite(luck) && it.can_describe(prover, &launch)
            });
            let chosen = if takes_worst { usable.next_back() } else { usable.next() }?;
            let data = Vec::from_iter(steering(&chosen).into_iter().map(|at| case.data[at]));
            Some((chosen.essence(&launch), chosen.sites, data))
        };
        if let Some(settled) =
            clearance_of(&case).filter(|own| Some(own) == clearance_of(&other).as_ref())
        {
            let (faults, other_marks) = other.run(device, &twin, compiled.handle());
            let is_settled = |span| {
                settled.1.iter().any(|site| program.tokens.span(site.tokens(program)) == span)
            };
            if let Some(span) =
                faults.iter().flat_map(|fault| blamed(&twin, fault)).find(|&span| is_settled(span))
            {
                return Err(clsan_judge::describe(
                    &program.tokens,
                    span,
                    &format!("settled by {case:?}, but faulty in {other:?}"),
                ));
            }
            // What either launch leaves in doubt gets a twin, unless it is settled.
            let (other_proof, other_expected) = other.prove(prover, program, &other.launch());
            let is_open = |&span: &Span| {
                let mut sites = other_proof.doubts.iter().map(|doubt| doubt.0);
                is_doubted(span)
                    || sites.any(|it| {
                        it.is_tracked() && program.tokens.span(it.tokens(program)) == span
                    })
            };
            let mut filled =
                of_arguments(0).chain(of_arguments(1)).map(|it| it.declared).filter(is_open);
            let is_by_footprint = expected_marks.is_some() || other_expected.is_some();
            if marks != other_marks && !is_by_footprint && filled.all(is_settled) {
                return Err(format!("{case:?} settles what {other:?} writes, and that differs"));
            }
            tally.settled += 1;
            tally.settled_by_data += usize::from(!settled.2.is_empty());
        }
        tally.launches += 1;
        for (index, is_race) in [true, false].into_iter().enumerate() {
            let is_fault = |fault: &Fault| match twin.checks[fault.check].kind {
                CheckKind::Race { .. } | CheckKind::PossibleRace => is_race,
                kind => !is_race && matches!(kind, CheckKind::Unset { .. }),
            };
            tally.faulty[index] += usize::from(faults.iter().any(is_fault));
            tally.proved[index] +=
                usize::from(tracked().all(|site| matches!(site, Site::Race(_)) != is_race));
        }
    }
    Ok(())
}

#[test]
fn what_the_prover_leaves_untracked_is_clean() {
    // SAFETY: this is the only test, and nothing else reads the environment yet.
    unsafe { device::configure_pocl() };
    let all = || {
        let (device, mut tally) = (Device::open_pocl(), Tally::default());
        for seed in clsan_soundness::seeds_in("CLSAN_SEEDS").unwrap_or(0..5) {
            let source = kernel::source(seed);
            let program = parse_units(&[Unit::new(source.as_str(), "")]).unwrap();
            judge(&device, &program, seed, &mut tally)
                .map_err(|problem| format!("{source}\nseed {seed}: {problem}"))?;
        }
        Ok::<_, String>(tally)
    };
    let tally =
        clsan_lang::with_large_stack(all).unwrap().unwrap_or_else(|problem| panic!("{problem}"));
    eprintln!("{tally:?}");
    let is_telling = |count: &usize| *count > tally.launches / 100;
    assert!(
        tally
            .faulty
            .iter()
            .chain(&tally.proved)
            .chain([&tally.settled, &tally.filled])
            .all(is_telling)
            && tally.settled_by_data > tally.settled / 20,
        "the test shows too little: {tally:?}"
    );
}
