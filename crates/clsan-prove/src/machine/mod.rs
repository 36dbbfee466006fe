//! Runs a kernel once for all its work-items, on values that stand for many.
//!
//! Where a site stays in doubt the twin checks it, so the machine goes on as the twin would: a bad
//! load gives zero, and a bad store is dropped or stays inside its own object.

mod access;
mod builtin;
mod call;
mod contents;
mod expression;
mod group;
mod guess;
mod image;
mod initial;
mod loops;
mod memory;
mod numeric;
mod operator;
mod phases;
mod place;
mod pure;
mod shared;
mod state;
mod statement;
mod stored;
mod tracked;
mod work_item;

use clsan_analysis::Site;
use clsan_lang::{ExprId, Program, StmtId, TokenRange, VariableId};
use rustc_hash::{FxHashMap, FxHashSet};

pub use self::contents::{Holder, LocalRead, Unwritten};
pub use self::loops::UNROLLED_ROUNDS;
use self::phases::Phases;
use self::state::Slots;
use self::statement::Target;
use self::work_item::WorkItem;
use crate::coverage::Coverage;
use crate::numbers::Numbers;
use crate::survey::{Slot, Survey};
use crate::trace::{Phase, Touch, Trace};
use crate::value::{Object, Value};
use crate::{Doubt, Launch, Prover, Task};

/// What earlier runs of the same launch have shown, and the next must allow for.
#[derive(Clone, Default)]
pub struct Caution {
    /// Some access may fail, after which the twin may end any loop that could run away.
    pub cuts_loops: bool,
    /// Work-items may read different values from one address of these.
    pub written: Objects,
    /// These may have been given undefined integers, which a compiler can pass on to a later load.
    pub spoilt: Objects,
    /// Loops to follow round by round, and the most rounds that each was found to take.
    pub unrolled: FxHashMap<StmtId, Option<i128>>,
    /// Only the work-items whose global ids lie below these do anything.
    pub guard: Option<[u64; 3]>,
}

/// An object and, for `__local` memory, a phase in which it is used.
type Use = (Object, Phase);

#[derive(Clone, Default)]
pub struct Objects {
    listed: FxHashSet<Use>,
    /// Reached through a pointer of unknown origin.
    has_all: bool,
}

impl Objects {
    fn has(&self, object: &Use) -> bool {
        self.has_all || self.listed.contains(object)
    }
}

/// What a run has found so far. A trial round of a loop is taken back by restoring it.
#[derive(Clone, Default)]
struct Log {
    /// How many of the machine's doubts, touches and reads count.
    doubts: usize,
    touches: usize,
    local_reads: usize,
    /// About how many expressions a work-item has evaluated at most.
    effort: u64,
    divergent_barrier: Option<ExprId>,
    /// The outermost open scope inside which a group's work-items may have parted.
    divergence: Option<u32>,
    /// The outermost scope that a path has jumped to since the innermost one was opened.
    escape: Option<u32>,
    /// The constructs that a jump can leave, with the paths that have jumped so far.
    targets: Vec<Target>,
}

#[derive(Clone, Copy)]
struct Frame<'a> {
    survey: &'a Survey,
    first_slot: usize,
    /// Tells this call from all others.
    call: u64,
}

pub struct Outcome {
    pub doubts: Vec<(Site, Doubt)>,
    pub obstacle: Option<(TokenRange, Doubt)>,
    pub has_given_up: bool,
    /// As in a [`crate::Proof`]. The judge of the trace fills it in.
    pub enumerated: Vec<Site>,
    pub trace: Trace,
    pub local_reads: Vec<LocalRead>,
    pub coverage: Option<Coverage>,
    pub steps: u64,
    pub effort: u64,
    /// With whatever this run has added.
    pub caution: Caution,
    /// It relied on something that it later found to be untrue.
    pub is_void: bool,
    pub has_runaway_loops: bool,
    /// Loops whose summary lost something, and the most rounds that each can take.
    pub rough_loops: FxHashMap<StmtId, Option<i128>>,
}

