//! Appends statements to a kernel, folding what it can on the way.

use super::{
    BinaryOp, CompareOp, Exit, Inst, Kernel, Label, Labelled, Location, Math, Op, Operands, Region, Scalar, Stmt,
    UnaryOp, Value, Var, fold, values,
};

pub(crate) struct Builder<'k> {
    pub kernel: &'k mut Kernel,
    /// The region under construction.
    stmts: Vec<Stmt>,
    /// What new instructions are marked with.
    pub at: Location,
    pub math: Math,
}

/// Something that holds a [`Builder`], and wants itself back inside nested regions.
pub(crate) trait Emit<'k>: Sized {
    fn ir(&mut self) -> &mut Builder<'k>;

    /// Runs `build`, and returns the statements that it emits instead of appending them.
    fn capture<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> (Vec<Stmt>, T) {
        let outer = std::mem::take(&mut self.ir().stmts);
        let result = build(self);
        (std::mem::replace(&mut self.ir().stmts, outer), result)
    }

    fn region(&mut self, build: impl FnOnce(&mut Self) -> Exit) -> Region {
        let (stmts, exit) = self.capture(build);
        Region { stmts, exit }
    }

    /// Emits a block. `build` is given its label.
    fn block(&mut self, params: Vec<Var>, build: impl FnOnce(&mut Self, Label) -> Exit) {
        let label = self.ir().kernel.label();
        let body = self.region(|this| build(this, label));
        self.ir().push(Stmt::Block(Labelled { label, params, body }));
    }

    /// Emits the exit that enters a loop. `round` is given the loop's label and its parameters.
    fn looped(&mut self, first: Vec<Value>, round: impl FnOnce(&mut Self, Label, &[Value]) -> Exit) -> Exit {
        let kernel = &mut *self.ir().kernel;
        let (label, params) = (kernel.label(), Vec::from_iter(first.iter().map(|arg| kernel.var(arg.ty()))));
        let body = self.region(|this| round(this, label, &values(&params)));
        Exit::Loop(Box::new(Labelled { label, params, body }), first)
    }

    /// Emits `for index in 0..count { body }`.
    fn count_to(&mut self, count: u64, body: impl FnOnce(&mut Self, Value)) {
        self.block(vec![], |this, end| {
            this.looped(vec![0_u64.into()], |this, again, params| {
                let done = this.ir().compare(CompareOp::Le, count, params[0]);
                this.ir().exit_if(done, Exit::jump(end));
                body(this, params[0]);
                Exit::Jump(again, vec![this.ir().binary(BinaryOp::Add, params[0], 1_u64)])
            })
        });
    }

    /// Emits code that runs only if `condition` holds, and then goes on.
    fn when(&mut self, condition: Value, build: impl FnOnce(&mut Self)) {
        self.block(vec![], |this, end| {
            this.ir().exit_unless(condition, Exit::jump(end));
            build(this);
            Exit::jump(end)
        });
    }
}

impl<'k> Emit<'k> for Builder<'k> {
    fn ir(&mut self) -> &mut Self {
        self
    }
}

impl<'k> Builder<'k> {
    pub(crate) fn new(kernel: &'k mut Kernel) -> Self {
        Self { kernel, stmts: Vec::new(), at: Location::default(), math: Math::Exact }
    }

    pub(crate) fn push(&mut self, stmt: Stmt) {
        self.stmts.push(stmt);
    }

    pub(crate) fn extend(&mut self, stmts: Vec<Stmt>) {
        self.stmts.extend(stmts);
    }

    /// Emits a region's statements, and returns its exit.
    pub(crate) fn inline(&mut self, region: Region) -> Exit {
        self.extend(region.stmts);
        region.exit
    }

    /// Emits an instruction that has a result.
    pub(crate) fn value(&mut self, op: Op, args: &[Value]) -> Value {
        fold(self.kernel, op, args).unwrap_or_else(|| {
            let result = self.kernel.var(op.result(args).expect("the operation has a result"));
            self.inst(Some(result), op, args);
            result.into()
        })
    }

