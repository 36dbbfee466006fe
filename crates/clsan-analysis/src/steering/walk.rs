//! Builds the graph of one kernel, with each call followed anew.
//!
//! A variable depends on all that is ever assigned to it, and on whatever decides if that happens.

use clsan_lang::builtins::{AtomicKind, Collective, ImageQuery, Mode, Operation};
use clsan_lang::{
    Callee, ExprId, ExprKind, FunctionId, Kind, Program, Space, StmtId, StmtKind, Type, VariableId,
};
use rustc_hash::FxHashMap;

use super::graph::{Graph, Inputs, Node};
use super::written::written_arguments;
use crate::numeric::Hazard;
use crate::{Object, Origin, Origins, Reach, Tracked, accesses, places};

/// How many expressions and nested calls it follows before it gives up.
const STEPS: usize = 1 << 20;
const DEPTH: usize = 64;

/// What a node of the result stands for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Subject {
    /// Whether the access to this place, this call of a builtin or this hazard happens, and with what.
    Operation(ExprId),
    /// The same for all the accesses to an object.
    Object(Object),
    /// The same for all barriers, fences, async copies and waits.
    Order,
}

/// A construct that a jump can leave.
#[derive(Clone, Copy, PartialEq)]
enum Construct {
    Function,
    /// A loop or a `switch`.
    Breakable(StmtId),
    Round(StmtId),
    Branch,
}

struct Scope {
    construct: Construct,
    /// Whether the code at this point runs.
    control: Node,
    /// Whether any of it runs again, for a loop or a function that has labels.
    whole: Option<Node>,
}

struct Frame {
    registers: FxHashMap<VariableId, Node>,
    scopes: Vec<Scope>,
    result: Node,
}

pub struct Walk<'a> {
    program: &'a Program,
    reach: &'a Reach,
    origins: &'a Origins,
    tracked: Tracked,
    pub graph: Graph,
    pub subjects: FxHashMap<Subject, Node>,
    /// What each private object in memory holds, and each buffer that is only read.
    contents: FxHashMap<Object, Node>,
    frames: Vec<Frame>,
    steps: usize,
    has_given_up: bool,
}

/// Whether a pointer in a variable of this type can be read as a number.
fn may_show_address(program: &Program, ty: Type, is_exposed: bool) -> bool {
    match program.types.kind(ty) {
        Kind::Array(element, _) => may_show_address(program, element, is_exposed),
        Kind::Record(id) => {
            let record = &program.types.records[id];
            record
                .fields
                .iter()
                .any(|field| may_show_address(program, field.ty, is_exposed || record.is_union))
        }
        kind => is_exposed && matches!(kind, Kind::Pointer(_)),
    }
}

impl<'a> Walk<'a> {
    pub fn through(
        program: &'a Program,
        reach: &'a Reach,
        origins: &'a Origins,
        tracked: Tracked,
    ) -> Option<Self> {
        let (subjects, contents, frames, steps, has_given_up) = Default::default();
        let graph = Graph::new();
        let mut walk = Self {
            program,
            reach,
            origins,
            tracked,
            graph,
            subjects,
            contents,
            frames,
            steps,
            has_given_up,
        };
        let kernel = reach.kernels[0];
        let arguments: Vec<_> = (0..program.parameters_of(kernel).len())
            .map(|index| walk.graph.node(Inputs::argument(index)))
            .collect();
        let written = written_arguments(program, reach, origins);
        for (index, &id) in program.parameters_of(kernel).iter().enumerate() {
            let buffer = Object::Argument(id);
            if !written[index] && buffer.space(program) != Space::Local {
                walk.contents.insert(buffer, walk.graph.node(Inputs::contents(index)));
            }
        }
        walk.function(kernel, &arguments, Node::FIXED);
        (!walk.has_given_up).then_some(walk)
    }

    fn frame(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("a function is being walked")
    }

    fn control(&mut self) -> Node {
        self.frame().scopes.last().map_or(Node::FIXED, |scope| scope.control)
    }

    fn give_up(&mut self) -> Node {
        self.has_given_up = true;
        Node::DATA
    }

    fn note(&mut self, subject: Subject, address: Node) {
        let (control, graph) = (self.control(), &mut self.graph);
        let own = *self.subjects.entry(subject).or_insert_with(|| graph.node(Inputs::default()));
        [control, address].into_iter().for_each(|from| graph.flow(from, own));
    }

