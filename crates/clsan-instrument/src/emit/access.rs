//! Loads, stores and updates.
//!
//! ```text
//! p[i]           load(&p[i], bounds, check, state)
//! p[i] = v       store(v, &p[i], bounds, check, state)
//! p[i] += a * b  (t = &p[i], x = load(t, ...), x += a * b, store(x, t, ...))
//! ```
//!
//! Where `p` is at the start of its object, `p, i` stands for `&p[i]`, and only `i` is compared.
//! The load of an update reports for the store too.
//!
//! An update keeps its operator and operand in one expression, so that the driver fuses a multiply
//! and an add exactly where it did before. Each function returns `None` if there is nothing to
//! check at this level.

use clsan_analysis::places;
use clsan_lang::builtins::Mode;
use clsan_lang::{BinaryOp, ExprId, ExprKind, Kind, Program, Scalar, Space, Type};

use super::guard::{Guard, Site};
use super::helpers::NAME;
use super::pointer::Traced;
use super::watch::{Shape, Watch};
use super::{Emitter, sequence};

/// A place that is accessed as a whole, and the lanes of it that the user meant.
pub(super) struct Target {
    pub place: ExprId,
    pub lanes: Option<Vec<u8>>,
}

/// How a helper reaches its memory.
pub(super) struct Reached {
    pub ty: Type,
    /// The alignment that the access may rely on.
    pub alignment: u64,
    pub guard: Guard,
    pub mode: Mode,
}

impl Reached {
    fn shape(&self, program: &Program) -> Shape {
        Shape::of(program, self.ty, self.alignment)
    }
}