    /// Emits an instruction that has no result.
    pub(crate) fn effect(&mut self, op: Op, args: &[Value]) {
        self.inst(None, op, args);
    }

    pub(crate) fn inst(&mut self, result: Option<Var>, op: Op, args: &[Value]) {
        let math = if op.is_arithmetic() && args[0].ty().is_float() { self.math } else { Math::Exact };
        self.push(Stmt::Inst(Inst { result, op, args: Operands::from_slice(args), math, at: self.at }));
    }

    /// Defines `result` as `value`, by an instruction that folds away.
    pub(crate) fn copy(&mut self, result: Option<Var>, value: Value) {
        self.inst(result, Op::Select, &[true.into(), value, value]);
    }

    pub(crate) fn exit_if(&mut self, condition: Value, exit: Exit) {
        self.push(Stmt::If(condition, exit.into()));
    }

    pub(crate) fn exit_unless(&mut self, condition: Value, exit: Exit) {
        let negation = self.not(condition);
        self.exit_if(negation, exit);
    }

    pub(crate) fn not(&mut self, x: Value) -> Value {
        self.value(Op::Unary(UnaryOp::Not), &[x])
    }

    pub(crate) fn binary(&mut self, op: BinaryOp, x: Value, y: impl Into<Value>) -> Value {
        self.value(Op::Binary(op), &[x, y.into()])
    }

    pub(crate) fn compare(&mut self, op: CompareOp, x: impl Into<Value>, y: impl Into<Value>) -> Value {
        self.value(Op::Compare(op), &[x.into(), y.into()])
    }

    pub(crate) fn any_of(&mut self, conditions: Vec<Value>) -> Value {
        conditions.into_iter().fold(false.into(), |any, condition| self.binary(BinaryOp::Or, condition, any))
    }

    /// The bits of a number or a `bool`, in the low end of a `u64`.
    pub(crate) fn bits(&mut self, x: Value) -> Value {
        let unsigned = if x.ty() == Scalar::Bool { x } else { self.value(Op::Bitcast(x.ty().unsigned()), &[x]) };
        self.convert(unsigned, Scalar::U64)
    }

    pub(crate) fn convert(&mut self, x: Value, to: Scalar) -> Value {
        self.value(Op::Convert(to), &[x])
    }

    /// The address that is `bytes` further on.
    pub(crate) fn advance(&mut self, address: Value, bytes: u64) -> Value {
        self.value(Op::Offset(1), &[address, bytes.into()])
    }

    pub(crate) fn load(&mut self, ty: Scalar, address: Value) -> Value {
        self.value(Op::Load(ty), &[address])
    }

    pub(crate) fn store(&mut self, address: Value, value: impl Into<Value>) {
        self.effect(Op::Store, &[address, value.into()]);
    }

    /// Emits a float atomic as a loop, and returns the old bits. The loop compares bits, so that it ends on a NaN too, and does not
    /// contend for memory that it would leave as it is.
    pub(crate) fn update_by_exchange(&mut self, op: BinaryOp, address: Value, x: Value) -> Value {
        let bits = x.ty().unsigned();
        let replaced = self.kernel.var(bits);
        self.block(vec![replaced], |ir, done| {
            let first = ir.value(Op::AtomicLoad(bits), &[address]);
            ir.looped(vec![first], |ir, again, params| {
                let expected = params[0];
                let end_if_expected = |ir: &mut Self, bits: Value| {
                    let is_expected = ir.compare(CompareOp::Eq, bits, expected);
                    ir.exit_if(is_expected, Exit::Jump(done, vec![bits]));
                };
                let old = ir.value(Op::Bitcast(x.ty()), &[expected]);
                let new = ir.binary(op, old, x);
                let new = ir.value(Op::Bitcast(bits), &[new]);
                end_if_expected(ir, new);
                let found = ir.value(Op::CompareExchange, &[address, expected, new]);
                end_if_expected(ir, found);
                Exit::Jump(again, vec![found])
            })
        });
        replaced.into()
    }
}