    /// What an object holds, if that is no data.
    fn holder(&mut self, object: Object) -> Option<Node> {
        let (program, fresh) = (self.program, Inputs::default());
        match object {
            Object::Variable(id)
                if may_show_address(
                    program,
                    program[id].ty,
                    !self.reach.is_register(program, id),
                ) =>
            {
                None
            }
            Object::Variable(id) if self.reach.is_register(program, id) => {
                let frame = self.frames.last_mut()?;
                Some(*frame.registers.entry(id).or_insert_with(|| self.graph.node(fresh)))
            }
            Object::Argument(_) => self.contents.get(&object).copied(),
            Object::Variable(id) if program[id].ty.space == Space::Constant => {
                program[id].initializer.map(|_| self.graph.node(fresh))
            }
            Object::Variable(id) if program[id].ty.space != Space::Private => None,
            _ => Some(*self.contents.entry(object).or_insert_with(|| self.graph.node(fresh))),
        }
    }

    /// Gives what is read. `stored` is what is written.
    fn touch(&mut self, objects: Vec<Object>, address: Node, stored: Option<Node>) -> Node {
        let (control, mut value) =
            (self.control(), if objects.is_empty() { Node::DATA } else { address });
        for object in objects {
            self.note(Subject::Object(object), address);
            let holder = self.holder(object);
            if let (Some(holder), Some(stored)) = (holder, stored) {
                [stored, address, control]
                    .into_iter()
                    .for_each(|from| self.graph.flow(from, holder));
            }
            value = self.graph.join(value, holder.unwrap_or(Node::DATA));
        }
        value
    }

    /// `operation` is the place or the call that goes through the pointer.
    fn touch_through(
        &mut self,
        operation: ExprId,
        origin: Origin,
        address: Node,
        stored: Option<Node>,
    ) -> Node {
        if origin.is_opaque {
            return self.give_up();
        }
        // What lies at a stored address may change while the address does not.
        let address = if origin.may_be_external() { Node::DATA } else { address };
        self.note(Subject::Operation(operation), address);
        self.touch(self.origins.candidates(&origin), address, stored)
    }

    fn access(&mut self, place: ExprId, stored: Option<Node>) -> Node {
        let address = self.value(place);
        self.note(Subject::Operation(place), address);
        match places::named_variable(self.program, place) {
            Some(id) => self.touch(vec![Object::Variable(id)], address, stored),
            None => {
                let whole = places::without_lanes(self.program, place);
                let origin = self.origins.of_place(self.program, whole);
                self.touch_through(place, origin, address, stored)
            }
        }
    }

    fn function(&mut self, id: FunctionId, arguments: &[Node], control: Node) -> Node {
        let Some(definition) = self.program[id]
            .definition
            .as_ref()
            .filter(|_| self.frames.len() < DEPTH && !self.has_given_up)
        else {
            return self.give_up();
        };
        let [whole, result] = [(); 2].map(|()| self.graph.node(Inputs::default()));
        self.graph.flow(control, whole);
        let scopes =
            vec![Scope { construct: Construct::Function, control: whole, whole: Some(whole) }];
        self.frames.push(Frame { registers: FxHashMap::default(), scopes, result });
        for (index, &parameter) in definition.parameters.iter().enumerate() {
            let given = arguments.get(index).copied().unwrap_or(Node::DATA);
            self.touch(vec![Object::Variable(parameter)], Node::FIXED, Some(given));
        }
        self.statement(definition.body);
        self.frames.pop();
        result
    }

    fn within<T>(
        &mut self,
        construct: Construct,
        condition: Node,
        job: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = self.control();
        let control = self.graph.join(outer, condition);
        self.frame().scopes.push(Scope { construct, control, whole: None });
        let result = job(self);
        self.frame().scopes.pop();
        result
    }

    /// All that is left of the target now depends on whether the jump is taken, and so do the loops that it ends.
    fn jump(&mut self, target: Option<Construct>) {
        let (control, Some(frame)) = (self.control(), self.frames.last_mut()) else { return };
        let first =
            frame.scopes.iter().rposition(|scope| Some(scope.construct) == target).unwrap_or(0);
        for scope in &mut frame.scopes[first..] {
            scope.control = self.graph.join(scope.control, control);
            if let Some(whole) =
                scope.whole.filter(|_| scope.construct != Construct::Function || target.is_none())
            {
                self.graph.flow(control, whole);
            }
        }
    }

