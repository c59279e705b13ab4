//! Checks that a kernel is well formed. A failure is a bug in this compiler.
//!
//! 1. A variable is defined once, and used only where it is visible.
//! 2. A label is defined once. A jump goes to a label around it, with one argument of the right type for each
//!    parameter.
//! 3. A condition is a `bool`, and an instruction's operands and result have the types that its operation takes.
//! 4. An address names an allocation, and a fault or a print names a site.
//!
//! The pipeline checks two more rules before it hands a kernel to a target.

use rustc_hash::FxHashSet;

use super::{
    AsyncOp, AtomicOp, BinaryOp, Exit, Id, Inst, Kernel, Label, Labelled, Note, Op, Region, Scalar, Stmt, UnaryOp,
    Value, Var,
};

type Verdict = Result<(), String>;

fn require(holds: bool, complaint: impl FnOnce() -> String) -> Verdict {
    if holds { Ok(()) } else { Err(complaint()) }
}

pub(crate) fn verify(kernel: &Kernel) -> Verdict {
    let mut verifier =
        Verifier { kernel, defined: FxHashSet::default(), visible: FxHashSet::default(), labels: Vec::new() };
    kernel.params.iter().try_for_each(|param| verifier.define(&[param.var]))?;
    verifier.region(&kernel.body)
}

struct Verifier<'k> {
    kernel: &'k Kernel,
    /// The ids of all variables and labels so far.
    defined: FxHashSet<u32>,
    visible: FxHashSet<Var>,
    labels: Vec<&'k Labelled>,
}

impl<'k> Verifier<'k> {
    fn define(&mut self, vars: &[Var]) -> Verdict {
        self.visible.extend(vars);
        require(vars.iter().all(|var| self.defined.insert(var.id)), || "a variable is defined twice".into())
    }

    fn hide(&mut self, vars: &[Var]) {
        vars.iter().for_each(|var| _ = self.visible.remove(var));
    }

    fn operands(&self, values: &[Value]) -> Verdict {
        values.iter().try_for_each(|value| match value {
            Value::Var(var) => require(self.visible.contains(var), || "a variable is used out of its scope".into()),
            Value::Address(id, _) => {
                require((id.0 as usize) < self.kernel.allocations.len(), || "an address has no allocation".into())
            }
            Value::Constant(_) => Ok(()),
        })
    }

    fn arguments(&self, target: &Labelled, args: &[Value]) -> Verdict {
        self.operands(args)?;
        let fit = args.iter().map(|arg| arg.ty()).eq(target.params.iter().map(|param| param.ty));
        require(fit, || "a jump's arguments do not fit its label".into())
    }

    fn labelled(&mut self, node: &'k Labelled) -> Verdict {
        let Label(id) = node.label;
        require(self.defined.insert(id), || "a label is defined twice".into())?;
        self.labels.push(node);
        self.region(&node.body)?;
        self.labels.pop();
        Ok(())
    }

    fn region(&mut self, region: &'k Region) -> Verdict {
        for stmt in &region.stmts {
            match stmt {
                Stmt::Inst(inst) => self.inst(inst).map_err(|why| format!("{why}: `{}` at {}", inst.op, inst.at))?,
                Stmt::If(condition, body) => {
                    self.operands(&[*condition])?;
                    require(condition.ty() == Scalar::Bool, || "a condition is not a bool".into())?;
                    self.region(body)?;
                }
                Stmt::Block(block) => self.labelled(block)?,
            }
            self.define(stmt.results())?;
        }
        match &region.exit {
            Exit::Jump(label, args) => {
                let target = self.labels.iter().find(|node| node.label == *label);
                self.arguments(target.ok_or("a jump goes to a label that is not around it")?, args)?;
            }
            Exit::Loop(node, first) => {
                self.arguments(node, first)?;
                self.define(&node.params)?;
                self.labelled(node)?;
                self.hide(&node.params);
            }
            Exit::Return | Exit::Abort => {}
        }
        region.stmts.iter().for_each(|stmt| self.hide(stmt.results()));
        Ok(())
    }

