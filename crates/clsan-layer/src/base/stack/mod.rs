//! The application's call stack.
//!
//! Unwinding costs as much as a small launch, so each thread remembers where the return addresses
//! of a stack lay. If the innermost is the same, the caller is, and so is the place of the next.

mod modules;
pub(super) mod python;

use std::cell::RefCell;
use std::sync::Arc;

use clsan_report::trace::RawFrame;
use rustc_hash::FxHashMap;

/// Counting clsan's own frames, of which there are about fifteen.
const DEEPEST: usize = 56;
const KNOWN_PER_DEPTH: usize = 32;
const KNOWN_DEPTHS: usize = 256;
/// x86-64 has the return address at the top of a frame, and others among the saved registers.
const WORDS_SEARCHED: usize = 32;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Stack(Arc<Frames>);

#[derive(PartialEq, Eq, Hash)]
struct Frames {
    inner: Option<Stack>,
    outer: Arc<[RawFrame]>,
}

struct Unwound {
    /// The place and value of each return address, unless one could not be found.
    returns: Option<Vec<(usize, usize)>>,
    whole: Stack,
    /// The frames that a Python interpreter called, if it is on the stack.
    called_by_python: Option<Stack>,
}

thread_local! {
    /// By the stack pointer, the latest first.
    static KNOWN: RefCell<FxHashMap<usize, Vec<Unwound>>> = RefCell::default();
}

impl Stack {
    #[inline(never)]
    pub fn here() -> Self {
        let marker = 0u8;
        let depth = std::hint::black_box(&raw const marker).addr();
        let recall = |known: &RefCell<FxHashMap<usize, Vec<Unwound>>>| {
            let mut known = known.try_borrow_mut().ok()?;
            if known.len() > KNOWN_DEPTHS {
                known.clear();
            }
            let stacks = known.entry(depth).or_default();
            match stacks.iter().position(Unwound::is_current) {
                Some(0) => {}
                Some(index) => stacks[..=index].rotate_right(1),
                None => {
                    stacks.truncate(KNOWN_PER_DEPTH - 1);
                    stacks.insert(0, Unwound::above(depth));
                }
            }
            Some(stacks[0].stack())
        };
        KNOWN.try_with(recall).ok().flatten().unwrap_or_else(|| Unwound::above(depth).stack())
    }

    fn new(inner: Option<Self>, outer: Arc<[RawFrame]>) -> Self {
        Self(Arc::new(Frames { inner, outer }))
    }

    /// Quicker than `==`, and may miss equal stacks.
    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// The innermost is first.
    pub fn frames(&self) -> Vec<RawFrame> {
        let mut frames = self.0.inner.as_ref().map(Self::frames).unwrap_or_default();
        frames.extend_from_slice(&self.0.outer);
        frames
    }
}

impl Unwound {
    #[cold]
    fn above(depth: usize) -> Self {
        let (mut calls, mut returns, mut floor) = (Vec::new(), Some(Vec::new()), depth);
        let visit = |frame: &backtrace::Frame| {
            let (address, top) = (frame.ip().addr(), frame.sp().addr());
            if address != 0 && (top > depth || !calls.is_empty()) {
                let places = (floor..top).rev().skip(size_of::<usize>() - 1);
                let mut places = places.step_by(size_of::<usize>()).take(WORDS_SEARCHED);
                match (places.find(|&place| word_at(place) == address), &mut returns) {
                    (Some(place), Some(returns)) => returns.push((place, address)),
                    _ => returns = None,
                }
                floor = top;
                // The instruction after a call may belong to the next line.
                calls.push(address - 1);
            }
            calls.len() < DEEPEST
        };
        // SAFETY: the unwinder of Linux needs no lock.
        unsafe { backtrace::trace_unsynchronized(visit) };

        let (frames, interpreter) = modules::frames(&calls, python::interpreter());
        Self {
            returns,
            called_by_python: interpreter.map(|end| Stack::new(None, frames[..end].into())),
            whole: Stack::new(None, frames.into()),
        }
    }

    fn is_current(&self) -> bool {
        let is_there = |&(place, address): &(usize, usize)| word_at(place) == address;
        self.returns.as_ref().is_some_and(|returns| returns.iter().all(is_there))
    }

    fn stack(&self) -> Stack {
        let scripted = self.called_by_python.as_ref().and_then(|inner| {
            Some(Stack::new(Some(inner.clone()), python::frames().filter(|all| !all.is_empty())?))
        });
        scripted.unwrap_or_else(|| self.whole.clone())
    }
}

fn word_at(place: usize) -> usize {
    // SAFETY: the place is aligned, and in a frame of one of this thread's callers.
    unsafe { std::ptr::with_exposed_provenance::<usize>(place).read_volatile() }
}
