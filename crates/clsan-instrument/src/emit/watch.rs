//! What the helper of an access does in the shadows, once the access has been admitted.
//!
//! The texts here use the helper's `at`, `bounds`, `check` and `state`, and `marks` if it has any.

use clsan_analysis::unset::Use;
use clsan_analysis::{Manner, used_size};
use clsan_lang::builtins::Mode;
use clsan_lang::{ExprId, Kind, Program, Type};

use super::Emitter;
use crate::CheckKind;

/// How one site is shadowed. The numbers count from its first check.
#[derive(Clone, Copy, Default)]
pub(super) struct Watch {
    pub race: Option<(usize, Manner)>,
    pub has_marks: bool,
    /// For an access that itself computes with what it reads, or copies it to global memory.
    pub unset: Option<usize>,
}

/// How a value lies in memory.
#[derive(Clone, Copy)]
pub(super) enum Shape {
    Lanes { size: u64, count: u8, alignment: u64 },
    Record(u64),
}

impl Shape {
    pub fn of(program: &Program, ty: Type, alignment: u64) -> Self {
        let size = used_size(program, ty).unwrap_or(0);
        match program.types.kind(ty) {
            Kind::Record(_) => Self::Record(size),
            Kind::Vector(scalar, count) => Self::Lanes { size: scalar.size(), count, alignment },
            _ => Self::Lanes { size, count: 1, alignment },
        }
    }

    pub fn bytes(self) -> u64 {
        match self {
            Self::Lanes { size, count, .. } => size * u64::from(count),
            Self::Record(size) => size,
        }
    }

    /// The type that holds its marks, or that a pointer to them points to.
    pub fn marks_type(self) -> &'static str {
        if matches!(self, Self::Record(_)) { "uchar" } else { "uint" }
    }

    /// The declaration of a parameter that is given its marks.
    pub fn given_marks(self, name: &str) -> String {
        if matches!(self, Self::Record(_)) {
            format!("const uchar *{name}")
        } else {
            format!("uint {name}")
        }
    }

    fn arguments(self, lanes: Option<&[u8]>) -> String {
        let Self::Lanes { size, count, alignment } = self else { return self.bytes().to_string() };
        let mask =
            lanes.map_or(u32::MAX, |lanes| lanes.iter().fold(0, |mask, lane| mask | 1 << lane));
        format!("{}, {size}, {count}, {:#x}u", size.min(alignment).min(4), mask & all_lanes(count))
    }

    /// Sets the marks at `at` from `marks`, which has only the `lanes` that are stored.
    pub fn storing_marks(
        self,
        lanes: Option<&[u8]>,
        marks: &str,
        [at, bounds, state]: [&str; 3],
    ) -> String {
        let placed = match lanes {
            _ if let Self::Record(size) = self => {
                return format!("__clsan_store_record_marks({marks}, {at}, {size}, {bounds})");
            }
            Some(lanes) => format!("__clsan_put(0, {marks}, {})", lane_table(lanes)),
            None => marks.to_owned(),
        };
        format!("__clsan_store_marks({at}, {}, {placed}, {bounds}, {state})", self.arguments(lanes))
    }
}

pub(super) fn all_lanes(count: u8) -> u32 {
    (1 << count) - 1
}

/// The last arguments of `__clsan_pick` and `__clsan_put`.
pub(super) fn lane_table(lanes: &[u8]) -> String {
    let table = lanes.iter().rfold(0, |table, &lane| table << 4 | u64::from(lane & 15));
    format!("{table:#x}UL, {}", lanes.len())
}

/// The call that reports `marks` if they are used, and gives what is left of them.
pub(super) fn using(marks: &str, used: Use, count: u8, check: &str, state: &str) -> String {
    let lanes = if let Use::Lanes(lanes) = used { u32::from(lanes) } else { u32::MAX };
    format!(
        "__clsan_use({marks}, {:#x}u, {}, {check}, {state})",
        lanes & all_lanes(count),
        used == Use::Whole
    )
}

impl Watch {
    /// The hidden parameter of a loading helper, with its comma.
    pub fn found_marks(self, shape: Shape) -> String {
        if self.has_marks { format!(", {} *marks", shape.marks_type()) } else { String::new() }
    }

    /// The same of a storing helper.
    pub fn given_marks(self, shape: Shape) -> String {
        if self.has_marks { format!(", {}", shape.given_marks("marks")) } else { String::new() }
    }

    /// The argument for that.
    pub fn passing(self, marks: &str) -> String {
        if self.has_marks { format!(", {marks}") } else { String::new() }
    }

