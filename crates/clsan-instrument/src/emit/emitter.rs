//! Hands each expression and statement to the checks that it concerns.

use clsan_analysis::is_unseen_access;
use clsan_lang::{Callee, ExprId, ExprKind, Kind, StmtId, StmtKind};

use super::records::BlockScoped;
use crate::bounds::hoist::apply_hoist;
use crate::bounds::listing::may_expose_listed_object;
use crate::bounds::pointer::rewrite_stored;
use crate::bounds::state::Bounds;
use crate::bounds::strays::before_copy;
use crate::divergence::state::Divergence;
use crate::harden::state::Hardening;
use crate::shadowing::state::Shadowing;
use crate::uninit::variables::close_declaration;
use crate::writer::{Around, EXIT_LABEL, RESULT_BOUNDS, Traced, Traversal, Writer};

pub struct Emitter<'a> {
    pub bounds: &'a Bounds<'a>,
    pub shadowing: &'a Shadowing,
    pub divergence: Divergence<'a>,
    pub hardening: Option<&'a Hardening>,
    pub records: BlockScoped,
}

impl Traversal for Emitter<'_> {
    fn expression(&self, out: &mut Writer, expr: ExprId) {
        self.rewrite_by_kind(out, expr);
        if let ExprKind::Variable(id) = out.program[expr].kind
            && let Some(alias) = out.alias(id)
        {
            out.replace(expr, alias);
        }
        if let Some(hardening) = self.hardening {
            hardening.hide_divisor(out, expr);
        }
    }

    fn pointer(&self, out: &mut Writer, expr: ExprId) -> Traced {
        self.bounds.trace(out, expr)
    }

    fn statement(&self, out: &mut Writer, stmt: StmtId) {
        let (program, tokens) = (out.program, out.program[stmt].tokens);
        match program[stmt].kind {
            _ if self.divergence.leaves_leaf(out, stmt) => {}
            StmtKind::Declaration(ref variables) => {
                let steps = self.shadowing.uninit.open_declaration(out, variables);
                variables.iter().for_each(|&id| self.bounds.variable(out, id, tokens));
                close_declaration(out, stmt, &steps);
            }
            StmtKind::Return(value) if out.frame.is_entry => {
                let value =
                    value.map(|value| format!("{}; ", out.value(value))).unwrap_or_default();
                out.frame.has_early_exit = true;
                out.text.replace(tokens, format!("{{ {value}goto {EXIT_LABEL}; }}"));
            }
            StmtKind::Return(Some(value)) if out.frame.returns_pointer => {
                let text = out.pointer(value).into_value_setting(&format!("*{RESULT_BOUNDS}"));
                out.replace(value, text);
            }
            StmtKind::Loop(ref parts) if let Some(hoist) = self.bounds.hoists.get(&stmt) => {
                self.bounds.versioned_loop(out, stmt, parts, hoist)
            }
            StmtKind::Loop(ref parts) if let Some(changed) = self.bounds.untraced.get(&stmt) => {
                self.bounds.untraced_loop(out, stmt, parts, changed)
            }
            StmtKind::Loop(ref parts) => {
                out.rewrite_children(stmt.into());
                self.bounds.limit_loop(out, stmt, parts);
                self.shadowing.drop_unrolling(out, stmt);
            }
            StmtKind::Goto(_) => {
                if let Some(test) = self.bounds.repeat_test(out, stmt) {
                    out.text.surround(tokens, &format!("{{ if ({test}) "), " }");
                }
            }
            StmtKind::Asm { .. } => {
                if is_unseen_access(program, stmt) {
                    let reason = "clsan does not know what this assembly does with memory";
                    out.leave_unchecked(tokens, reason);
                }
                out.rewrite_children(stmt.into());
            }
            _ => out.rewrite_children(stmt.into()),
        }
        self.shadowing.uninit.before_jump(out, stmt);
    }
}

impl Emitter<'_> {
    fn rewrite_by_kind(&self, out: &mut Writer, expr: ExprId) {
        let program = out.program;
        let text = match program[expr].kind {
            _ if let Some(stand_in) = out.frame.stand_ins.get(&expr) => {
                return out.replace(expr, stand_in.value.clone());
            }
            ExprKind::Load(place) => self.bounds.load(out, place),
            ExprKind::LaneAt { .. } if !program[expr].is_lvalue => self.bounds.load(out, expr),
            ExprKind::Assign { op: None, target, value } => {
                self.bounds.assign(out, expr, target, value)
            }
            ExprKind::Assign { target, .. } | ExprKind::Step { target, .. } => self
                .bounds
                .update(out, expr, target)
                .or_else(|| self.shadowing.uninit.update_register(out, expr, target)),
            ExprKind::Call { .. } => self.call(out, expr),
            ExprKind::Decay(_) | ExprKind::AddressOf(_) if may_expose_listed_object(out, expr) => {
                Some(out.pointer(expr).into_value())
            }
            ExprKind::InitializerList(ref items) => {
                return items.iter().for_each(|&item| rewrite_stored(out, item));
            }
            ExprKind::FunctionName => out.frame.original_name.clone(),
            ExprKind::Convert { operand, is_explicit: true }
                if matches!(program.kind_of(expr), Kind::Vector(..)) =>
            {
                // After a vector type, a parenthesis of ours would start a vector literal.
                out.rewrite(operand);
                out.text.surround(program[operand].tokens, "(", ")");
                return self.shadowing.uninit.follow_unset(out, expr);
            }
            _ => None,
        };
        match text {
            Some(text) => out.replace(expr, text),
            None => out.rewrite_children(expr.into()),
        }
        if let ExprKind::Load(_) = program[expr].kind {
            before_copy(out, expr);
        }
        self.shadowing.uninit.follow_unset(out, expr);
        if let Some(hoist) = self.bounds.fast_loop() {
            apply_hoist(out, expr, hoist);
        }
    }

    fn call(&self, out: &mut Writer, expr: ExprId) -> Option<String> {
        let program = out.program;
        let ExprKind::Call { callee, ref arguments } = program[expr].kind else { return None };
        let name = match callee {
            Callee::Function(id) if program[id].definition.is_some() => {
                let bounds =
                    program.types.pointee(program[id].result).map(|_| out.bounds_temporary());
                let ignored = bounds.as_deref();
                return Some(self.bounds.call_function(out, expr, id, arguments, ignored));
            }
            Callee::Builtin(name, _) => {
                let mut steps = Vec::from_iter(self.divergence.count_copies(out, expr));
                steps.extend(self.divergence.counting_lanes(out, expr));
                steps.extend(self.bounds.checking_lanes(out, expr));
                let is_active = self.divergence.activity_at(expr);
                let Around { before, after } =
                    self.shadowing.ordering_steps(out, expr, is_active.as_deref());
                steps.extend(before);
                let text = self.bounds.builtin(out, expr, program.name(name));
                if steps.is_empty() {
                    return text;
                }
                let text = text.unwrap_or_else(|| {
                    out.rewrite_children(expr.into());
                    out.take(expr)
                });
                steps.push(text);
                steps.extend(after);
                return Some(format!("({})", steps.join(", ")));
            }
            Callee::Function(id) => program.name(program[id].name),
            Callee::Unknown(name) => program.name(name),
            Callee::Block(_) => "a block",
        };
        if arguments.iter().any(|&argument| program.is_pointer(argument)) {
            let reason = format!("clsan does not know what `{name}` does with a pointer");
            out.leave_unchecked(program[expr].tokens, reason);
        }
        None
    }
}