struct Machine<'a> {
    program: &'a Program,
    prover: &'a Prover,
    launch: &'a Launch,
    caution: Caution,
    numbers: Numbers,
    work_item: WorkItem,
    slots: Slots,
    phases: Phases,
    /// Stands for the calls and the unrolled rounds that are in progress.
    context: u64,
    contents: Unwritten,
    /// Whatever had unwritten bytes when it was stored to.
    filled: Vec<Holder>,
    touches: Vec<Touch>,
    wants_footprints: bool,
    /// While the value of a store is worked out, what that has depended on so far.
    inputs: Option<Vec<stored::Input>>,
    local_reads: Vec<LocalRead>,
    /// Set in the run of a single work-item.
    coverage: Option<Coverage>,
    /// Of each of the slots.
    layout: Vec<Slot>,
    frames: Vec<Frame<'a>>,
    depth: u32,
    serial: u64,
    log: Log,
    doubts: Vec<(Site, Doubt)>,
    obstacle: Option<(TokenRange, Doubt)>,
    constants: FxHashMap<VariableId, Value>,
    /// What the run has taken to be absent from the caution's lists.
    unwritten: FxHashSet<Use>,
    unspoilt: FxHashSet<Use>,
    /// A pointer has been read from memory, where the twin loses track of its object.
    has_lost_pointers: bool,
    has_barriers: bool,
    has_runaway_loops: bool,
    rough_loops: FxHashMap<StmtId, Option<i128>>,
    /// Counts the integers stored at places that are not known exactly.
    blurs: u64,
}

pub fn run(task: Task, caution: Caution, coverage: Option<Coverage>, budget: u64) -> Outcome {
    let Task { program, prover, launch, wants_footprints } = task;
    let local_id = coverage.as_ref().map(|one| one.local_id);
    let mut numbers = Numbers::new(budget);
    let mut machine = Machine {
        program,
        prover,
        launch,
        caution,
        work_item: WorkItem::new(&mut numbers, &launch.range, local_id),
        numbers,
        slots: Slots::default(),
        phases: Phases::at_start(),
        context: 0,
        contents: coverage.as_ref().map(|one| one.everything.clone()).unwrap_or_default(),
        filled: Vec::new(),
        touches: Vec::new(),
        wants_footprints,
        inputs: None,
        local_reads: Vec::new(),
        coverage,
        layout: Vec::new(),
        frames: Vec::new(),
        depth: 0,
        serial: 0,
        log: Log::default(),
        doubts: Vec::new(),
        obstacle: None,
        constants: FxHashMap::default(),
        unwritten: FxHashSet::default(),
        unspoilt: FxHashSet::default(),
        has_lost_pointers: false,
        has_barriers: false,
        has_runaway_loops: false,
        rough_loops: FxHashMap::default(),
        blurs: 0,
    };
    if let Some(limits) = machine.caution.guard {
        machine.work_item.assume_below(&mut machine.numbers, limits);
    }
    machine.launch_kernel();
    machine.touches.truncate(machine.log.touches);
    machine.forget_changing_inputs();
    machine.local_reads.truncate(machine.log.local_reads);

    let Machine { caution, unwritten, unspoilt, mut doubts, log, .. } = machine;
    doubts.truncate(log.doubts);
    let barrier = log.divergent_barrier.map(|call| (program[call].tokens, Doubt::DivergentBarrier));
    Outcome {
        doubts,
        obstacle: machine.obstacle.or(barrier),
        has_given_up: machine.obstacle.is_some(),
        enumerated: Vec::new(),
        local_reads: machine.local_reads,
        coverage: machine.coverage,
        steps: machine.numbers.steps,
        effort: log.effort,
        is_void: (machine.has_barriers
            && unwritten.iter().any(|object| caution.written.has(object)))
            || unspoilt.iter().any(|object| caution.spoilt.has(object)),
        caution,
        has_runaway_loops: machine.has_runaway_loops,
        rough_loops: machine.rough_loops,
        trace: Trace {
            numbers: machine.numbers,
            ids: machine.work_item.ids(),
            touches: machine.touches,
        },
    }
}

impl<'a> Machine<'a> {
    fn frame(&self) -> Frame<'a> {
        *self.frames.last().expect("the kernel's own frame is always there")
    }

    fn doubt(&mut self, site: Site, doubt: Doubt) {
        if self.is_reachable() {
            self.record(site, doubt);
        }
    }

    fn doubt_if_site(&mut self, site: Site, doubt: Doubt) {
        if self.prover.has(site) {
            self.doubt(site, doubt);
        }
    }

    fn record(&mut self, site: Site, doubt: Doubt) {
        self.doubts.truncate(self.log.doubts);
        self.doubts.push((site, doubt));
        self.log.doubts += 1;
    }

    /// Ends the run, unless no work-item gets here.
    fn give_up(&mut self, tokens: TokenRange, doubt: Doubt) -> Value {
        if self.is_reachable() {
            self.obstacle = Some((tokens, doubt));
        }
        Value::Undefined
    }

    /// Counts a step, and tells whether there is any point in taking it.
    fn advance(&mut self, tokens: TokenRange) -> bool {
        self.numbers.steps += 1;
        self.log.effort = self.log.effort.saturating_add(1);
        if self.numbers.is_spent() {
            self.give_up(tokens, Doubt::OverBudget);
        }
        self.is_reachable()
    }
}
