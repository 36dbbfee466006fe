//! The counter of a `for` loop: a variable that only the step moves, towards a fixed limit.

use clsan_lang::{BinaryOp, ExprId, ExprKind, Loop, Node, StmtKind, VariableId};

use super::planner::Planner;
use super::terms::{Operation, Term, TermId};
use crate::loops::chain;
use crate::places;

/// The first test of a condition, as `counter < limit` or the like.
pub(super) struct Header {
    pub counter: VariableId,
    pub limit: ExprId,
    /// `None` for `++` and `--`.
    step: Option<ExprId>,
    counts_up: bool,
    includes_limit: bool,
    /// It is, or is compared as, an unsigned number.
    is_unsigned: bool,
}

impl Planner<'_> {
    pub(super) fn header(&self, parts: &Loop) -> Option<Header> {
        let program = self.facts.program;
        let (condition, step) = (parts.condition?, parts.step?);
        let ExprKind::Binary(op, left, right) = program[chain(program, condition, false)[0]].kind
        else {
            return None;
        };
        let (is_less, includes_limit) = match op {
            BinaryOp::Less | BinaryOp::LessEqual => (true, op == BinaryOp::LessEqual),
            BinaryOp::Greater | BinaryOp::GreaterEqual => (false, op == BinaryOp::GreaterEqual),
            _ => return None,
        };
        let read_as = |(side, limit, counts_up): (ExprId, ExprId, bool)| {
            let plain = match program[side].kind {
                ExprKind::Convert { operand, is_explicit: false } => operand,
                _ => side,
            };
            let counter = self.facts.reach.register_at(program, plain)?;
            let (own, compared) = (self.integer_type(plain)?, self.integer_type(side)?);
            let moves = |&part: &ExprId| match program[part].kind {
                ExprKind::Step { target, is_increment, .. } => Some((target, is_increment, None)),
                ExprKind::Assign {
                    op: Some(op @ (BinaryOp::Add | BinaryOp::Subtract)),
                    target,
                    value,
                } => Some((target, op == BinaryOp::Add, Some(value))),
                _ => None,
            };
            let (_, rises, amount) = (chain(program, step, true).iter().filter_map(moves))
                .find(|&(target, ..)| program.variable_of(target) == Some(counter))?;
            let roots = [condition.into(), step.into(), Node::from(parts.body)];
            let changes = (roots.into_iter().flat_map(|root| program.exprs_in(root)))
                .filter(|&expr| places::assigned_variable(program, expr) == Some(counter));
            let is_unsigned = !own.is_signed() || !compared.is_signed();
            (own.size() >= 4 && rises == counts_up && changes.count() == 1).then_some(Header {
                counter,
                limit,
                step: amount,
                counts_up,
                includes_limit,
                is_unsigned,
            })
        };
        [(left, right, is_less), (right, left, !is_less)].into_iter().find_map(read_as)
    }

    /// What the initializer of an inner loop leaves in its counter.
    pub(super) fn initial_value(&self, parts: &Loop, counter: VariableId) -> Option<ExprId> {
        let (program, start) = (self.facts.program, parts.start?);
        let changes: Vec<_> = (program.exprs_in(start))
            .filter(|&expr| places::assigned_variable(program, expr) == Some(counter))
            .collect();
        match (&program[start].kind, &changes[..]) {
            (StmtKind::Declaration(variables), []) if variables.contains(&counter) => {
                program[counter].initializer
            }
            (&StmtKind::Expr(whole), &[change])
                if chain(program, whole, true).contains(&change) =>
            {
                match program[change].kind {
                    ExprKind::Assign { op: None, value, .. } => Some(value),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    /// The values of the counter in the loop's body.
    pub(super) fn counter(&mut self, header: &Header, first: TermId) -> Option<TermId> {
        let limit = self.exact(header.limit)?;
        let step = match header.step {
            Some(step) => self.exact(step)?,
            None => self.add(Term::Constant(1)),
        };
        // Spans forget how two values are related, so in a triangle the test would mostly fail.
        if [first, limit, step].iter().any(|&term| self.varies[term]) {
            return None;
        }
        let short_of = i32::from(!header.includes_limit);
        if header.counts_up {
            let first = if header.is_unsigned { self.at_least(first, 0) } else { first };
            let last = self.with_constant(Operation::Difference, limit, short_of);
            return Some(self.add(Term::Counter { first, last, step }));
        }
        let Term::Constant(amount) = self.hoist.terms[step] else { return None };
        let last = self.with_constant(Operation::Sum, limit, short_of);
        let [first, last] = [first, last].map(|term| self.negated(term));
        let mirrored = self.add(Term::Counter { first, last, step });
        let values = self.negated(mirrored);
        // The last step must not wrap around either.
        Some(if header.is_unsigned { self.at_least(values, amount) } else { values })
    }
}
