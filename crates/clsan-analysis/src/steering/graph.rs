//! What depends on what.

use std::ops::BitOr;

/// What can differ between two launches of a kernel that have the same NDRange and memory of the same
/// shape: the value of each argument, what each buffer that it only reads holds, and all other data.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Inputs(u128);

impl Inputs {
    pub const DATA: Self = Self(1);
    pub const ANY_CONTENTS: Self = Self(u128::MAX << 64);

    /// The last ones of a long list count as one.
    pub fn argument(index: usize) -> Self {
        Self(2 << index.min(62))
    }

    /// Likewise.
    pub fn contents(index: usize) -> Self {
        Self(1 << (64 + index.min(63)))
    }

    pub fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl BitOr for Inputs {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// A value, or whether some code runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Node(u32);

impl Node {
    pub const FIXED: Self = Self(0);
    pub const DATA: Self = Self(1);
}

pub struct Graph {
    inputs: Vec<Inputs>,
    edges: Vec<(u32, u32)>,
}

impl Graph {
    pub fn new() -> Self {
        Self { inputs: vec![Inputs::default(), Inputs::DATA], edges: Vec::new() }
    }

    pub fn node(&mut self, inputs: Inputs) -> Node {
        self.inputs.push(inputs);
        Node(self.inputs.len() as u32 - 1)
    }

    /// `to` must be one that [`Self::node`] made.
    pub fn flow(&mut self, from: Node, to: Node) {
        self.edges.extend((from != Node::FIXED).then_some((from.0, to.0)));
    }

    pub fn join(&mut self, first: Node, second: Node) -> Node {
        match (first, second) {
            (Node::DATA, _) | (_, Node::DATA) => Node::DATA,
            (only, Node::FIXED) | (Node::FIXED, only) => only,
            _ if first == second => first,
            _ => {
                let both = self.node(Inputs::default());
                self.edges.extend([(first.0, both.0), (second.0, both.0)]);
                both
            }
        }
    }

    pub fn solve(mut self) -> impl Fn(Node) -> Inputs {
        self.edges.sort_unstable();
        let mut changed = Vec::from_iter(
            (0..).zip(&self.inputs).filter(|it| *it.1 != Inputs::default()).map(|it| it.0),
        );
        while let Some(from) = changed.pop() {
            let first = self.edges.partition_point(|edge| edge.0 < from);
            for &(_, to) in self.edges[first..].iter().take_while(|edge| edge.0 == from) {
                let all = self.inputs[to as usize] | self.inputs[from as usize];
                changed.extend(
                    (std::mem::replace(&mut self.inputs[to as usize], all) != all).then_some(to),
                );
            }
        }
        move |node| self.inputs[node.0 as usize]
    }
}
