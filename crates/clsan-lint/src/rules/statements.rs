//! Jumps, labels and returns.

use clsan_lang::{CaseLabel, Function, Kind, Node, StmtId, StmtKind, TokenRange};

use super::redeclarations::repeated_names;
use crate::Linter;

struct Walk<'a, 'b> {
    linter: &'b mut Linter<'a>,
    function: &'a Function,
    loops: u32,
    /// The labels so far of each `switch` around.
    switches: Vec<Vec<(CaseLabel, u32)>>,
    labels: Vec<u32>,
}

pub fn check(linter: &mut Linter) {
    for function in linter.program.functions.values() {
        if let Some(definition) =
            function.definition.as_ref().filter(|_| !linter.is_damaged(function))
        {
            let mut walk =
                Walk { linter, function, loops: 0, switches: Vec::new(), labels: Vec::new() };
            walk.statement(definition.body);
            let labels = walk.labels;
            repeated_names(linter, labels.into_iter(), "label");
        }
    }
}

impl Walk<'_, '_> {
    fn statement(&mut self, stmt: StmtId) {
        let program = self.linter.program;
        let (kind, at) = (&program[stmt].kind, TokenRange::single(program[stmt].tokens.start));
        match *kind {
            StmtKind::Loop(_) => self.loops += 1,
            StmtKind::Switch { value, .. } => {
                self.switches.push(Vec::new());
                if !program.types.is_integer(program[value].ty)
                    && program.kind_of(value) != Kind::Unknown
                {
                    let message = format!(
                        "`switch` needs an integer, not `{}`",
                        self.linter.named(program[value].ty)
                    );
                    self.linter.type_error(program[value].tokens, message);
                }
            }
            StmtKind::Case(label, _) => match self.switches.last_mut() {
                Some(labels) => labels.push((label, at.start)),
                None => self.misplaced(at, "a `switch`"),
            },
            StmtKind::Break if self.loops == 0 && self.switches.is_empty() => {
                self.misplaced(at, "a loop or a `switch`")
            }
            StmtKind::Continue if self.loops == 0 => self.misplaced(at, "a loop"),
            StmtKind::Label(..) => self.labels.push(at.start),
            StmtKind::Return(_) => self.result(stmt),
            _ => {}
        }
        program.each_child(stmt, |child| {
            if let Node::Stmt(child) = child {
                self.statement(child);
            }
        });
        match kind {
            StmtKind::Loop(_) => self.loops -= 1,
            StmtKind::Switch { .. } => self.repeated_cases(),
            _ => {}
        }
    }

    fn misplaced(&mut self, at: TokenRange, place: &str) {
        let message = format!("this `{}` is not inside {place}", self.linter.spelling(at.start));
        self.linter.error(clsan_report::Kind::Syntax, at, message);
    }

    fn repeated_cases(&mut self) {
        let labels = self.switches.pop().unwrap_or_default().into_iter();
        let mut ranges: Vec<_> = labels
            .filter_map(|(label, token)| match label {
                CaseLabel::Values(first, last) => Some((Some(first), token, Some(last))),
                CaseLabel::Default => Some((None, token, None)),
                CaseLabel::Unknown => None,
            })
            .collect();
        ranges.sort();
        for pair in ranges.windows(2).filter(|pair| pair[1].0 <= pair[0].2) {
            let (first, at) = (self.linter.token_span(pair[0].1), TokenRange::single(pair[1].1));
            self.linter
                .type_error(at, "the `switch` already has this label")
                .see(first, "the other");
        }
    }

    fn result(&mut self, stmt: StmtId) {
        let program = self.linter.program;
        let StmtKind::Return(value) = program[stmt].kind else { return };
        // Whatever was written has been converted to the result's type.
        let given = value.map(|value| match program[value].kind {
            clsan_lang::ExprKind::Convert { operand, is_explicit: false } => {
                program.kind_of(operand)
            }
            _ => program.kind_of(value),
        });
        let name = program.name(self.function.name);
        let message = match (program.types.kind(self.function.result), given) {
            (Kind::Unknown, _) | (Kind::Void, None | Some(Kind::Void | Kind::Unknown)) => return,
            (Kind::Void, Some(_)) => {
                format!("`{name}` returns `void`, so it cannot return a value")
            }
            (_, None) => {
                format!("`{name}` must return `{}`", self.linter.named(self.function.result))
            }
            _ => return,
        };
        self.linter.type_error(program[stmt].tokens, message);
    }
}
