//! Builds typed expression nodes for the parser, adding the implicit ones.
//!
//! An operand of unknown type makes the result unknown and is never complained about.

mod advice;
mod calls;
mod conversions;
mod operators;
mod places;

use crate::builtins::{self, Constant};
use crate::literal::Number;
use crate::parse::Entity;
use crate::{
    Callee, Diagnostic, Dialect, Expr, ExprId, ExprKind, Kind, Length, Node, Problem, Program,
    Scalar, Space, TokenRange, Tokens, Type, UnaryOp,
};

pub(crate) struct Typer<'a> {
    /// Its `tokens` stay empty until parsing is done.
    pub program: &'a mut Program,
    pub tokens: &'a Tokens,
    pub dialect: Dialect,
}

impl Typer<'_> {
    pub fn note(&mut self, problem: Problem, range: TokenRange, message: impl Into<String>) {
        let span = self.tokens.span(range);
        self.program.diagnostics.push(Diagnostic::new(problem, span, message));
    }

    /// Adds a suggested change to the last note.
    pub fn suggest(&mut self, help: Option<String>) {
        if let Some(last) = self.program.diagnostics.last_mut() {
            last.help = help;
        }
    }

    /// Notes that an operator does not apply to `operands`, and gives the type to go on with.
    fn reject(&mut self, what: &str, operands: &[ExprId], range: TokenRange) -> Type {
        if operands.iter().all(|&operand| self.program.kind_of(operand) != Kind::Unknown) {
            let names: Vec<_> =
                operands.iter().map(|&operand| self.describe(self.ty(operand))).collect();
            self.note(
                Problem::Type,
                range,
                format!("{what} does not apply to {}", names.join(" and ")),
            );
            self.suggest(self.advice_on_operands(what, operands));
        }
        Type::UNKNOWN
    }

    fn describe(&self, ty: Type) -> String {
        format!("`{}`", self.program.types.describe(ty.unqualified(), self.tokens))
    }

    fn ty(&self, expr: ExprId) -> Type {
        self.program[expr].ty
    }

    fn range(&self, expr: ExprId) -> TokenRange {
        self.program[expr].tokens
    }

    fn spanning(&self, first: ExprId, last: ExprId) -> TokenRange {
        TokenRange { start: self.range(first).start, end: self.range(last).end }
    }

    pub fn shape_of(&self, expr: ExprId) -> Option<(Scalar, u8)> {
        self.program.types.shape(self.ty(expr))
    }

    /// Inlined, so that the node is built in its place. Copying one that was just written stalls.
    #[inline(always)]
    fn add(&mut self, kind: ExprKind, ty: Type, tokens: TokenRange, is_lvalue: bool) -> ExprId {
        let expr = Expr { kind, ty, tokens, is_lvalue, height: 0, folded: None };
        let id = self.program.exprs.alloc(expr);
        self.measure_and_fold(id);
        id
    }

    fn measure_and_fold(&mut self, id: ExprId) {
        let mut height = 0;
        self.program[id].kind.each_child(|child| {
            if let Node::Expr(child) = child {
                height = height.max(self.program[child].height + 1);
            }
        });
        self.program.exprs[id].height = height;
        self.program.exprs[id].folded = self.program.fold(id).map(u64::to_ne_bytes);
    }

    /// A node that is a value.
    #[inline(always)]
    pub fn node(&mut self, kind: ExprKind, ty: Type, tokens: TokenRange) -> ExprId {
        self.add(kind, ty, tokens, false)
    }

    /// A node that designates an object.
    #[inline(always)]
    pub fn place(&mut self, kind: ExprKind, ty: Type, tokens: TokenRange) -> ExprId {
        self.add(kind, ty, tokens, true)
    }

    pub fn paren(&mut self, inner: ExprId, range: TokenRange) -> ExprId {
        self.add(ExprKind::Paren(inner), self.ty(inner), range, self.program[inner].is_lvalue)
    }

    /// Leaves an operand out of the tree, as it is never evaluated.
    pub fn discard(&mut self, expr: ExprId) {
        let is_call = |&part: &ExprId| {
            matches!(self.program[part].kind, ExprKind::Call { callee: Callee::Function(_), .. })
        };
        let calls: Vec<_> = self.program.exprs_in(expr).filter(is_call).collect();
        self.program.unevaluated_calls.extend(calls);
    }

    pub fn integer(&mut self, value: Option<i128>, scalar: Scalar, range: TokenRange) -> ExprId {
        let ty = self.program.types.scalar(scalar);
        let magnitude = value.and_then(|value| u64::try_from(value.unsigned_abs()).ok());
        let expr =
            self.node(magnitude.map_or(ExprKind::DriverConstant, ExprKind::Integer), ty, range);
        match value {
            Some(..0) => self.node(ExprKind::Unary(UnaryOp::Negate, expr), ty, range),
            _ => expr,
        }
    }

    pub fn number(&mut self, number: Number, range: TokenRange) -> ExprId {
        match number {
            Number::Integer(integer) => {
                self.integer(integer.value.try_into().ok(), integer.scalar(), range)
            }
            Number::Float(value, suffix) => {
                let plain = if self.dialect.single_precision_constants {
                    Scalar::Float
                } else {
                    Scalar::Double
                };
                let ty = self.program.types.scalar(suffix.unwrap_or(plain));
                self.node(ExprKind::Float(value), ty, range)
            }
        }
    }

    pub fn string(&mut self, kind: ExprKind, length: Length, range: TokenRange) -> ExprId {
        let letter = self.program.types.scalar(Scalar::Char).in_space(Space::Constant);
        let ty = self.program.types.array_of(letter, length);
        self.place(kind, ty, range)
    }

    pub fn entity(&mut self, entity: &Entity, range: TokenRange) -> ExprId {
        match *entity {
            Entity::Variable(id) => self.place(ExprKind::Variable(id), self.program[id].ty, range),
            Entity::Enumerator(value, ty) => {
                let scalar = self.program.types.shape(ty).map_or(Scalar::Int, |(scalar, _)| scalar);
                self.integer(value, scalar, range)
            }
            Entity::Functions(_) | Entity::Typedef(_) => {
                self.note(Problem::Type, range, "a function can only be called");
                self.node(ExprKind::DriverConstant, Type::UNKNOWN, range)
            }
        }
    }

    /// A name that the program does not declare.
    pub fn predefined(&mut self, name: &str, range: TokenRange) -> ExprId {
        let (kind, ty) = match builtins::constant(name) {
            Some(Constant::Integer(scalar, value)) => {
                return self.integer(Some(value), scalar, range);
            }
            Some(Constant::Opaque(scalar)) => {
                (ExprKind::DriverConstant, self.program.types.scalar(scalar))
            }
            Some(Constant::Handle(name)) => {
                (ExprKind::DriverConstant, self.program.types.get(Kind::Opaque(name)))
            }
            Some(Constant::Null) => {
                (ExprKind::Integer(0), self.program.types.pointer_to(Type::VOID))
            }
            None => {
                self.note(Problem::Undeclared, range, format!("`{name}` is not declared"));
                (ExprKind::DriverConstant, Type::UNKNOWN)
            }
        };
        self.node(kind, ty, range)
    }
}
