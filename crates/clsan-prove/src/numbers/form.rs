//! Linear forms: a constant plus multiples of atoms.

use std::ops::{Add, Neg, Sub};

use smallvec::SmallVec;

use super::Atom;
use super::interval::gcd;

/// No factor grows past this, so a few sums of forms cannot overflow.
const LARGEST: i128 = 1 << 100;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Form {
    /// Sorted, and no factor is zero.
    terms: SmallVec<[(Atom, i128); 2]>,
    pub constant: i128,
}

impl From<i128> for Form {
    fn from(constant: i128) -> Self {
        Self { terms: SmallVec::new(), constant }
    }
}

impl From<Atom> for Form {
    fn from(atom: Atom) -> Self {
        Self { terms: smallvec::smallvec![(atom, 1)], constant: 0 }
    }
}

impl Form {
    pub fn terms(&self) -> &[(Atom, i128)] {
        &self.terms
    }

    pub fn atoms(&self) -> impl Iterator<Item = Atom> {
        self.terms.iter().map(|&(atom, _)| atom)
    }

    pub fn as_constant(&self) -> Option<i128> {
        self.terms.is_empty().then_some(self.constant)
    }

    pub fn factor_of(&self, atom: Atom) -> i128 {
        self.terms.iter().find(|term| term.0 == atom).map_or(0, |term| term.1)
    }

    /// Its values differ by multiples of this.
    pub fn stride(&self) -> i128 {
        self.terms.iter().fold(0, |stride, term| gcd(term.1, stride))
    }

    /// Its values are multiples of this.
    pub fn divisor(&self) -> i128 {
        gcd(self.stride(), self.constant)
    }

    /// Changes each factor and the constant.
    pub fn map(&self, change: impl Fn(i128) -> i128) -> Self {
        let terms = self.terms.iter().map(|&(atom, factor)| (atom, change(factor)));
        Self { terms: terms.filter(|term| term.1 != 0).collect(), constant: change(self.constant) }
    }

    pub fn is_below(&self, limit: i128) -> bool {
        self.constant.abs() <= limit && self.terms.iter().all(|term| term.1.abs() <= limit)
    }

    /// `None` if the numbers get too large.
    pub fn times(&self, factor: i128) -> Option<Self> {
        match factor {
            0 => Some(0.into()),
            1 => Some(self.clone()),
            _ => self.is_below(LARGEST / factor.abs()).then(|| self.map(|own| own * factor)),
        }
    }

    /// The form with the smallest numbers that is equal to this one modulo `modulus`.
    pub fn reduced(&self, modulus: i128) -> Self {
        if self.is_below((modulus - 1) / 2) {
            return self.clone();
        }
        self.map(|own| {
            let rest = own.rem_euclid(modulus);
            if rest > modulus / 2 { rest - modulus } else { rest }
        })
    }

    /// The terms that pass a test, without the constant.
    pub fn part(&self, is_kept: impl Fn(Atom, i128) -> bool) -> Self {
        let terms = self.terms.iter().copied().filter(|&(atom, factor)| is_kept(atom, factor));
        Self { terms: terms.collect(), constant: 0 }
    }

    fn plus(&self, other: &Self, sign: i128) -> Self {
        let mut terms = self.terms.clone();
        for &(atom, factor) in &other.terms {
            match terms.binary_search_by_key(&atom, |term| term.0) {
                Ok(at) if terms[at].1 + sign * factor == 0 => drop(terms.remove(at)),
                Ok(at) => terms[at].1 += sign * factor,
                Err(at) => terms.insert(at, (atom, sign * factor)),
            }
        }
        Self { terms, constant: self.constant + sign * other.constant }
    }
}

impl Add for &Form {
    type Output = Form;
    fn add(self, other: Self) -> Form {
        self.plus(other, 1)
    }
}

impl Sub for &Form {
    type Output = Form;
    fn sub(self, other: Self) -> Form {
        self.plus(other, -1)
    }
}

impl Add<i128> for Form {
    type Output = Form;
    fn add(mut self, amount: i128) -> Form {
        self.constant += amount;
        self
    }
}

impl Sub<i128> for Form {
    type Output = Form;
    fn sub(self, amount: i128) -> Form {
        self + -amount
    }
}

impl Neg for &Form {
    type Output = Form;
    fn neg(self) -> Form {
        self.map(Neg::neg)
    }
}