impl Emitter<'_> {
    pub(super) fn split_lanes(&self, place: ExprId) -> Target {
        let place = self.program.without_parens(place);
        let ExprKind::Lanes { base, ref lanes } = self.program[place].kind else {
            return Target { place, lanes: None };
        };
        let whole = self.split_lanes(base);
        // The missing fourth lane of a three-lane vector has no defined value: any lane will do.
        let resolve = |&lane: &u8| {
            whole.lanes.as_ref().map_or(lane, |outer| outer[usize::from(lane).min(outer.len() - 1)])
        };
        Target { place: whole.place, lanes: Some(lanes.iter().map(resolve).collect()) }
    }

    fn is_safe(&self, place: ExprId) -> bool {
        match self.options.is_hardened {
            true => self.is_beyond_doubt(place),
            false => places::is_certainly_inside(self.program, place) || self.is_proved(place),
        }
    }

    fn target(&mut self, place: ExprId) -> Option<Target> {
        let program = self.program;
        if self.is_safe(place) && !self.tracking.watches(places::without_lanes(program, place)) {
            return None;
        }
        if !self.is_storable(program[place].ty) {
            self.leave_unchecked(
                program[place].tokens,
                "clsan does not know the type of this access",
            );
            return None;
        }
        Some(self.split_lanes(place))
    }

    fn reach_target(&mut self, place: ExprId, written: ExprId, mode: Mode) -> Reached {
        let (program, ty) = (self.program, self.program[place].ty);
        let alignment = places::required_alignment(program, place);
        let guard = self.guard(Site {
            subject: place,
            tokens: program[written].tokens,
            origin: self.origins.of_any_place(program, place),
            mode,
            space: ty.space,
            size: program.types.size_of(ty),
            alignment,
            element: self.element(program[self.indexed_element(place)].ty),
            index: self.counted_from_start(place).map(|(_, _, ty)| ty),
            is_safe: self.is_safe(written),
            unset: None,
        });
        Reached { ty, alignment, guard, mode }
    }

    /// The pointer, the index and the index's type, if a comparison of 32 bits can check `place`.
    fn counted_from_start(&self, place: ExprId) -> Option<(ExprId, ExprId, &'static str)> {
        let program = self.program;
        let ExprKind::Index { pointer, index } = program[place].kind else { return None };
        let ty = match program.kind_of(index) {
            Kind::Scalar(Scalar::UInt) => "uint",
            Kind::Scalar(scalar) if scalar <= Scalar::Int => "int",
            _ => return None,
        };
        let is_plain = matches!(program.kind_of(pointer), Kind::Pointer(_))
            && !self.options.is_hardened
            && program.constant(index).is_none()
            && program
                .types
                .size_of(program[place].ty)
                .is_some_and(|size| (1..1 << 31).contains(&size));
        (is_plain && self.origins.of_pointer(pointer).is_at_start()).then_some((pointer, index, ty))
    }

    /// The arguments that tell a helper where `place` is.
    fn address(&mut self, place: ExprId) -> Traced {
        match self.counted_from_start(place) {
            Some((pointer, index, _)) => {
                let (base, index) = (self.pointer(pointer), self.value(index));
                base.map(|base| format!("{base}, ({index})"))
            }
            None => self.place(place).map(|place| format!("&{place}")),
        }
    }

    /// The same, evaluated in the steps so that they can be used twice.
    fn kept_address(&mut self, place: ExprId) -> Traced {
        if let Some((pointer, index, ty)) = self.counted_from_start(place) {
            let base = self.pointer(pointer);
            let mut base = self.spill(base, pointer);
            let index = self.evaluated(index, ty, &mut base.steps);
            return base.map(|base| format!("{base}, {index}"));
        }
        let (ty, mut traced) = (self.program[place].ty, self.address(place));
        let address = self.named_temporary(|this, name| this.declare(ty, &format!("*{name}")));
        traced.steps.push(format!("{address} = {}", traced.value));
        Traced { value: address, ..traced }
    }

    /// The `p[i]` or `*p` that `place` is a member of.
    fn indexed_element(&self, place: ExprId) -> ExprId {
        match self.program[place].kind {
            ExprKind::Paren(base) | ExprKind::Member { base, .. } => self.indexed_element(base),
            _ => place,
        }
    }

    /// Applies the user's selectors to `vector`, which stands for the whole of their base.
    fn select(&mut self, place: ExprId, target: &Target, vector: String) -> String {
        if target.lanes.is_none() {
            return vector;
        }
        let mut innermost = self.program.without_parens(place);
        while let ExprKind::Lanes { base, .. } = self.program[innermost].kind
            && self.program.without_parens(base) != target.place
        {
            innermost = self.program.without_parens(base);
        }
        // `p->x` on a vector has no dot of its own.
        let tokens = self.program[innermost].tokens;
        self.replace(
            innermost,
            format!("{vector}.{}", self.program.tokens.spelling(tokens.end - 1)),
        );
        self.text.take(self.program[place].tokens)
    }

    pub(super) fn load(&mut self, place: ExprId) -> Option<String> {
        let target = self.target(place)?;
        let traced = self.address(target.place);
        let reached = self.reach_target(target.place, place, Mode::Read);
        let load = self.loading_function(&reached, target.lanes.as_deref());
        let marks = self.receive_marks(target.place, reached.shape(self.program));
        let call =
            format!("{load}({}, {}{marks})", traced.value, reached.guard.arguments(&traced.bounds));
        Some(self.select(place, &target, sequence(traced.steps, call)))
    }

    pub(super) fn assign(&mut self, expr: ExprId, place: ExprId, value: ExprId) -> Option<String> {
        if self.shadowed(place).is_some() {
            return Some(self.pointer(expr).into_value());
        }
        self.rewrite_stored(value);
        let Some(target) = self.target(place) else {
            self.rewrite(place);
            return Some(self.text.take(self.program[expr].tokens));
        };
        let mut stored = self.text.take(self.program[value].tokens);
        let mut traced = self.address(target.place);
        // Compilers evaluate the right side first, and programs come to depend on that.
        if !traced.steps.is_empty() || self.may_be_unset(value) {
            let temporary = self.temporary(self.program[expr].ty);
            traced.steps.insert(0, format!("{temporary} = {stored}"));
            stored = temporary;
        }
        let reached = self.reach_target(target.place, place, Mode::Write);
        let store = self.storing_function(&reached, target.lanes.as_deref());
        let call = format!(
            "{store}({stored}, {}, {}{})",
            traced.value,
            reached.guard.arguments(&traced.bounds),
            reached.guard.watch.passing(&self.marks_of(value)),
        );
        Some(sequence(traced.steps, call))
    }

    /// `op=`, `++` and `--`
    pub(super) fn update(&mut self, expr: ExprId, place: ExprId) -> Option<String> {
        let program = self.program;
        let Some(target) = self.target(place) else { return self.update_register(expr, place) };
        let (ty, mut steps) = (program[target.place].ty, Vec::new());
        let (copy, result) = (self.temporary(ty), self.temporary(program[expr].ty));
        let (before, after) = match program[expr].kind {
            ExprKind::Assign { op: Some(op), value, .. } => {
                ("", format!(" {}= {}", op.spelling(), self.evaluated_first(value, &mut steps)))
            }
            ExprKind::Step { is_increment, is_postfix, .. } => {
                let sign = if is_increment { "++" } else { "--" };
                if is_postfix { ("", sign.to_owned()) } else { (sign, String::new()) }
            }
            _ => return None,
        };
        let Traced { steps: finding, value: address, bounds } = self.kept_address(target.place);
        let part = self.select(place, &target, copy.clone());
        let mut reached = self.reach_target(target.place, place, Mode::ReadWrite);
        let load = self.loading_function(&reached, target.lanes.as_deref());
        reached.guard.watch = Watch { race: None, ..reached.guard.watch };
        let store = self.storing_function(&reached, target.lanes.as_deref());
        let found = self.receive_marks(target.place, reached.shape(program));
        let loaded = self.frame.loaded_marks.get(&target.place).cloned();
        let marking = loaded.map(|whole| self.updating_marks(expr, place, &whole));
        let new_marks = reached.guard.watch.passing(&self.marks_of(expr));
        let rest = reached.guard.arguments(&bounds);
        steps.extend(finding);
        steps.push(format!("{copy} = {load}({address}, {rest}{found})"));
        steps.extend(marking.as_ref().map(|[first, _]| first.clone()));
        steps.push(format!("{result} = ({before}{part}{after})"));
        steps.extend(marking.map(|[_, last]| last));
        steps.push(format!(
            "{store}({part}, {address}, {bounds}, __CLSAN_NOTED, __clsan{new_marks})"
        ));
        Some(sequence(steps, result))
    }

    /// The operand of an update. If it has side effects, those come before the target is read.
    fn evaluated_first(&mut self, value: ExprId, steps: &mut Vec<String>) -> String {
        let program = self.program;
        if !places::has_side_effects(program, value) || !self.is_storable(program[value].ty) {
            return self.value(value);
        }
        let mut spill = |expr: ExprId| {
            let temporary = self.temporary(program[expr].ty);
            steps.push(format!("{temporary} = ({})", self.value(expr)));
            temporary
        };
        match program[program.without_parens(value)].kind {
            ExprKind::Binary(BinaryOp::Multiply, left, right) => {
                format!("{} * {}", spill(left), spill(right))
            }
            _ => spill(value),
        }
    }

    /// The typedef of the value, and the declaration of the pointer `p` to it.
    fn value_and_pointer(&self, reached: &Reached, mode: Mode) -> (String, String) {
        let (ty, plain) = (reached.ty, reached.ty.unqualified());
        // The user may have gone through a union, which lets types alias; a bare pointer would not.
        let declaration = self.declare(plain, &format!("{NAME}_t"));
        let mut types = format!("typedef {declaration} __attribute__((may_alias));\n");
        let mut pointee = format!("{NAME}_t");
        if reached.alignment < self.program.types.align_of(plain) {
            types += &format!(
                "typedef {NAME}_t __attribute__((aligned({}))) {NAME}_packed;\n",
                reached.alignment
            );
            pointee = format!("{NAME}_packed");
        }
        let qualifiers = [(mode == Mode::Read, "const "), (ty.is_volatile, "volatile ")];
        let qualifiers: String =
            qualifiers.iter().filter(|(wanted, _)| *wanted).map(|(_, word)| *word).collect();
        (types, format!("{}{qualifiers}{pointee} *p", ty.space.prefix()))
    }

    /// The size of the pieces that still work when only part of a value is inside its object.
    fn piece_size(&self, ty: Type) -> String {
        match self.program.types.kind(ty) {
            Kind::Vector(scalar, _) => scalar.size().to_string(),
            _ => "sizeof *p".to_owned(),
        }
    }

    /// A scalar that is certainly aligned is either inside or outside, and needs no slow way.
    fn is_all_or_nothing(&self, reached: &Reached) -> bool {
        reached.guard.alignment == 1
            && matches!(self.program.types.kind(reached.ty), Kind::Scalar(_) | Kind::Pointer(_))
    }

    fn loading_function(&mut self, reached: &Reached, lanes: Option<&[u8]>) -> String {
        let ((types, pointer), space) =
            (self.value_and_pointer(reached, Mode::Read), reached.ty.space);
        let (mut slow_way, mut otherwise) = (String::new(), "0".to_owned());
        if !self.is_all_or_nothing(reached) {
            self.include_bytewise(space);
            otherwise = format!("{NAME}_bytewise(p, at - bounds.base, bounds.size)");
            slow_way = format!(
                "__CLSAN_COLD {NAME}_t {NAME}_bytewise({pointer}, size_t offset, size_t whole) {{
    {NAME}_t value;
    __clsan_read_{}((void *)&value, p, offset, whole, sizeof value, {});
    return value;
}}
",
                space.name(),
                self.piece_size(reached.ty),
            );
        }
        let (parameters, opening) =
            (reached.guard.parameters(), reached.guard.opening("sizeof *p"));
        let (watch, shape) = (reached.guard.watch, reached.shape(self.program));
        let ((first, admitted), marks) =
            (watch.loading(shape, lanes, reached.mode), watch.found_marks(shape));
        self.helpers.define(
            "load",
            format!(
                "{types}{slow_way}__CLSAN_HOT {NAME}_t {NAME}({pointer}, {parameters}{marks}) {{
{first}{opening} {{{admitted} return *p; }}
    return {otherwise};
}}
"
            ),
        )
    }

    /// With `lanes`, only those are written, since other work-items may own the rest.
    pub(super) fn storing_function(&mut self, reached: &Reached, lanes: Option<&[u8]>) -> String {
        let ((mut types, pointer), space) =
            (self.value_and_pointer(reached, Mode::Write), reached.ty.space);
        let (mut value, mut pieces) = (format!("{NAME}_t"), u32::MAX);
        let (mut assignments, mut copying) = ("*p = value;".to_owned(), "copy = value;".to_owned());
        // A store of three lanes as one would write a leftover in place of the fourth.
        let has_spare_lane =
            self.has_holes(reached.ty) && self.program.types.shape(reached.ty).is_some();
        let lanes = lanes.or(has_spare_lane.then_some(&[0, 1, 2]));
        if !has_spare_lane && let Some(scrub) = self.scrubbing(reached.ty, "__CLSAN_BYTES(copy)") {
            copying += &format!(" {scrub};");
            assignments = format!("{NAME}_t copy; {copying} *p = copy;");
        }
        if let (Some(lanes), Kind::Vector(scalar, count)) =
            (lanes, self.program.types.kind(reached.ty))
        {
            let real = || lanes.iter().enumerate().filter(|&(_, &lane)| lane < count);
            let source = |index| {
                if lanes.len() == 1 { "value".to_owned() } else { format!("value.s{index:x}") }
            };
            let each = |place: &dyn Fn(u8) -> String| -> String {
                real()
                    .map(|(index, &lane)| format!("{} = {};", place(lane), source(index)))
                    .collect()
            };
            copying = each(&|lane| format!("copy.s{lane:x}"));
            assignments = each(&|lane| format!("(*p).s{lane:x}"));
            // A compiler may store a lane by writing the whole vector back, over another work-item's.
            if space != Space::Private || has_spare_lane {
                types += &format!(
                    "typedef {} __attribute__((may_alias, aligned({}))) {NAME}_lane;\n",
                    scalar.name(),
                    reached.alignment.min(scalar.size()),
                );
                let volatile = if reached.ty.is_volatile { "volatile " } else { "" };
                assignments =
                    each(&|lane| format!("(({}{volatile}{NAME}_lane *)p)[{lane}]", space.prefix()));
            }
            value = format!(
                "{}{}",
                scalar.name(),
                if lanes.len() == 1 { String::new() } else { lanes.len().to_string() }
            );
            pieces = real().fold(0, |mask, (_, lane)| mask | 1 << lane);
        }
        let (watch, shape) = (reached.guard.watch, reached.shape(self.program));
        let ((mut admitted, faulty), marks) =
            (watch.storing(shape, lanes, "&copy"), watch.given_marks(shape));
        if watch.race.is_some() {
            admitted.insert_str(0, &format!(" {NAME}_t copy; {copying}"));
        }
        let (mut slow_way, mut otherwise) = (String::new(), String::new());
        if !self.is_all_or_nothing(reached) && space != Space::Constant {
            self.include_bytewise(space);
            otherwise = format!(
                "    else {{{faulty} {NAME}_bytewise(value, p, at - bounds.base, bounds.size); }}\n"
            );
            slow_way = format!(
                "__CLSAN_COLD void {NAME}_bytewise({value} value, {pointer}, size_t offset, size_t whole) {{
    {NAME}_t copy;
    {copying}
    __clsan_write_{}(p, (void *)&copy, offset, whole, sizeof copy, {}, {pieces:#x}u);
}}
",
                space.name(),
                self.piece_size(reached.ty),
            );
        }
        let (parameters, opening) =
            (reached.guard.parameters(), reached.guard.opening("sizeof *p"));
        self.helpers.define(
            "store",
            format!(
                "{types}{slow_way}__CLSAN_HOT {value} {NAME}({value} value, {pointer}, {parameters}{marks}) {{
{opening} {{{admitted} {assignments} }}
{otherwise}    return value;
}}
"
            ),
        )
    }
}
