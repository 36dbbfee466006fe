//! How the bytes of a value divide into scalars.

use clsan_lang::{Kind, Program, Type};
use serde::{Deserialize, Serialize};

use crate::{ByteOrder, Scalar};

/// A type with more parts than this, or nested deeper, is taken as plain bytes.
const MOST_PARTS: u32 = 4096;
const DEEPEST: u32 = 24;
/// Of an array, when it is shown.
const ELEMENTS_SHOWN: u64 = 8;

/// Part of the file's format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Layout {
    Scalar(Scalar),
    /// Three lanes take the room of four.
    Vector {
        scalar: Scalar,
        lanes: u8,
    },
    Array {
        element: Box<Layout>,
        length: u64,
    },
    /// The fields are in order, and what lies between them is padding.
    Struct {
        size: u64,
        fields: Vec<Field>,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Field {
    /// Empty for an anonymous member.
    pub name: String,
    pub offset: u64,
    pub layout: Layout,
}

impl Layout {
    pub const BYTE: Self = Self::Scalar(Scalar::UChar);

    /// `None` for a type that has no size.
    pub fn of(program: &Program, ty: Type) -> Option<Self> {
        Self::within(program, ty, &mut { MOST_PARTS }, 0)
    }

    fn within(program: &Program, ty: Type, parts_left: &mut u32, depth: u32) -> Option<Self> {
        let size = program.types.size_of(ty).filter(|&size| size > 0)?;
        *parts_left = parts_left.saturating_sub(1);
        let is_open = *parts_left > 0 && depth < DEEPEST;
        let mut inner = |ty| Self::within(program, ty, parts_left, depth + 1);
        let known = match program.types.kind(ty) {
            Kind::Void => Some(Self::BYTE),
            Kind::Scalar(scalar) | Kind::Atomic(scalar, _) => stored(scalar).map(Self::Scalar),
            Kind::Vector(scalar, lanes) => {
                stored(scalar).map(|scalar| Self::Vector { scalar, lanes })
            }
            Kind::Pointer(_) => {
                Some(Self::Scalar(if size == 4 { Scalar::UInt } else { Scalar::ULong }))
            }
            Kind::Array(element, length) if is_open => {
                Some(Self::Array { element: inner(element)?.into(), length: length.known()? })
            }
            Kind::Record(id) if is_open && !program.types.records[id].is_union => {
                let field = |field: &clsan_lang::Field| {
                    let name = field.name.map_or("", |name| program.name(name)).to_owned();
                    Some(Field { name, offset: field.offset, layout: inner(field.ty)? })
                };
                let fields = program.types.records[id].fields.iter().filter_map(field).collect();
                Some(Self::Struct { size, fields })
            }
            _ => None,
        };
        Some(known.unwrap_or(Self::Array { element: Self::BYTE.into(), length: size }))
    }

    pub fn size(&self) -> u64 {
        match *self {
            Self::Scalar(scalar) => scalar.size(),
            Self::Vector { scalar, lanes } => scalar.size() * u64::from(lanes).next_power_of_two(),
            Self::Array { ref element, length } => element.size().saturating_mul(length),
            Self::Struct { size, .. } => size,
        }
    }

    pub(crate) fn is_valid(&self) -> bool {
        let has_valid_parts = match self {
            Self::Scalar(_) => true,
            Self::Vector { lanes, .. } => (1..=16).contains(lanes),
            Self::Array { element, .. } => element.is_valid(),
            Self::Struct { size, fields } => {
                let end = fields.iter().try_fold(0, |end, field| {
                    let follows = field.offset >= end && field.layout.is_valid();
                    field.offset.checked_add(field.layout.size()).filter(|_| follows)
                });
                end.is_some_and(|end| end <= *size)
            }
        };
        has_valid_parts && (1..u64::MAX).contains(&self.size())
    }

    /// Visits each scalar with its offset, counted from `start`.
    pub fn each_scalar(&self, start: u64, visit: &mut impl FnMut(u64, Scalar)) {
        match *self {
            Self::Scalar(scalar) => visit(start, scalar),
            Self::Vector { scalar, lanes } => {
                (0..lanes.into()).for_each(|lane: u64| visit(start + lane * scalar.size(), scalar));
            }
            Self::Array { ref element, length } => {
                let size = element.size();
                (0..length).for_each(|index| element.each_scalar(start + index * size, visit));
            }
            Self::Struct { ref fields, .. } => {
                fields.iter().for_each(|it| it.layout.each_scalar(start + it.offset, visit));
            }
        }
    }

    /// What selects the scalar at an offset, such as `.corners[2].y`.
    pub fn path_to(&self, offset: u64) -> String {
        match self {
            Self::Scalar(_) => String::new(),
            Self::Vector { scalar, lanes } => match offset / scalar.size() {
                lane @ ..4 if *lanes <= 4 => format!(".{}", ['x', 'y', 'z', 'w'][lane as usize]),
                lane => format!(".s{lane:x}"),
            },
            Self::Array { element, .. } => {
                format!("[{}]{}", offset / element.size(), element.path_to(offset % element.size()))
            }
            Self::Struct { fields, .. } => {
                let field = fields.iter().rfind(|field| field.offset <= offset);
                field.map_or(String::new(), |field| {
                    let dot = if field.name.is_empty() { "" } else { "." };
                    format!("{dot}{}{}", field.name, field.layout.path_to(offset - field.offset))
                })
            }
        }
    }

    /// What selects the outermost part that has just these bytes, if one does.
    pub fn path_to_part(&self, offset: u64, size: u64) -> Option<String> {
        let (inner, start) = match self {
            _ if (offset, size) == (0, self.size()) => return Some(String::new()),
            Self::Scalar(_) => return None,
            Self::Vector { scalar, lanes } => {
                let is_lane = size == scalar.size()
                    && offset.is_multiple_of(size)
                    && offset / size < (*lanes).into();
                return is_lane.then(|| self.path_to(offset));
            }
            Self::Array { element, .. } => (&**element, offset - offset % element.size()),
            Self::Struct { fields, .. } => {
                let field = fields.iter().rfind(|field| field.offset <= offset)?;
                (&field.layout, field.offset)
            }
        };
        let rest = inner.path_to_part(offset - start, size)?;
        Some(format!("{}{rest}", self.path_to(start).strip_suffix(&inner.path_to(0))?))
    }

    /// The value at the start of `bytes`, much as C would write it.
    pub fn show(&self, bytes: &[u8], order: ByteOrder) -> String {
        let at = |layout: &Self, offset: u64| layout.show(&bytes[offset as usize..], order);
        let list = |element: &Self, length: u64| {
            let shown = (0..length).map(|index| at(element, index * element.size()));
            shown.collect::<Vec<_>>().join(", ")
        };
        match *self {
            Self::Scalar(scalar) => scalar.read(bytes, order).to_string(),
            Self::Vector { scalar, lanes } => {
                format!("({})", list(&Self::Scalar(scalar), lanes.into()))
            }
            Self::Array { ref element, length } => {
                let rest = if length > ELEMENTS_SHOWN { ", ..." } else { "" };
                format!("{{{}{rest}}}", list(element, length.min(ELEMENTS_SHOWN)))
            }
            Self::Struct { ref fields, .. } => {
                let field = |field: &Field| match &*field.name {
                    "" => at(&field.layout, field.offset),
                    name => format!(".{name} = {}", at(&field.layout, field.offset)),
                };
                format!("{{{}}}", fields.iter().map(field).collect::<Vec<_>>().join(", "))
            }
        }
    }
}

fn stored(scalar: clsan_lang::Scalar) -> Option<Scalar> {
    use clsan_lang::Scalar::*;
    Some(match scalar {
        Char => Scalar::Char,
        Bool | UChar => Scalar::UChar,
        Short => Scalar::Short,
        UShort => Scalar::UShort,
        Int => Scalar::Int,
        UInt => Scalar::UInt,
        Long => Scalar::Long,
        ULong => Scalar::ULong,
        Half => Scalar::Half,
        Float => Scalar::Float,
        Double => Scalar::Double,
        LongLong | ULongLong => return None,
    })
}