    /// `value` is the address of what a plain store writes, laid out as in memory.
    pub fn tracking(
        self,
        at: &str,
        size: &str,
        mode: Mode,
        value: Option<&str>,
        [bounds, check]: [&str; 2],
    ) -> String {
        let Some((race, manner)) = self.race else { return String::new() };
        let kind = match (manner, mode, value) {
            (Manner::Atomic, ..) => "ATOMIC",
            (_, Mode::Read, _) => "READ",
            (_, Mode::Write, Some(_)) => "WRITE",
            _ => "CLASH",
        };
        let by_copy = if manner == Manner::AsyncCopy { " | __CLSAN_BY_COPY" } else { "" };
        let value = value.map_or("0".into(), |value| format!("(const uchar *){value}"));
        format!(
            " __clsan_track({at}, {size}, {value}, __CLSAN_{kind}{by_copy}, {bounds}, {check} + {race}, state);"
        )
    }

    /// Each run of neighbouring lanes is one access.
    fn tracking_lanes(
        self,
        shape: Shape,
        lanes: Option<&[u8]>,
        mode: Mode,
        value: Option<&str>,
    ) -> String {
        let (Some(lanes), Shape::Lanes { size, count, .. }) = (lanes, shape) else {
            return self.tracking(
                "at",
                &shape.bytes().to_string(),
                mode,
                value,
                ["bounds", "check"],
            );
        };
        let named: Vec<_> = (0..count).filter(|lane| lanes.contains(lane)).collect();
        let run = |run: &[u8]| {
            let (start, bytes) = (u64::from(run[0]) * size, run.len() as u64 * size);
            let value = value.map(|value| format!("{value} + {start}"));
            self.tracking(
                &format!("at + {start}"),
                &bytes.to_string(),
                mode,
                value.as_deref(),
                ["bounds", "check"],
            )
        };
        named.chunk_by(|lane, next| lane + 1 == *next).map(run).collect()
    }

    /// What a loading helper does first, and once it is admitted. An update's load stands for its store.
    pub fn loading(self, shape: Shape, lanes: Option<&[u8]>, mode: Mode) -> (String, String) {
        let (first, marks) = match shape {
            _ if !self.has_marks => Default::default(),
            Shape::Record(size) => (
                format!("    __clsan_copy_record_marks(marks, 0, {size});\n"),
                format!(" __clsan_load_record_marks(marks, at, {size}, bounds, check, state);"),
            ),
            Shape::Lanes { .. } => (
                "    *marks = 0;\n".to_owned(),
                format!(
                    " *marks = __clsan_load_marks(at, {}, bounds, check, state);",
                    shape.arguments(lanes)
                ),
            ),
        };
        (first, self.tracking_lanes(shape, lanes, mode, None) + &marks)
    }

    /// What a storing helper does once it is admitted, and otherwise.
    pub fn storing(self, shape: Shape, lanes: Option<&[u8]>, value: &str) -> (String, String) {
        let tracking = self.tracking_lanes(shape, lanes, Mode::Write, Some(value));
        match self.has_marks {
            false => (tracking, String::new()),
            true => (
                format!(
                    "{tracking} {};",
                    shape.storing_marks(lanes, "marks", ["at", "bounds", "state"])
                ),
                format!(" __clsan_set_inside(at, {}, bounds);", shape.bytes()),
            ),
        }
    }

    /// The same for an atomic or the like, which touches `size` bytes.
    pub fn touching(self, shape: Option<Shape>, mode: Mode) -> String {
        let mut text = self.tracking("at", "size", mode, None, ["bounds", "check"]);
        match (shape, self.unset) {
            _ if !self.has_marks => {}
            (Some(shape @ Shape::Lanes { count, .. }), Some(unset)) => {
                let found = format!(
                    "__clsan_load_marks(at, {}, bounds, check, state)",
                    shape.arguments(None)
                );
                let used = using(&found, Use::ANY, count, &format!("check + {unset}"), "state");
                // One report is enough, and marks that are right are better left alone.
                let set = shape.storing_marks(None, "0", ["at", "bounds", "state"]);
                text += &format!(" if ({found}) {{ {used}; {set}; }}");
            }
            _ if mode.writes() => text += " __clsan_set_inside(at, size, bounds);",
            _ => {}
        }
        text
    }
}

impl Emitter<'_> {
    /// Decides how an access is shadowed, and adds the kinds of its further checks to `kinds`.
    pub(super) fn watch(
        &self,
        subject: ExprId,
        unset: Option<CheckKind>,
        kinds: &mut Vec<CheckKind>,
    ) -> Watch {
        let mut add = |more: &[CheckKind]| {
            kinds.extend(more);
            kinds.len() - more.len()
        };
        let race = self.tracking.sharing.accesses.get(&subject).map(|access| {
            let race = CheckKind::Race {
                manner: access.manner,
                is_volatile: self.program[subject].ty.is_volatile,
            };
            (add(&[race, CheckKind::PossibleRace]), access.manner)
        });
        let has_marks = self.tracking.unset.accesses.contains_key(&subject);
        Watch { race, has_marks, unset: unset.filter(|_| has_marks).map(|kind| add(&[kind])) }
    }
}
