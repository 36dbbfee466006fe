//! Loops. One is followed round by round only if it is short and its summary was not enough.
//!
//! A summary stands for any round. The first round shows what changes and suggests how. Then a round
//! is run from those guesses, and they are weakened until it ends in a state that they cover.

use clsan_analysis::{Runaway, Site};
use clsan_lang::{Loop, StmtId};

use super::guess::Guesses;
use super::phases::inner_context;
use super::statement::Jump;
use super::{Holder, Log, Machine};
use crate::numbers::{Atom, Condition, Interval, Traits};
use crate::trace::{self, Touch};
use crate::{Argument, Doubt};

/// The most rounds that are followed one by one.
pub const UNROLLED_ROUNDS: i128 = 64;
/// The same in the run of a single work-item.
const COVERED_ROUNDS: i128 = 1024;
/// A loop that surely ends within this many rounds needs no limit in the twin.
const HARMLESS_ROUNDS: i128 = 1 << 16;
/// No device gets this far.
const ALL_ROUNDS: i128 = 1 << 64;

#[derive(Clone, Copy)]
pub(super) enum Round<'a> {
    Loop(&'a Loop),
    /// From a label that is jumped back to, to the end of its block.
    Labelled(StmtId, &'a [StmtId]),
}

impl Machine<'_> {
    pub(super) fn repeat(&mut self, stmt: StmtId, round: Round) {
        self.scoped(|this| {
            // Apart, since what a summary shows holds only for the paths that got as far as it.
            let early = this.with_target(Jump::Break(stmt), |this| this.unroll(stmt, round));
            let late = this.with_target(Jump::Break(stmt), |this| this.summarise(stmt, round));
            this.follow(early);
            this.meet(late);
        });
    }

    /// Whether the twin may end this loop, or refuse this jump, though the program would go on.
    pub(super) fn may_be_cut(&mut self, stmt: StmtId) -> bool {
        let Some(&runaway) = self.prover.runaways.get(&stmt) else { return false };
        self.has_runaway_loops = true;
        if self.caution.cuts_loops && runaway == Runaway::Alone {
            self.diverge();
        }
        self.caution.cuts_loops
    }

    fn pass_test(&mut self, stmt: StmtId, parts: &Loop) {
        if let Some(condition) = parts.condition {
            let [yes, no] = self.test(condition);
            self.send(no, Jump::Break(stmt));
            self.follow(yes);
        }
        if self.is_reachable() && self.may_be_cut(stmt) {
            self.send(self.path(), Jump::Break(stmt));
        }
    }

    /// Ends on the path to the next round. Returns the last round that the test at the top lets in.
    fn run_round(&mut self, stmt: StmtId, round: Round, counter: Option<Atom>) -> i128 {
        let parts = match round {
            Round::Loop(parts) => parts,
            Round::Labelled(label, items) => {
                self.scoped(|this| {
                    let again = this.with_target(Jump::Again(label), |this| this.items(items));
                    let past = this.leave();
                    this.send(past, Jump::Break(stmt));
                    this.follow(again);
                });
                return ALL_ROUNDS;
            }
        };
        let tests_last = self.program.is_do_loop(parts);
        if !tests_last {
            self.pass_test(stmt, parts);
        }
        let admitted =
            counter.map_or(ALL_ROUNDS, |counter| self.numbers.rough(&counter.into()).high);
        self.scoped(|this| {
            let continued =
                this.with_target(Jump::Continue(stmt), |this| this.statement(parts.body));
            this.meet(continued);
        });
        self.end_scope(parts.body);
        parts.step.into_iter().for_each(|step| drop(self.value(step)));
        if tests_last {
            self.pass_test(stmt, parts);
        }
        admitted
    }

    fn unroll(&mut self, stmt: StmtId, round: Round) {
        let (rounds, most) = match self.caution.unrolled.get(&stmt) {
            _ if self.coverage.is_some() => (None, COVERED_ROUNDS),
            Some(&rounds) => (rounds, rounds.unwrap_or(UNROLLED_ROUNDS)),
            None => return,
        };
        let outer = self.context;
        for number in 0..=most {
            // With no bound in sight, go on only while the work-items stay together.
            let has_left = self.log.targets.last().is_some_and(|exit| exit.arrived.is_some());
            if !self.is_reachable() || (rounds.is_none() && has_left) {
                break;
            }
            self.context = inner_context(outer, (stmt, number));
            self.run_round(stmt, round, None);
        }
        self.context = outer;
    }

    /// Tells the touches of a summary, from `first` on, which loop they are in, and returns whether
    /// their conditions say which rounds there are. Call it on the path to the next round.
    fn count_rounds(&mut self, first: usize, entry: &Condition, counter: Atom, last: i128) -> bool {
        let [to_go_on, _] = self.numbers.facts.condition.since_parting(entry);
        let is_steady = self.is_reachable()
            && to_go_on.iter().all(|test| self.numbers.held_in_earlier_rounds(test, counter));
        let mut are_all_certain = true;
        for touch in &mut self.touches[first..self.log.touches] {
            let is_certain =
                is_steady && to_go_on.iter().all(|it| touch.facts.condition.tests().contains(it));
            touch.rounds.push(trace::Round { counter, last, is_certain });
            are_all_certain &= is_certain;
        }
        are_all_certain
    }

    /// Where only its type bounds a counter, the loop is taken to go through a work-item's share of the memory.
    fn likely(&self, rounds: i128) -> u64 {
        let sizes = self.launch.arguments.iter().map(|argument| match argument {
            Argument::Memory(memory) => memory.size,
            _ => 0,
        });
        let share = sizes.max().unwrap_or(0) / self.launch.range.work_items().max(1);
        if rounds < i32::MAX.into() {
            rounds.max(1) as u64
        } else {
            share.max(UNROLLED_ROUNDS as u64)
        }
    }

    fn summarise(&mut self, stmt: StmtId, round: Round) {
        let (Some(entry), before, blurs) = (self.path(), self.log.clone(), self.blurs) else {
            return;
        };
        let filled = self.filled.len();
        self.run_round(stmt, round, None);
        if !self.is_reachable() {
            return;
        }
        // A summary cannot show what the rounds write between them, or tell their phases apart.
        let is_older = |holder: &Holder| matches!(*holder, Holder::Slot(slot) if entry.slots.get(slot).is_some_and(Option::is_some));
        let hides_order = self.filled[filled..].iter().any(is_older)
            || (self.prover.tracked.races && self.phases != entry.phases);
        let (condition, has_barriers) =
            (entry.facts.condition.clone(), self.phases != entry.phases);
        let exact = self.touches[before.touches..self.log.touches].iter().filter(|it| it.is_exact);
        let first_round: Vec<_> = exact.map(|it| Touch { is_extra: true, ..it.clone() }).collect();
        let mut guesses = Guesses::new(entry);
        guesses.review(self);
        let (mut limit, mut limit_tries, mut narrowings) = (ALL_ROUNDS, 0..2, 0..3);
        let (counter, rounds) = loop {
            let divergence = self.log.divergence;
            self.log = Log { divergence, ..before.clone() };
            let traits = Traits { varies: divergence.is_some(), ..Traits::UNIFORM };
            let counter = self.numbers.free_atom(Interval::new(0, limit), traits);
            guesses.enter(self, counter);
            let admitted = self.run_round(stmt, round, Some(counter));
            if self.obstacle.is_some() {
                return;
            }
            let rounds =
                if self.is_reachable() { self.numbers.greatest(&counter.into()) + 1 } else { 0 };
            if rounds > limit && limit < ALL_ROUNDS {
                limit = ALL_ROUNDS;
                continue;
            }
            let mut weaker = guesses.clone();
            let is_refuted = self.is_reachable() && weaker.review(self);
            if is_refuted && guesses.make_room(&weaker) {
                self.log.divergence = divergence;
                continue;
            }
            // A test at the bottom, or one with `!=`, bounds the rounds only in hindsight.
            let has_doubts = self.log.doubts > before.doubts;
            let stop = self.numbers.avoided.get(&counter).copied().filter(|_| is_refuted);
            let bound = stop.filter(|stop| (0..rounds).contains(stop)).unwrap_or(rounds);
            let is_settled = !is_refuted && self.log.divergence == divergence;
            let may_help =
                if is_settled { has_doubts && bound < admitted } else { bound < 1 << 28 };
            if may_help && bound < limit && limit_tries.next().is_some() {
                (limit, self.log.divergence) = (bound, divergence);
                continue;
            }
            guesses = weaker;
            if is_settled && !(has_doubts && narrowings.next().is_some() && guesses.narrow()) {
                break (counter, rounds);
            }
        };

        let each = self.log.effort - before.effort;
        self.log.effort = before.effort.saturating_add(each.saturating_mul(self.likely(rounds)));

        let are_rounds_certain = self.count_rounds(before.touches, &condition, counter, rounds);
        if has_barriers || !are_rounds_certain {
            first_round.into_iter().for_each(|touch| self.add_touch(touch));
        }

        let exit = self.log.targets.len() - 1;
        let left = self.log.targets[exit].arrived.take();
        self.follow(left);
        self.numbers.assume_within(&counter.into(), Interval::at_most(rounds.max(1)));
        guesses.assume_seen(self);
        self.log.targets[exit].arrived = self.leave();

        if guesses.is_rough()
            || hides_order
            || (self.wants_footprints && !are_rounds_certain)
            || self.blurs > blurs
            || self.log.doubts > before.doubts
        {
            let rounds =
                Some(rounds).filter(|&rounds| rounds <= UNROLLED_ROUNDS || guesses.has_stride());
            let known = self.rough_loops.entry(stmt).or_insert(rounds);
            *known = known.zip(rounds).map(|(known, rounds)| known.max(rounds));
        }
        if rounds > HARMLESS_ROUNDS
            && self.caution.cuts_loops
            && self.prover.runaways.contains_key(&stmt)
        {
            self.record(Site::Loop(stmt), Doubt::MayNotEnd);
        }
    }
}
