//! The parts of a hardened twin: homes, cleared memory and padding, and values that the optimiser
//! cannot see through. [`crate::harden`] says why.
//!
//! ```text
//! int a[2] = {x, y}; f(a);     int a[2] = {x, y}, **unused = (move(home, a), 0); f(home);
//! ```
//!
//! A kernel's homes are variables at its top. Those of the functions that it calls lie in one array
//! there; with no recursion, each needs only one place.

use clsan_analysis::{Object as Source, Reach, places};
use clsan_lang::builtins::Mode;
use clsan_lang::{
    ExprId, ExprKind, FunctionId, Kind, Program, RecordId, Space, Storage, TokenRange, Type,
    Variable, VariableId,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Emitter;
use super::function::RESULT_BOUNDS;
use super::helpers::NAME;
use super::pointer::{NO_OBJECT, Traced};
use super::statement::UNSET_ADDRESS;
use crate::harden::{self, Shapes};
use crate::{Refusal, runtime};

pub(super) struct Hardening {
    pub shapes: Shapes,
    divisors: FxHashSet<ExprId>,
    /// The size and alignment of the array of homes, so far.
    shared_bytes: u64,
    shared_alignment: u64,
    scrubbers: FxHashMap<RecordId, String>,
}

impl Hardening {
    pub fn plan(program: &Program, reach: &Reach) -> Result<Self, Refusal> {
        let shapes = Shapes::of(program);
        harden::screen(program, reach, &shapes)?;
        Ok(Self {
            shapes,
            divisors: harden::opaque_divisors(program, reach),
            shared_bytes: 0,
            shared_alignment: 1,
            scrubbers: FxHashMap::default(),
        })
    }
}

/// The flags of an object that forbid an access.
pub(super) fn forbidding(mode: Mode) -> &'static str {
    match mode {
        Mode::Read => "__CLSAN_WRITE_ONLY",
        Mode::Write => "__CLSAN_READ_ONLY",
        Mode::ReadWrite => "__CLSAN_READ_ONLY | __CLSAN_WRITE_ONLY",
    }
}

