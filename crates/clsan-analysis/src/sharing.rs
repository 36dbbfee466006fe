//! Which accesses a twin must track to find races, and what else in the kernel orders them.

use clsan_lang::builtins::{Effect, Mode};
use clsan_lang::{
    Callee, ExprId, ExprKind, FunctionId, Program, Space, StmtKind, Storage, VariableId,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::access::is_atomic_call;
use crate::{Access, Manner, Object, Origins, Reach, Site, Sites, each_access, places};

/// Memory that is shadowed as one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shared {
    Object(Object),
    /// SVM that stored pointers lead to.
    Allocations,
}

#[derive(Clone, Copy, Debug)]
pub struct Usage {
    /// How many bytes one cell can stand for.
    pub grain: u64,
    pub is_written: bool,
}

#[derive(Default)]
pub struct Sharing {
    /// By subject.
    pub accesses: FxHashMap<ExprId, Access>,
    pub memory: FxHashMap<Shared, Usage>,
    /// Calls after which a work-item may have synchronized with another through an atomic.
    pub acquires: FxHashSet<ExprId>,
}

/// The accesses that might race, whatever their objects.
pub fn race_sites(program: &Program, reach: &Reach) -> Vec<Site> {
    let mut sites = Vec::new();
    for expr in reach.exprs(program) {
        each_access(program, expr, |access| {
            sites.extend(access.may_be_shared(program).then_some(Site::Race(access.site)));
        });
    }
    sites
}

fn builtin_name(program: &Program, expr: ExprId) -> Option<(&str, Effect, &[ExprId])> {
    match program[expr].kind {
        ExprKind::Call { callee: Callee::Builtin(name, builtin), ref arguments } => {
            Some((program.name(name), builtin.effect, arguments))
        }
        _ => None,
    }
}

pub fn is_sub_group_barrier(program: &Program, expr: ExprId) -> bool {
    builtin_name(program, expr).is_some_and(|(name, ..)| name.ends_with("sub_group_barrier"))
}

impl Sharing {
    /// With `may_alias`, two buffer arguments may be the same memory.
    pub fn plan(
        program: &Program,
        reach: &Reach,
        origins: &Origins,
        proved: &Sites,
        may_alias: bool,
    ) -> Self {
        let mut open = Vec::new();
        for &function in &reach.functions {
            let seeds = seeds(program, origins, function);
            for expr in program[function].definition.iter().flat_map(|d| program.exprs_in(d.body)) {
                each_access(program, expr, |mut access| {
                    if access.may_be_shared(program) && !proved.contains(&Site::Race(access.site)) {
                        if seeds.contains(&expr) {
                            access.manner = Manner::Atomic;
                        }
                        open.push((access, shared_memory(program, origins, &access)));
                    }
                });
            }
        }
        let pool = |memory: Shared| match memory {
            Shared::Object(object @ Object::Argument(_))
                if may_alias && object.space(program) != Space::Local =>
            {
                None
            }
            _ => Some(memory),
        };
        // For each pool: whether something writes to it, and whether something is not atomic.
        let mut uses = FxHashMap::<_, (bool, bool)>::default();
        for (access, memories) in &open {
            for &memory in memories {
                let (is_written, is_plain) = uses.entry(pool(memory)).or_default();
                *is_written |= access.mode.writes();
                *is_plain |= access.manner != Manner::Atomic;
            }
        }
        let mut plan = Self::default();
        for (access, mut memories) in open {
            memories.retain(|&memory| uses[&pool(memory)] == (true, true));
            plan.accesses.extend((!memories.is_empty()).then_some((access.subject, access)));
            for memory in memories {
                let unused = Usage { grain: access.grain, is_written: false };
                let usage = plan.memory.entry(memory).or_insert(unused);
                usage.grain = usage.grain.min(access.grain);
                usage.is_written |= access.mode.writes();
            }
        }
        if !plan.accesses.is_empty() {
            plan.acquires = acquires(program, reach);
        }
        plan
    }
}