    fn statement(&mut self, stmt: StmtId) {
        let program = self.program;
        match program[stmt].kind {
            StmtKind::Declaration(ref variables) => {
                for &id in variables {
                    // Without the uninit check it may be read as garbage, and nothing would tell.
                    let bare = if self.tracked.unset { Node::FIXED } else { Node::DATA };
                    let value = program[id].initializer.map_or(bare, |value| self.value(value));
                    self.touch(vec![Object::Variable(id)], Node::FIXED, Some(value));
                }
            }
            StmtKind::If { condition, then, otherwise } => {
                let condition = self.value(condition);
                for arm in [Some(then), otherwise].into_iter().flatten() {
                    self.within(Construct::Branch, condition, |this| this.statement(arm));
                }
            }
            StmtKind::Switch { value, body } => {
                let value = self.value(value);
                self.within(Construct::Breakable(stmt), value, |this| this.statement(body));
            }
            StmtKind::Loop(ref parts) => {
                parts.start.into_iter().for_each(|start| self.statement(start));
                let rounds = self.graph.node(Inputs::default());
                self.within(Construct::Breakable(stmt), rounds, |this| {
                    this.frame()
                        .scopes
                        .last_mut()
                        .into_iter()
                        .for_each(|scope| scope.whole = Some(rounds));
                    let condition =
                        parts.condition.map_or(Node::FIXED, |condition| this.value(condition));
                    this.graph.flow(condition, rounds);
                    this.within(Construct::Round(stmt), Node::FIXED, |this| {
                        this.statement(parts.body)
                    });
                    parts.step.into_iter().for_each(|step| _ = this.value(step));
                });
            }
            StmtKind::Break => self.jump(program.target_of(stmt).map(Construct::Breakable)),
            StmtKind::Continue => self.jump(program.target_of(stmt).map(Construct::Round)),
            StmtKind::Goto(_) => self.jump(None),
            StmtKind::Return(value) => {
                let value = value.map_or(Node::FIXED, |value| self.value(value));
                let (control, result) = (self.control(), self.frame().result);
                [value, control].into_iter().for_each(|from| self.graph.flow(from, result));
                self.jump(Some(Construct::Function));
            }
            StmtKind::Asm { ref outputs, ref inputs } => {
                inputs.iter().for_each(|&input| _ = self.value(input));
                outputs.iter().for_each(|&output| _ = self.access(output, Some(Node::DATA)));
            }
            _ => _ = self.children(stmt.into()),
        }
    }

    fn children(&mut self, parent: clsan_lang::Node) -> Node {
        let mut all = Node::FIXED;
        self.program.each_child(parent, |child| match child {
            clsan_lang::Node::Stmt(stmt) => self.statement(stmt),
            clsan_lang::Node::Expr(expr) => {
                let value = self.value(expr);
                all = self.graph.join(all, value);
            }
        });
        all
    }

    fn value(&mut self, expr: ExprId) -> Node {
        let value = self.evaluate(expr);
        if self.tracked.arithmetic && Hazard::of(self.program, expr).is_some() {
            self.note(Subject::Operation(expr), value);
        }
        value
    }

    /// Of a place, its address. That of an object is taken for fixed, so nothing may tell what it is.
    fn evaluate(&mut self, expr: ExprId) -> Node {
        let program = self.program;
        self.steps += 1;
        match program[expr].kind {
            _ if self.steps > STEPS => self.give_up(),
            ExprKind::Load(place) => {
                let value = self.access(place, None);
                let is_stored_address = program[place].ty.space != Space::Private
                    && may_show_address(program, program[place].ty, true);
                if is_stored_address { Node::DATA } else { value }
            }
            ExprKind::Assign { target, value, .. } => {
                let value = self.value(value);
                // A cast may have put a pointer where numbers are read.
                let hides_address = may_show_address(program, program[target].ty, true)
                    && places::named_variable(program, target).is_none();
                self.access(target, Some(if hides_address { Node::DATA } else { value }))
            }
            ExprKind::Step { target, .. } => self.access(target, Some(Node::FIXED)),
            ExprKind::Binary(op, condition, other) if op.is_logical() => {
                self.guarded(condition, [Some(other), None])
            }
            ExprKind::Conditional { condition, then, otherwise } => {
                self.guarded(condition, [then, Some(otherwise)])
            }
            ExprKind::Call { callee, ref arguments } => self.call(expr, callee, arguments),
            ExprKind::Block(_) => self.give_up(),
            _ => {
                let value = self.children(expr.into());
                match program[expr].kind {
                    ExprKind::LaneAt { .. } if !program[expr].is_lvalue => {
                        self.note(Subject::Operation(expr), value)
                    }
                    ExprKind::Statements { .. } => return Node::DATA,
                    _ => {}
                }
                if self.tells_address(expr) { Node::DATA } else { value }
            }
        }
    }

