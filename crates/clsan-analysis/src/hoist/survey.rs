//! Whether a loop may have two versions at all, and what it changes.

use clsan_lang::builtins::Operation;
use clsan_lang::{
    Callee, ExprId, ExprKind, FunctionId, Loop, Node, Space, StmtId, StmtKind, Storage, VariableId,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Facts, LARGEST_LOOP};
use crate::{Site, places, sites};

/// Of a loop without its initializer, or of a function.
#[derive(Default)]
pub(super) struct Survey {
    pub weight: usize,
    /// As a whole or in part.
    pub assigned: FxHashSet<VariableId>,
    pub declared: FxHashSet<VariableId>,
    /// The accesses that have a check, without those in callees.
    pub pending: Vec<ExprId>,
    pub callees_have_checks: bool,
    /// It does more than change registers.
    pub has_effects: bool,
    /// It does more than change private variables by their names, which are these.
    pub has_outer_effects: bool,
    pub stored: FxHashSet<VariableId>,
    /// A loop inside it, or in a callee, has a limit.
    pub has_runaways: bool,
    pub returns: bool,
    /// Its text can stand only once in a function, or may be entered in the middle.
    is_unique: bool,
}

impl Survey {
    /// The variables that are assigned here and declared outside, in a fixed order.
    pub fn outliving(&self) -> Vec<VariableId> {
        let mut outer = Vec::from_iter(self.assigned.difference(&self.declared).copied());
        outer.sort();
        outer
    }
}

/// A loop without its initializer.
pub(super) fn repeated_parts(parts: &Loop) -> impl Iterator<Item = Node> + use<> {
    [parts.condition, parts.step].into_iter().flatten().map(Node::Expr).chain([parts.body.into()])
}

pub(super) struct Surveyor<'a> {
    facts: Facts<'a>,
    functions: FxHashMap<FunctionId, Option<Survey>>,
}

impl<'a> Surveyor<'a> {
    pub fn new(facts: Facts<'a>) -> Self {
        Self { facts, functions: FxHashMap::default() }
    }

    pub fn of_loop(&mut self, parts: &Loop) -> Option<Survey> {
        self.of(repeated_parts(parts)).filter(|survey| !survey.is_unique)
    }

    /// `None` if it is too large, or if work-items may have to pass through it together.
    fn of(&mut self, roots: impl Iterator<Item = Node>) -> Option<Survey> {
        let (program, mut survey) = (self.facts.program, Survey::default());
        for node in roots.flat_map(|root| program.descendants(root)) {
            survey.weight += 1;
            match node {
                _ if survey.weight > LARGEST_LOOP => return None,
                Node::Stmt(stmt) => self.statement(stmt, &mut survey)?,
                Node::Expr(expr) => self.expression(expr, &mut survey)?,
            }
        }
        Some(survey)
    }

    fn statement(&self, stmt: StmtId, survey: &mut Survey) -> Option<()> {
        let program = self.facts.program;
        survey.has_runaways |= self.facts.runaways.contains_key(&stmt);
        match &program[stmt].kind {
            StmtKind::Asm { .. } => return None,
            StmtKind::Case(..) | StmtKind::Label(..) | StmtKind::Goto(_) => survey.is_unique = true,
            StmtKind::Return(_) => survey.returns = true,
            StmtKind::Declaration(variables) => {
                survey.declared.extend(variables);
                survey.is_unique |= variables.iter().any(|&id| {
                    program[id].storage != Storage::Automatic
                        || program[id].ty.space != Space::Private
                });
            }
            _ => {}
        }
        Some(())
    }

    fn expression(&mut self, expr: ExprId, survey: &mut Survey) -> Option<()> {
        let Facts { program, reach, proved, .. } = self.facts;
        let access = sites::access_in(program, expr);
        survey.pending.extend(access.filter(|&access| !proved.contains(&Site::Access(access))));
        match program[expr].kind {
            // Kernels that count on a warp running in step mark their memory so.
            _ if program[expr].is_lvalue && program[expr].ty.is_volatile => return None,
            ExprKind::Assign { target, .. } | ExprKind::Step { target, .. } => {
                let variable = places::enclosing_variable(program, target);
                survey.has_effects |= !variable.is_some_and(|id| reach.is_register(program, id));
                survey.assigned.extend(variable);
                let named = places::named_variable(program, target);
                let named = named.filter(|&id| program[id].ty.space == Space::Private);
                survey.has_outer_effects |= named.is_none();
                survey.stored.extend(named);
            }
            ExprKind::Call { callee: Callee::Builtin(_, builtin), .. } => match builtin.operation {
                operation if operation.is_pure() || operation.returns_its_pointer() => {}
                Operation::VectorLoad(_) | Operation::ReadImage(_) => {}
                Operation::VectorStore(_)
                | Operation::SecondResult { .. }
                | Operation::WriteImage(_)
                | Operation::Atomic(_) => {
                    (survey.has_effects, survey.has_outer_effects) = (true, true)
                }
                _ => return None,
            },
            ExprKind::Call { callee: Callee::Function(id), .. } => {
                let callee = self.of_function(id)?;
                survey.weight += callee.weight;
                survey.callees_have_checks |=
                    callee.callees_have_checks || !callee.pending.is_empty();
                survey.has_effects |= callee.has_effects;
                survey.has_outer_effects |= callee.has_outer_effects;
                survey.has_runaways |= callee.has_runaways;
            }
            ExprKind::Call { .. } | ExprKind::Block(_) => return None,
            _ => {}
        }
        Some(())
    }

    fn of_function(&mut self, id: FunctionId) -> Option<&Survey> {
        if !self.functions.contains_key(&id) {
            // A recursive call finds this.
            self.functions.insert(id, None);
            let body = self.facts.program[id].definition.as_ref()?.body;
            let survey = self.of([body.into()].into_iter());
            self.functions.insert(id, survey);
        }
        self.functions[&id].as_ref()
    }
}