impl Emitter<'_> {
    pub(super) fn hardened_prelude(&self) -> String {
        let Some(hardening) = &self.hardening else { return String::new() };
        format!(
            "\n#define __CLSAN_HOME_BYTES {}\n#define __CLSAN_HOME_ALIGNMENT {}\n{}\n{}",
            hardening.shared_bytes.max(1),
            hardening.shared_alignment,
            runtime::HARDEN,
            harden::undefinitions(self.program, self.reach),
        )
    }

    /// The bounds of a program-scope variable have clsan's own figure. At the unit's end the
    /// driver knows every length, and can confirm it.
    pub(super) fn size_assertions(&self) -> String {
        let variables = self.program.variables.iter().filter(|_| self.options.is_hardened);
        let assertion = |(id, variable): (VariableId, &Variable)| {
            let size = self.program.types.size_of(variable.ty)?;
            let (number, name) = (id.into_raw(), self.declared_name(id));
            Some(format!(
                "typedef char __clsan_fits_{number}[1 + __CLSAN_ONLY_IF(sizeof {name} >= {size})];\n"
            ))
        };
        variables
            .filter(|(_, it)| it.storage == Storage::ProgramScope)
            .filter_map(assertion)
            .collect()
    }

    /// With an allowance for the twin's own state, from the stack frames that PoCL 3.1 makes.
    pub(super) fn private_bytes(&self, kernel: FunctionId) -> u64 {
        const STATE: usize = 1024;
        const EACH_CHECK: usize = 8;
        const EACH_BOUNDS: usize = 48;
        let (program, bodies) = (self.program, self.reach.bodies(self.program));
        let variables = bodies.flat_map(|body| program.variables_in(body));
        let pointers = variables.filter(|&id| self.has_bounds(program[id].ty)).count();
        let own = STATE
            + EACH_CHECK * self.checks.len()
            + EACH_BOUNDS * (pointers + self.objects.listed.len());
        harden::private_bytes(program, self.reach, kernel) + own as u64
    }

    /// Gives each function a name that stands for no builtin, no library's symbol and no other overload.
    pub(super) fn rename_functions(&mut self) {
        let functions = self.program.functions.iter().filter(|(_, function)| !function.is_kernel);
        for (id, function) in functions.filter(|_| self.options.is_hardened) {
            for declaration in &function.declarations {
                self.text.replace(TokenRange::single(declaration.name_token), self.called_name(id));
            }
        }
    }

    pub(super) fn has_holes(&self, ty: Type) -> bool {
        self.hardening.as_ref().is_some_and(|it| it.shapes.get(self.program, ty).has_holes)
    }

    /// Whether a hardened twin may leave an access as it is written.
    pub(super) fn is_beyond_doubt(&self, place: ExprId) -> bool {
        let program = self.program;
        let (whole, mut root) = (places::without_lanes(program, place), place);
        while let ExprKind::Paren(base)
        | ExprKind::Member { base, .. }
        | ExprKind::Lanes { base, .. } = program[root].kind
        {
            root = base;
        }
        match program[root].kind {
            ExprKind::Deref(_) | ExprKind::Index { .. } | ExprKind::LaneAt { .. } => false,
            // The store's helper keeps leftovers out of holes whose bytes can be read.
            ExprKind::Variable(id) if self.has_holes(program[whole].ty) => {
                program[id].ty.space == Space::Private && !self.frame.homes.contains_key(&id)
            }
            _ => true,
        }
    }

    /// Whether the bounds of `source` are in the numbers that a pointer into `space` has.
    pub(super) fn may_lie_in(&self, source: Source, space: Space) -> bool {
        let private = |space| if space == Space::Unqualified { Space::Private } else { space };
        let own = private(source.space(self.program));
        !self.options.is_hardened
            || own == private(space)
            || space == Space::Unqualified && self.generic_spaces.contains(&own)
    }

    /// The last step of rewriting an expression.
    pub(super) fn harden(&mut self, expr: ExprId) {
        let node = &self.program[expr];
        if self.hardening.as_ref().is_some_and(|it| it.divisors.contains(&expr)) {
            let ty = node.ty.unqualified();
            let copy =
                self.named_temporary(|this, name| format!("volatile {}", this.declare(ty, name)));
            let after = format!(") | ({})__clsan->zero, {copy})", self.spell(ty));
            self.text.surround(node.tokens, &format!("({copy} = ("), &after);
        }
    }

    /// Returns the text of the lvalue.
    fn new_home(&mut self, ty: Type, aligned: Option<u64>) -> String {
        let types = &self.program.types;
        let (size, alignment) = (types.size_of(ty).unwrap_or(0), types.align_of(ty));
        let plain = ty.unqualified().in_space(ty.space);
        let alignment = alignment.max(aligned.unwrap_or(1)).max(types.align_of(plain));
        // The zero hides which variable this is. PoCL 7.1 confuses one that is assigned once with its value.
        let address = if self.frame.is_entry {
            let own = self.named_temporary(|this, name| {
                format!("{} __attribute__((aligned({alignment})))", this.declare(plain, name))
            });
            if ty.space == Space::Local {
                self.frame.declarations +=
                    &format!("\n    __clsan_clear_local(&{own}, sizeof {own}, __clsan);");
                return own;
            }
            let address = format!("__CLSAN_BYTES({own}) + __clsan->zero");
            self.frame.declarations += &format!("\n    __clsan_clear({address}, sizeof {own});");
            address
        } else {
            let hardening = self.hardening.as_mut().expect("only a hardened twin has homes");
            let offset = hardening.shared_bytes.next_multiple_of(alignment);
            hardening.shared_bytes = offset + size;
            hardening.shared_alignment = hardening.shared_alignment.max(alignment);
            format!("__clsan->homes + {offset}")
        };
        let pointer = self.named_temporary(|this, name| {
            let declaration = this.declare(plain, &format!("(*const {name})"));
            format!("{declaration} = (__private void *)({address} + __CLSAN_ONLY_IF(sizeof *{name} <= {size}))")
        });
        format!("(*{pointer})")
    }

    /// The steps that copy `object` to its home.
    fn moving_in(&mut self, home: &str, object: &str, ty: Type) -> String {
        if matches!(self.program.types.kind(ty), Kind::Scalar(_) | Kind::Pointer(_)) {
            return format!("{home} = {object}");
        }
        let scrub = self.scrubbing(ty, &format!("__CLSAN_BYTES({home})"));
        format!(
            "__CLSAN_MOVE({home}, ({object})){}",
            scrub.map_or(String::new(), |it| format!(", {it}"))
        )
    }

    /// Declares the homes of the function's variables. A kernel then clears all its memory; here at
    /// its very top is the one place where PoCL 3.1 takes another barrier well.
    pub(super) fn open_homes(&mut self, id: FunctionId) {
        let program = self.program;
        let (Some(hardening), Some(definition)) = (&self.hardening, &program[id].definition) else {
            return;
        };
        let variables = harden::needing_homes(program, self.reach, &hardening.shapes, definition);
        let mut has_local = variables.iter().any(|&it| program[it].ty.space == Space::Local);
        for variable in variables {
            let home = self.new_home(program[variable].ty, program[variable].aligned);
            if definition.parameters.contains(&variable) {
                let steps =
                    self.moving_in(&home, &self.declared_name(variable), program[variable].ty);
                self.frame.declarations += &format!("\n    {steps};");
            }
            self.frame.homes.insert(variable, home);
        }
        if self.frame.returns_pointer {
            self.frame.declarations += &format!("\n    *{RESULT_BOUNDS} = {NO_OBJECT};");
        }
        if !self.frame.is_entry {
            return;
        }
        self.frame.declarations += "
    uchar __clsan_homes[__CLSAN_HOME_BYTES] __attribute__((aligned(__CLSAN_HOME_ALIGNMENT)));
    __clsan->homes = __CLSAN_BYTES(__clsan_homes) + __clsan->zero;
    __clsan_clear(__clsan->homes, sizeof __clsan_homes);";
        for &parameter in definition.parameters.iter().filter(|&&it| program[it].name.is_some()) {
            if program
                .types
                .pointee(program[parameter].ty)
                .is_some_and(|it| it.space == Space::Local)
            {
                let (name, bounds) = (self.declared_name(parameter), self.shadow(parameter));
                self.frame.declarations +=
                    &format!("\n    __clsan_clear_local({name}, {bounds}.size, __clsan);");
                has_local = true;
            }
        }
        if has_local {
            self.frame.declarations += "\n    __clsan_await_clearing();";
        }
    }

    /// Keeps a function from running off its end, where its result would be whatever a register holds.
    pub(super) fn close_body(&mut self, id: FunctionId, end: u32) {
        let result = self.program[id].result;
        if self.options.is_hardened && self.is_storable(result) && !self.is_in_lockstep(id) {
            let declaration = self.declare(result.unqualified(), "__clsan_nothing");
            let zero = self.zero(result);
            self.text.insert_before(
                end,
                &format!("; {{ {declaration} = {zero}; return __clsan_nothing; }}"),
            );
        }
    }

    fn zero(&self, ty: Type) -> String {
        match self.program.types.kind(ty) {
            // `{0}` is too little for a vector at the start.
            Kind::Array(..) | Kind::Record(_) => "{}".into(),
            Kind::Pointer(_) => format!("({}){UNSET_ADDRESS}", self.spell(ty.unqualified())),
            _ => "0".into(),
        }
    }

    /// Zeroes an automatic variable that has no initializer, and moves one that has to its home.
    pub(super) fn settle_variable(&mut self, id: VariableId) {
        let (program, variable) = (self.program, &self.program[id]);
        if !self.options.is_hardened || variable.ty.space != Space::Private {
            return;
        }
        let steps = match (self.frame.homes.get(&id).cloned(), variable.initializer) {
            (None, Some(_)) => return,
            (None, None) => {
                let zero = format!(" = {}", self.zero(variable.ty));
                return self.text.insert_before(self.declarator_end(id), &zero);
            }
            (Some(home), Some(value)) if !harden::is_all_zeros(program, value) => {
                self.moving_in(&home, &self.declared_name(id), variable.ty)
            }
            (Some(home), _) => format!("__clsan_clear(__CLSAN_BYTES({home}), sizeof {home})"),
        };
        // Another declarator fits even at the start of a loop, and runs before the next one's value.
        let end = variable
            .initializer
            .map_or_else(|| self.declarator_end(id), |it| program[it].tokens.end);
        let unused = format!("__clsan_settled_{}", id.into_raw());
        self.text.insert_before(end, &format!(", **{unused} = ({steps}, (void *)&{unused})"));
    }

    /// The comma or semicolon after a variable that has no initializer.
    pub(super) fn declarator_end(&self, id: VariableId) -> u32 {
        let (mut at, mut depth) = (self.program[id].token, 0u32);
        loop {
            match self.program.tokens.spelling(at) {
                "(" | "[" => depth += 1,
                ")" | "]" => depth = depth.saturating_sub(1),
                "," | ";" if depth == 0 => return at,
                "" => return at,
                _ => {}
            }
            at += 1;
        }
    }

    /// The place of a compound literal, or of a value that is indexed. `text` is its checked text.
    pub(super) fn anonymous_home(&mut self, expr: ExprId, text: String) -> Traced {
        let node = &self.program[expr];
        let object = match node.is_lvalue {
            true => text,
            false => format!("({}){{{text}}}", self.declare(node.ty.unqualified(), "[1]")),
        };
        let (source, home) =
            (Source::Anonymous(expr), self.new_home(node.ty.in_space(Space::Private), None));
        let bounds = self.whole_bounds(source, &home, Space::Private);
        let steps = [self.moving_in(&home, &object, node.ty)]
            .into_iter()
            .chain(self.listing(source, &bounds));
        Traced { steps: steps.collect(), value: home, bounds }
    }

    /// A call that zeroes the holes of the private `ty` at `bytes`, if it has any.
    pub(super) fn scrubbing(&mut self, ty: Type, bytes: &str) -> Option<String> {
        let types = &self.program.types;
        let function = match types.kind(ty) {
            _ if !self.has_holes(ty) => return None,
            Kind::Vector(scalar, _) => {
                return Some(format!(
                    "__clsan_clear({bytes} + {}, {})",
                    3 * scalar.size(),
                    scalar.size()
                ));
            }
            Kind::Array(element, length) => {
                let each =
                    self.scrubbing(element, &format!("bytes + k * {}", types.size_of(element)?))?;
                self.scrubber(&format!(
                    "    for (size_t k = __CLSAN_FIRST; k < {}; k++) {each};\n",
                    length.known()?
                ))
            }
            Kind::Record(id) => self.record_scrubber(id, ty),
            _ => return None,
        };
        Some(format!("{function}({bytes})"))
    }

    fn scrubber(&mut self, body: &str) -> String {
        self.helpers.define(
            "scrub",
            format!("__CLSAN_HOT void {NAME}(__private uchar *bytes) {{\n{body}}}\n"),
        )
    }

    fn record_scrubber(&mut self, id: RecordId, ty: Type) -> String {
        if let Some(known) = self.hardening.as_ref().and_then(|it| it.scrubbers.get(&id)) {
            return known.clone();
        }
        let (program, record) = (self.program, &self.program.types.records[id]);
        let clear = |gap: std::ops::Range<u64>| {
            format!("__clsan_clear(bytes + {}, {})", gap.start, gap.end - gap.start)
        };
        let mut steps: Vec<_> = Shapes::gaps(program, record).into_iter().map(clear).collect();
        for field in record.fields.iter().filter(|_| !record.is_union) {
            steps.extend(self.scrubbing(field.ty, &format!("bytes + {}", field.offset)));
        }
        if !record.is_anonymous_member {
            let (own, size) = (self.spell(ty.unqualified()), record.size.unwrap_or(0));
            steps.push(format!("(void)__CLSAN_ONLY_IF(sizeof({own}) == {size})"));
        }
        let name =
            self.scrubber(&steps.iter().map(|step| format!("    {step};\n")).collect::<String>());
        self.hardening.iter_mut().for_each(|it| drop(it.scrubbers.insert(id, name.clone())));
        name
    }
}