    fn tells_address(&self, expr: ExprId) -> bool {
        let program = self.program;
        let is_address =
            |operand| program.is_pointer(operand) && program.address_constant(operand) != Some(0);
        let object = |pointer| self.origins.of_pointer(pointer).only_object();
        match program[expr].kind {
            ExprKind::Convert { operand, .. } => {
                let is_test = program.kind_of(expr) == Kind::Scalar(clsan_lang::Scalar::Bool);
                program.is_pointer(operand) != program.is_pointer(expr)
                    && !is_test
                    && program.address_constant(expr) != Some(0)
            }
            ExprKind::Binary(_, left, right) if is_address(left) && is_address(right) => {
                object(left).is_none() || object(left) != object(right)
            }
            _ => false,
        }
    }

    fn guarded(&mut self, condition: ExprId, arms: [Option<ExprId>; 2]) -> Node {
        let condition = self.value(condition);
        arms.into_iter().flatten().fold(condition, |all, arm| {
            let value = self.within(Construct::Branch, condition, |this| this.value(arm));
            self.graph.join(all, value)
        })
    }

    fn call(&mut self, call: ExprId, callee: Callee, arguments: &[ExprId]) -> Node {
        let (program, values) =
            (self.program, Vec::from_iter(arguments.iter().map(|&it| self.value(it))));
        let operation = match callee {
            Callee::Function(id) if program[id].definition.is_some() => {
                let control = self.control();
                return self.function(id, &values, control);
            }
            Callee::Builtin(_, builtin) => builtin.operation,
            _ if arguments.iter().any(|&it| program.is_pointer(it)) => return self.give_up(),
            _ => return Node::DATA,
        };
        let mut join = |values: &[Node]| {
            values.iter().fold(Node::FIXED, |all, &value| self.graph.join(all, value))
        };
        let all = join(&values);
        let steering = match operation {
            Operation::VectorStore(_) | Operation::Collective(_, Collective::Broadcast) => {
                join(&values[1..])
            }
            Operation::WriteImage(_) => join(&values[..values.len() - 1]),
            Operation::SecondResult { .. } => values[values.len() - 1],
            Operation::Collective(_, Collective::Shuffle(_)) => values[values.len() - 1],
            Operation::Collective(_, Collective::Reduce | Collective::Scan { .. }) => Node::FIXED,
            // Data decides whether a swap writes, and timing what a cell keeps of a load.
            Operation::Atomic(atomic) if atomic.kind == AtomicKind::CompareExchange => Node::DATA,
            _ if operation.is_atomic() && operation.touches()[0].mode == Mode::Read => Node::DATA,
            Operation::Atomic(atomic) if atomic.is_legacy => values[0],
            Operation::Printf | Operation::EnqueueKernel => Node::DATA,
            _ => all,
        };
        self.note(Subject::Operation(call), steering);
        if matches!(
            operation,
            Operation::Barrier(_)
                | Operation::SplitBarrier { .. }
                | Operation::Fence(_)
                | Operation::AsyncCopy(_)
                | Operation::WaitEvents
                | Operation::Collective(_, Collective::CopyFence)
        ) {
            self.note(Subject::Order, steering);
        }
        let mut loaded = Node::FIXED;
        for access in accesses(program, call) {
            let is_plain =
                matches!(operation, Operation::VectorStore(_) | Operation::SecondResult { .. });
            let stored = access.mode.writes().then_some(if is_plain { all } else { Node::DATA });
            loaded =
                self.touch_through(call, access.origin(program, self.origins), steering, stored);
        }
        match operation {
            Operation::ImageQuery(ImageQuery::Other) => Node::DATA,
            Operation::VectorLoad(_) => loaded,
            // Only the count of its events matters, which is fixed.
            Operation::AsyncCopy(_) => Node::FIXED,
            Operation::SecondResult { .. } => all,
            _ if operation.returns_its_pointer() => all,
            _ if operation.is_pure() && !arguments.iter().any(|&it| program.is_pointer(it)) => all,
            _ => Node::DATA,
        }
    }
}