    fn inst(&self, inst: &Inst) -> Verdict {
        self.operands(&inst.args)?;
        let types: Vec<_> = inst.args.iter().map(|arg| arg.ty()).collect();
        require(self.accepts(inst.op, &types), || format!("operands of types {types:?} do not fit"))?;
        require(inst.result.map(|var| var.ty) == inst.op.result(&inst.args), || "the result has the wrong type".into())
    }

    fn accepts(&self, op: Op, types: &[Scalar]) -> bool {
        use Scalar::{Bool, Ptr, U16, U32, U64};
        let number = |ty: Scalar| ty.is_integer() || ty.is_float();
        let atomic = |ty: Scalar| number(ty) && ty.size() >= 4;
        match (op, types) {
            (Op::Unary(UnaryOp::Not), &[x]) => x.is_integer() || x == Bool,
            (Op::Unary(UnaryOp::CountOnes | UnaryOp::LeadingZeros | UnaryOp::TrailingZeros), &[x]) => x.is_integer(),
            (Op::Unary(_) | Op::Estimate(_), &[x]) => x.is_float(),
            (Op::Binary(op), &[x, y]) => x == y && binary_accepts(op, x),
            (Op::Overflows(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul), &[x, y]) => x == y && x.is_integer(),
            (Op::Compare(_), &[x, y]) => x == y && (number(x) || x == Bool),
            (Op::MulAdd, &[x, y, z]) => x == y && y == z && x.is_float(),
            (Op::Select, &[Bool, x, y]) => x == y,
            (Op::Convert(to), &[x]) => (number(x) || x == Bool) && number(to),
            (Op::Bitcast(to), &[x]) => number(x) && number(to) && x.size() == to.size(),
            (Op::Expect(_), [Bool]) | (Op::FromHalf | Op::FromBfloat, [U16]) => true,
            (Op::ToHalf | Op::ToBfloat | Op::Approximate(_), [Scalar::F32]) => true,
            (Op::Offset(_), [Ptr, U64]) | (Op::Load(_) | Op::PresenceBarrier, [Ptr]) | (Op::Store, [Ptr, _]) => true,
            (Op::AtomicLoad(x), &[Ptr]) | (Op::AtomicStore, &[Ptr, x]) => atomic(x) || x == U16,
            (Op::Atomic(AtomicOp::Swap), &[Ptr, x]) => atomic(x),
            (Op::Atomic(AtomicOp::Fetch(op)), &[Ptr, x]) => {
                use BinaryOp::*;
                atomic(x) && matches!(op, Add | Min | Max | And | Or | Xor) && binary_accepts(op, x)
            }
            (Op::CompareExchange, &[Ptr, x, y]) => x == y && (atomic(x) || x == U16) && x.is_integer(),
            (Op::Id(Id::Group(axis)), []) | (Op::Visit(axis), [U64, U64]) => axis < 3,
            (Op::Note(Note::NextGroup), types) => types == [U64],
            (Op::Id(_) | Op::Barrier(_) | Op::AnyAbsent | Op::Fence(_) | Op::Note(_), [])
            | (Op::Any(_) | Op::Ballot, [Bool]) => true,
            (Op::Ptx(index), [Ptr, ..]) => (index as usize) < self.kernel.assembly.len(),
            (Op::Shuffle(_), &[x, U32]) => number(x) || x == Bool,
            (Op::Async(AsyncOp::CanCopy | AsyncOp::Copy), [Ptr, Ptr]) | (Op::Async(AsyncOp::Wait), []) => true,
            (Op::Matrix(op), types) => op.result(types).is_some(),
            (Op::Fault(site) | Op::Print(site), _) => {
                (site as usize) < self.kernel.sites.len() && !types.contains(&Ptr)
            }
            _ => false,
        }
    }
}

fn binary_accepts(op: BinaryOp, ty: Scalar) -> bool {
    use BinaryOp::*;
    match op {
        Add | Sub | Mul | Div | Min | Max => ty.is_integer() || ty.is_float(),
        Rem | Shl | Shr => ty.is_integer(),
        And | Or | Xor => ty.is_integer() || ty == Scalar::Bool,
    }
}
