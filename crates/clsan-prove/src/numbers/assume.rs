//! Learns from a branch that was taken.

use std::rc::Rc;

use super::interval::ENDLESS;
use super::{Atom, Form, Interval, Meaning, Numbers};

/// A path keeps only its latest relations, so that each search stays short.
const RELATIONS: usize = 64;
/// How far news about an atom is passed on to those that it was made of.
const REACH: u8 = 24;

impl Numbers {
    pub fn assume_within(&mut self, form: &Form, range: Interval) {
        self.confine(form, range, REACH);
    }

    pub fn assume_natural(&mut self, form: &Form) {
        self.learn(form, REACH);
    }

    pub(super) fn confine(&mut self, form: &Form, range: Interval, reach: u8) {
        if range.low > -ENDLESS {
            self.learn(&(form.clone() - range.low), reach);
        }
        if range.high < ENDLESS {
            self.learn(&(-form + range.high), reach);
        }
    }

    pub(super) fn exclude_zero(&mut self, form: &Form, reach: u8) {
        let range = self.range(form);
        if range.low == 0 {
            self.learn(&(form.clone() - 1), reach);
        } else if range.high == 0 {
            self.learn(&(-form - 1), reach);
        } else if let [(atom, factor)] = *form.terms()
            && form.constant % factor == 0
        {
            let value = -form.constant / factor;
            self.avoided.entry(atom).and_modify(|old| *old = value.max(*old)).or_insert(value);
        }
    }

    /// Learns that `form` is at least zero.
    pub(super) fn learn(&mut self, form: &Form, reach: u8) {
        self.steps += 1;
        let rough = self.rough(form);
        self.facts.is_impossible |= rough.high < 0;
        if rough.low >= 0 || self.facts.is_impossible {
            return;
        }
        self.note_news();
        // The atoms are whole, so dividing by their common factor rounds the constant down.
        let stride = form.stride();
        let form = form.map(|number| number.div_euclid(stride));
        if form.terms().len() > 1 {
            self.add_relation(Rc::new(form.clone()));
        }
        for &(atom, factor) in form.terms() {
            let rest = match self.rough_end(&form.part(|other, _| other != atom), 1) {
                ENDLESS => continue,
                end => end + form.constant,
            };
            let limit = rest.div_euclid(factor.abs());
            let range =
                if factor > 0 { Interval::at_least(-limit) } else { Interval::at_most(limit) };
            self.restrict(atom, range, reach);
        }
    }

    pub(super) fn add_relation(&mut self, relation: Rc<Form>) {
        if !self.facts.relations.contains(&relation) {
            let relations = Rc::make_mut(&mut self.facts.relations);
            if relations.len() == RELATIONS {
                // The oldest come from the NDRange and the kernel's first guards.
                relations.remove(RELATIONS / 2);
            }
            relations.push(relation);
        }
    }

    fn restrict(&mut self, atom: Atom, range: Interval, reach: u8) {
        let (Some(range), Some(reach)) = (self.narrow(atom, range), reach.checked_sub(1)) else {
            return;
        };
        match self.info(atom).meaning.clone() {
            Meaning::Free => {}
            Meaning::Result(operation) => self.restrict_operands(atom, &operation, range, reach),
            Meaning::Either(arms) => self.choose_arm(atom, &arms, range, reach),
        }
    }
}
