//! Which objects each pointer can have come from. [`crate::flow`] computes these facts.

use std::rc::Rc;

use clsan_lang::{ExprId, Program, Space, VariableId};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Reach, places};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Object {
    /// The memory that the host passed for a kernel's pointer parameter.
    Argument(VariableId),
    Variable(VariableId),
    /// A literal, or a value that is indexed in place.
    Anonymous(ExprId),
}

impl Object {
    pub fn space(self, program: &Program) -> Space {
        match self {
            Self::Argument(id) => {
                program.types.pointee(program[id].ty).map_or(Space::Global, |ty| ty.space)
            }
            Self::Variable(id) => program[id].ty.space,
            Self::Anonymous(expr) => program[expr].ty.space,
        }
    }

    fn outlives_launch(self, program: &Program) -> bool {
        match self {
            Self::Argument(id) => {
                program.types.pointee(program[id].ty).is_some_and(|ty| ty.space != Space::Local)
            }
            Self::Variable(id) => program[id].ty.space == Space::Global,
            Self::Anonymous(_) => false,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ObjectId(pub(crate) u32);

/// Whether a value may be an address that the host or an earlier launch supplied.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum External {
    #[default]
    No,
    /// It is made of outside data, but of pieces too narrow to be pointers.
    InPieces,
    Maybe,
}

/// Integers have origins too, since they may be cast back to pointers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin {
    /// Sorted.
    pub objects: Rc<[ObjectId]>,
    /// Every address that it can hold is a multiple of this.
    pub alignment: u64,
    /// It may point elsewhere than to the start of its object.
    pub may_have_moved: bool,
    pub external: External,
    /// It may come from code that clsan cannot see into.
    pub is_opaque: bool,
    /// It may have left its object while out of sight, so its value does not tell the object.
    pub may_have_strayed: bool,
    /// It may be confined to an array member of a record.
    pub may_be_in_member: bool,
    /// It was lost on the way, and its object has to be found among several by address.
    pub is_searched: bool,
}

impl Default for Origin {
    fn default() -> Self {
        Self {
            objects: Rc::default(),
            alignment: 1 << 32,
            may_have_moved: false,
            external: External::No,
            is_opaque: false,
            may_have_strayed: false,
            may_be_in_member: false,
            is_searched: false,
        }
    }
}

impl Origin {
    /// Returns whether anything changed.
    pub(crate) fn absorb(&mut self, other: &Self) -> bool {
        let covers = |ours: &[ObjectId], theirs: &[ObjectId]| {
            std::ptr::eq(ours, theirs)
                || theirs.iter().all(|object| ours.binary_search(object).is_ok())
        };
        let objects = if covers(&self.objects, &other.objects) {
            self.objects.clone()
        } else if covers(&other.objects, &self.objects) {
            other.objects.clone()
        } else {
            let mut all = [&self.objects[..], &other.objects[..]].concat();
            all.sort();
            all.dedup();
            all.into()
        };
        let joined = Self {
            objects,
            alignment: self.alignment.min(other.alignment),
            may_have_moved: self.may_have_moved || other.may_have_moved,
            external: self.external.max(other.external),
            is_opaque: self.is_opaque || other.is_opaque,
            may_have_strayed: self.may_have_strayed || other.may_have_strayed,
            may_be_in_member: self.may_be_in_member || other.may_be_in_member,
            is_searched: self.is_searched || other.is_searched,
        };
        std::mem::replace(self, joined) != *self
    }

    pub(crate) fn joined(mut self, other: &Self) -> Self {
        self.absorb(other);
        self
    }

    /// After adding a multiple of `bytes`.
    pub(crate) fn moved_by(mut self, bytes: u64) -> Self {
        self.alignment = self.alignment.min(1 << bytes.trailing_zeros().min(32));
        self.may_have_moved |= bytes != 0;
        self
    }

    pub fn may_be_external(&self) -> bool {
        self.external == External::Maybe
            || (self.external == External::InPieces && self.objects.is_empty())
    }

    /// Whether it points to the start of its object, if it has one.
    pub fn is_at_start(&self) -> bool {
        !self.may_have_moved && !self.is_opaque && self.external == External::No
    }

    /// The object, if there can be no other.
    pub fn only_object(&self) -> Option<ObjectId> {
        match *self.objects {
            [only] if !self.may_be_external() && !self.is_opaque => Some(only),
            _ => None,
        }
    }
}

#[derive(Default)]
pub struct Origins {
    pub(crate) objects: Vec<Object>,
    pub(crate) ids: FxHashMap<Object, ObjectId>,
    pub(crate) pointers: FxHashMap<ExprId, Origin>,
    pub(crate) addresses: FxHashMap<ExprId, Origin>,
    /// Pointers that are read from memory or made from integers.
    pub(crate) lost: FxHashSet<ExprId>,
    /// What a pointer from outside the launch may point to, besides SVM allocations.
    pub reachable_from_outside: Vec<Object>,
}

impl Origins {
    /// `aligned_arguments` says that every buffer is aligned for the type its parameter points to,
    /// and that the parameter points to its start.
    pub fn of(program: &Program, reach: &Reach, aligned_arguments: bool) -> Self {
        let origins = crate::flow::solve(program, reach, aligned_arguments);
        let outside = origins.objects.iter().filter(|object| object.outlives_launch(program));
        Self { reachable_from_outside: outside.copied().collect(), ..origins }
    }

    pub fn object(&self, id: ObjectId) -> Object {
        self.objects[id.0 as usize]
    }

    /// Every object that a pointer of this origin may belong to, apart from SVM allocations.
    pub fn candidates(&self, origin: &Origin) -> Vec<Object> {
        let mut all: Vec<_> = origin.objects.iter().map(|&id| self.object(id)).collect();
        if origin.may_be_external() {
            let outside = self.reachable_from_outside.iter().filter(|object| !all.contains(object));
            all.extend(outside.copied().collect::<Vec<_>>());
        }
        all
    }

    /// Of a value of pointer type.
    pub fn of_pointer(&self, expr: ExprId) -> Origin {
        self.pointers.get(&expr).cloned().unwrap_or_default()
    }

    /// Of the address of a place.
    pub fn of_place(&self, program: &Program, expr: ExprId) -> Origin {
        let named = || self.ids.get(&Object::Variable(places::named_variable(program, expr)?));
        self.addresses.get(&expr).cloned().unwrap_or_else(|| Origin {
            objects: named().into_iter().copied().collect(),
            ..Origin::default()
        })
    }

    /// Of what an access goes to: a place, or the pointer that a call is given.
    pub fn of_subject(&self, program: &Program, subject: ExprId) -> Origin {
        match program[subject].is_lvalue {
            true => self.of_place(program, subject),
            false => self.of_pointer(subject),
        }
    }

    /// The origins of all the pointers whose bounds cannot travel beside them.
    pub fn lost(&self) -> impl Iterator<Item = Origin> {
        self.lost.iter().map(|&expr| self.of_pointer(expr))
    }
}
