//! How atomics, pipes and device-side enqueue access memory through their arguments.

use super::Mode;

/// An access through one pointer argument.
#[derive(Clone, Copy, Debug)]
pub struct Touch {
    /// `None` for the last.
    pub argument: Option<usize>,
    pub mode: Mode,
    pub extent: Extent,
    /// NULL means that there is nothing to touch.
    pub is_optional: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Extent {
    Elements(u64),
    /// As many elements as this argument says.
    CountedBy(usize),
    Bytes(u64),
}

#[derive(Clone, Copy, Debug)]
pub enum Touches {
    Loads,
    Stores,
    Updates,
    Exchanges,
    FillsPacket,
    SendsPacket,
    Marks,
    Profiles,
    Ranges2D,
    Ranges3D,
}

const ONE: Extent = Extent::Elements(1);

const fn touch(argument: usize, mode: Mode, extent: Extent) -> Touch {
    Touch { argument: Some(argument), mode, extent, is_optional: false }
}

const fn optional(argument: usize, mode: Mode, extent: Extent) -> Touch {
    Touch { is_optional: true, ..touch(argument, mode, extent) }
}

const fn last(mode: Mode) -> Touch {
    Touch { argument: None, ..touch(0, mode, ONE) }
}

const fn ranges(dimensions: u64) -> [Touch; 3] {
    let extent = Extent::Elements(dimensions);
    [touch(0, Mode::Read, extent), touch(1, Mode::Read, extent), touch(2, Mode::Read, extent)]
}

impl Touches {
    pub fn list(self) -> &'static [Touch] {
        use Mode::{Read, ReadWrite, Write};
        match self {
            Self::Loads => const { &[touch(0, Read, ONE)] },
            Self::Stores => const { &[touch(0, Write, ONE)] },
            Self::Updates => const { &[touch(0, ReadWrite, ONE)] },
            Self::Exchanges => const { &[touch(0, ReadWrite, ONE), touch(1, ReadWrite, ONE)] },
            Self::FillsPacket => const { &[last(Write)] },
            Self::SendsPacket => const { &[last(Read)] },
            Self::Marks => {
                const { &[optional(2, Read, Extent::CountedBy(1)), optional(3, Write, ONE)] }
            }
            Self::Profiles => const { &[touch(2, Write, Extent::Bytes(16))] },
            Self::Ranges2D => const { &ranges(2) },
            Self::Ranges3D => const { &ranges(3) },
        }
    }

    /// The mode, if all that is touched is the one element that the first argument points to.
    pub fn of_first_alone(self) -> Option<Mode> {
        match *self.list() {
            [Touch { argument: Some(0), extent: Extent::Elements(1), mode, .. }] => Some(mode),
            _ => None,
        }
    }
}