fn shared_memory(program: &Program, origins: &Origins, access: &Access) -> Vec<Shared> {
    let origin = access.origin(program, origins);
    let is_shared = |object: &Object| match *object {
        Object::Argument(_) => true,
        Object::Variable(id) => {
            matches!(program[id].ty.space, Space::Local | Space::Global)
                && program[id].storage != Storage::Undefined
                && program.types.size_of(program[id].ty).is_some()
        }
        Object::Anonymous(_) => false,
    };
    let objects = origins.candidates(&origin).into_iter().filter(is_shared).map(Shared::Object);
    objects.chain(origin.may_be_external().then_some(Shared::Allocations)).collect()
}

/// Atomics that read with more than relaxed order, or with the help of a fence.
fn acquires(program: &Program, reach: &Reach) -> FxHashSet<ExprId> {
    let calls: Vec<_> = reach
        .exprs(program)
        .filter_map(|expr| Some((expr, builtin_name(program, expr)?)))
        .collect();
    let is_fence = |name: &str| name.ends_with("mem_fence") || name == "atomic_work_item_fence";
    let has_fence = calls.iter().any(|(_, (name, ..))| is_fence(name));
    let is_relaxed = |&argument: &ExprId| {
        let tokens = program[argument].tokens;
        (tokens.start..tokens.end).any(|at| program.tokens.spelling(at) == "memory_order_relaxed")
            && program.exprs_in(argument).count() <= 3
    };
    let acquires = |&(_, (name, effect, arguments)): &(ExprId, (&str, Effect, &[ExprId]))| {
        let Effect::Touches(touches) = effect else { return false };
        let has_order = ["fetch_", "load", "exchange", "flag_"].iter().any(|op| name.contains(op));
        let is_ordered = has_order
            && arguments.iter().filter(|order| is_relaxed(order)).count() < touches.list().len();
        is_atomic_call(name) && touches.list()[0].mode.reads() && (has_fence || is_ordered)
    };
    calls.into_iter().filter(acquires).map(|(expr, _)| expr).collect()
}

/// The loads of one function that give a compare-and-swap of the same object its first guess.
fn seeds(program: &Program, origins: &Origins, function: FunctionId) -> FxHashSet<ExprId> {
    let mut seeds = FxHashSet::default();
    let Some(definition) = &program[function].definition else { return seeds };
    let swaps: Vec<_> = (program.exprs_in(definition.body))
        .filter_map(|expr| builtin_name(program, expr))
        .filter(|(name, ..)| name.ends_with("cmpxchg") || name.contains("compare_exchange"))
        .map(|(.., arguments)| (arguments[0], arguments[1]))
        .collect();
    if swaps.is_empty() {
        return seeds;
    }
    let mut given = FxHashMap::<VariableId, Vec<ExprId>>::default();
    for expr in program.exprs_in(definition.body) {
        if let ExprKind::Assign { op: None, target, value } = program[expr].kind
            && let Some(id) = places::named_variable(program, target)
        {
            given.entry(id).or_default().push(value);
        }
    }
    for stmt in program.stmts_in(definition.body) {
        if let StmtKind::Declaration(variables) = &program[stmt].kind {
            variables
                .iter()
                .for_each(|&id| given.entry(id).or_default().extend(program[id].initializer));
        }
    }
    for (pointer, guess) in swaps {
        let (swapped, mut pending, mut seen) =
            (origins.of_pointer(pointer), vec![guess], FxHashSet::default());
        while let Some(value) = pending.pop() {
            for part in program.exprs_in(value) {
                if let ExprKind::Variable(id) = program[part].kind
                    && program[id].ty.space == Space::Private
                    && program.types.pointee(program[id].ty).is_none()
                    && seen.insert(id)
                {
                    pending.extend(given.get(&id).into_iter().flatten());
                }
                each_access(program, part, |access| {
                    let origin = access.origin(program, origins);
                    let is_same = origin.objects.iter().any(|id| swapped.objects.contains(id))
                        || (origin.may_be_external() && swapped.may_be_external());
                    seeds.extend((is_same && access.mode == Mode::Read).then_some(part));
                });
            }
        }
    }
    seeds
}
