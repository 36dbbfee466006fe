//! Carries the marks of unset values beside them, and reports where they are used.
//!
//! The marks of an expression are a text without side effects, which holds once the expression has
//! been evaluated: a word for a scalar or a vector, and the address of an array for a record.

use clsan_analysis::unset::{Flow, Role, flow, lanes_of, use_of_target};
use clsan_lang::builtins::Mode;
use clsan_lang::{ExprId, Kind, Type};

use super::Emitter;
use super::helpers::NAME;
use super::unset_variable::RESULT_MARKS;
use super::watch::{Shape, all_lanes, lane_table, using};
use crate::CheckKind;

fn picked(marks: &str, lanes: Option<&[u8]>) -> String {
    lanes.map_or(marks.to_owned(), |lanes| format!("__clsan_pick({marks}, {})", lane_table(lanes)))
}

fn either(all: impl IntoIterator<Item = String>) -> String {
    let unset = all.into_iter().filter(|marks| marks != "0");
    unset.reduce(|first, second| format!("__clsan_either({first}, {second})")).unwrap_or("0".into())
}

impl Emitter<'_> {
    pub(super) fn marks_of(&self, expr: ExprId) -> String {
        self.frame.marks.get(&expr).map_or("0", String::as_str).to_owned()
    }

    pub(super) fn shape_of(&self, ty: Type) -> Shape {
        Shape::of(self.program, ty, self.program.types.align_of(ty))
    }

    /// Returns a new place for marks, and its address.
    pub(super) fn marks_temporary(&mut self, shape: Shape) -> (String, String) {
        let name = self.named_temporary(|_, name| match shape {
            Shape::Record(size) => format!("uchar {name}[{size}]"),
            Shape::Lanes { .. } => format!("uint {name} = 0"),
        });
        let sign = if matches!(shape, Shape::Record(_)) { "" } else { "&" };
        (name.clone(), format!("{sign}{name}"))
    }

    /// The argument, with its comma, through which a helper tells the marks of what it loads.
    pub(super) fn receive_marks(&mut self, subject: ExprId, shape: Shape) -> String {
        if !self.tracking.unset.accesses.contains_key(&subject) {
            return String::new();
        }
        let (marks, address) = self.marks_temporary(shape);
        self.frame.loaded_marks.insert(subject, marks);
        format!(", {address}")
    }

    /// Runs `step` once `expr` has been evaluated.
    fn then(&mut self, expr: ExprId, step: &str) -> String {
        let value = self.temporary(self.program[expr].ty);
        let step = if step.is_empty() { String::new() } else { format!("{step}, ") };
        self.text.surround(
            self.program[expr].tokens,
            &format!("({value} = ("),
            &format!("), {step}{value})"),
        );
        value
    }

    fn unset_check(&mut self, expr: ExprId, kind: CheckKind) -> String {
        let known = self.unset_checks.get(&expr).copied();
        let check =
            known.unwrap_or_else(|| self.new_check(kind, self.program[expr].tokens, Mode::Read));
        self.unset_checks.insert(expr, check);
        check.to_string()
    }

    /// Call it when the text of `expr` is complete.
    pub(super) fn follow_unset(&mut self, expr: ExprId) {
        let unset = &self.tracking.unset;
        if unset.values.contains(&expr)
            && let Some(marks) = self.marks_by_flow(expr)
        {
            self.frame.marks.insert(expr, marks);
        }
        if let Some(&role) = unset.roles.get(&expr) {
            let step = self.step_for(expr, role);
            self.then(expr, &step);
        }
    }

    /// `None` where the call or the update has seen to them.
    fn marks_by_flow(&mut self, expr: ExprId) -> Option<String> {
        let (program, ty) = (self.program, self.program[expr].ty);
        let count = |expr: ExprId| lanes_of(program, program[expr].ty);
        Some(match flow(program, expr) {
            Flow::Nowhere | Flow::Result(_) | Flow::Updated { .. } => return None,
            Flow::Memory(pointer) if !program[pointer].is_lvalue => {
                self.frame.loaded_marks.get(&pointer)?.clone()
            }
            Flow::Memory(place) => {
                let target = self.split_lanes(place);
                let whole = match self.tracking.unset.register_at(program, place) {
                    Some(id) => self.marks_variable(id),
                    None => self.frame.loaded_marks.get(&target.place)?.clone(),
                };
                picked(&whole, target.lanes.as_deref())
            }
            Flow::Same(inner) => self.marks_of(inner),
            Flow::Splat(scalar) => {
                format!(
                    "__clsan_times_lanes({}, {:#x}u)",
                    self.marks_of(scalar),
                    all_lanes(count(expr))
                )
            }
            Flow::Lanes(base, lanes) => picked(&self.marks_of(base), Some(lanes)),
            Flow::Member(base, offset) => match (self.marks_of(base), self.shape_of(ty)) {
                (whole, Shape::Record(_)) => {
                    format!("({whole} ? (const uchar *){whole} + {offset} : 0)")
                }
                (whole, Shape::Lanes { size, count, .. }) => {
                    format!("__clsan_member_marks({whole}, {offset}, {size}, {count})")
                }
            },
            Flow::SideBySide(parts) => {
                let starts = parts
                    .iter()
                    .scan(0, |next, &part| Some(std::mem::replace(next, *next + count(part))));
                let unset = parts
                    .iter()
                    .zip(starts)
                    .filter(|(part, _)| self.frame.marks.contains_key(part));
                either(unset.map(|(&part, start)| {
                    format!("__clsan_times_lanes({}, 1u << {start})", self.marks_of(part))
                }))
            }
            Flow::Reinterpreted(operand) => match [program[operand].ty, ty]
                .map(|ty| self.shape_of(ty))
            {
                [Shape::Lanes { size: old, count: had, .. }, Shape::Lanes { size, count, .. }]
                    if (old, had) != (size, count) =>
                {
                    format!(
                        "__clsan_resized({}, {old}, {had}, {size}, {count})",
                        self.marks_of(operand)
                    )
                }
                _ => self.marks_of(operand),
            },
            Flow::Lanewise(operands) => {
                either(operands.into_iter().flatten().map(|operand| self.marks_of(operand)))
            }
            Flow::Branch(arms) => {
                let shape = self.shape_of(ty);
                let chosen = self.named_temporary(|_, name| shape.given_marks(name) + " = 0");
                for arm in arms {
                    self.then(arm, &format!("{chosen} = {}", self.marks_of(arm)));
                }
                chosen
            }
            Flow::Select { values: [no, yes], mask } => {
                let (kept, (scalar, count)) =
                    (self.then(mask, ""), program.types.shape(program[mask].ty)?);
                let top = |lane| {
                    format!("(uint)({kept}.s{lane:x} >> {} & 1) << {lane}", scalar.bits() - 1)
                };
                let bits = if count == 1 {
                    format!("{kept} != 0")
                } else {
                    (0..count).map(top).collect::<Vec<_>>().join(" | ")
                };
                either([
                    format!(
                        "__clsan_choose({}, {}, {bits})",
                        self.marks_of(no),
                        self.marks_of(yes)
                    ),
                    self.marks_of(mask),
                ])
            }
        })
    }

    fn step_for(&mut self, expr: ExprId, role: Role) -> String {
        let (program, ty, marks) = (self.program, self.program[expr].ty, self.marks_of(expr));
        let (shape, count) = (self.shape_of(ty), lanes_of(program, ty));
        match (role, shape) {
            (Role::Used(_), Shape::Record(_)) => String::new(),
            (Role::Used(used), _) => {
                let (check, (left, _)) =
                    (self.unset_check(expr, CheckKind::UnsetUsed), self.marks_temporary(shape));
                self.frame.marks.insert(expr, left.clone());
                format!("{left} = {}", using(&marks, used, count, &check, "__clsan"))
            }
            (Role::Published, _) => {
                let check = self.unset_check(expr, CheckKind::UnsetPublished);
                let marks = match shape {
                    Shape::Record(_) => format!("{}({marks})", self.unset_member_function(ty)),
                    Shape::Lanes { .. } => marks,
                };
                format!("__clsan_publish({marks}, {:#x}u, {check}, __clsan)", all_lanes(count))
            }
            (Role::Returned, Shape::Record(size)) => {
                format!("__clsan_copy_record_marks({RESULT_MARKS}, {marks}, {size})")
            }
            (Role::Returned, _) => format!("*{RESULT_MARKS} = {marks}"),
            (Role::Assigned(place), _) => self.setting_register(place, &marks),
            (Role::Initializes(id), _) => self.setting_variable(id, &marks),
        }
    }

    fn setting_register(&self, place: ExprId, marks: &str) -> String {
        let Some(id) = self.tracking.unset.register_at(self.program, place) else {
            return String::new();
        };
        let own = self.marks_variable(id);
        match self.split_lanes(place).lanes {
            Some(lanes) => format!("{own} = __clsan_put({own}, {marks}, {})", lane_table(&lanes)),
            None => format!("{own} = {marks}"),
        }
    }

    /// The steps before and after the operator of an update, given the marks of its whole target.
    /// They leave the marks of the new value in [`Self::marks_of`] the update.
    pub(super) fn updating_marks(
        &mut self,
        update: ExprId,
        place: ExprId,
        whole: &str,
    ) -> [String; 2] {
        let (program, ty) = (self.program, self.program[place].ty);
        let (check, (new, _)) = (
            self.unset_check(place, CheckKind::UnsetUsed),
            self.marks_temporary(self.shape_of(ty)),
        );
        let old = picked(whole, self.split_lanes(place).lanes.as_deref());
        let used =
            using(&old, use_of_target(program, update), lanes_of(program, ty), &check, "__clsan");
        let after = match flow(program, update) {
            Flow::Updated { operand, .. } => {
                either([new.clone(), operand.map_or("0".into(), |operand| self.marks_of(operand))])
            }
            _ => "0".into(),
        };
        self.frame.marks.insert(update, new.clone());
        [format!("{new} = {used}"), format!("{new} = {after}")]
    }

    /// An update of a variable whose marks are a word, or of lanes of it.
    pub(super) fn update_register(&mut self, update: ExprId, place: ExprId) -> Option<String> {
        let id = self.tracking.unset.register_at(self.program, place)?;
        self.rewrite_children(update.into());
        let [before, after] = self.updating_marks(update, place, &self.marks_variable(id));
        self.then(
            update,
            &format!("{after}, {}", self.setting_register(place, &self.marks_of(update))),
        );
        Some(format!("({before}, {})", self.text.take(self.program[update].tokens)))
    }

    /// `uint name(marks)`: the word of a member of a record that is wholly unset, if there is one.
    fn unset_member_function(&mut self, ty: Type) -> String {
        let body = self.unset_members(ty, "0", 0);
        let text = format!(
            "__CLSAN_SHADOW uint {NAME}(const uchar *marks) {{\n    uint word;\n{body}    return 0;\n}}\n"
        );
        self.helpers.define("unset_member", text)
    }

    fn unset_members(&self, ty: Type, offset: &str, depth: usize) -> String {
        let types = &self.program.types;
        match types.kind(ty) {
            Kind::Array(element, length) => {
                let (length, size) =
                    (length.known().unwrap_or(0), types.size_of(element).unwrap_or(0));
                let each = self.unset_members(
                    element,
                    &format!("{offset} + k{depth} * {size}"),
                    depth + 1,
                );
                format!(
                    "    for (uint k{depth} = __CLSAN_FIRST; k{depth} < {length}; k{depth}++) {{\n{each}    }}\n"
                )
            }
            Kind::Record(id) if !types.records[id].is_union => (types.records[id].fields.iter())
                .map(|field| {
                    self.unset_members(field.ty, &format!("{offset} + {}", field.offset), depth)
                })
                .collect(),
            _ => {
                let word = format!(
                    "__clsan_member_marks(marks, {offset}, {}, 1)",
                    self.shape_of(ty).bytes()
                );
                format!("    if (__clsan_whole_lanes(word = {word})) return word;\n")
            }
        }
    }

    /// Whether the marks of `value` hold only once it has been evaluated.
    pub(super) fn may_be_unset(&self, value: ExprId) -> bool {
        self.tracking.unset.values.contains(&value)
    }
}
