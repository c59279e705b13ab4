//! What each address is known to be a multiple of. A target merges neighbouring accesses only if the first is aligned
//! for them all.

use rustc_hash::FxHashMap;

use crate::ir::{BinaryOp, Exit, Inst, Kernel, Op, Scalar, Value, Var};

/// No target has a wider access.
const MOST: u64 = 16;

/// The numbers that leave a remainder when they are divided by a power of two, which is at most [`MOST`].
#[derive(Clone, Copy, PartialEq)]
struct Residue {
    modulus: u64,
    remainder: u64,
}

impl Residue {
    const ANY: Self = Self { modulus: 1, remainder: 0 };

    /// `remainder` plus any multiple of the powers of two in `steps`.
    fn new(steps: u64, remainder: u64) -> Self {
        let modulus = 1 << (steps | MOST).trailing_zeros();
        Self { modulus, remainder: remainder % modulus }
    }

    fn plus(self, other: Self) -> Self {
        Self::new(self.modulus | other.modulus, self.remainder + other.remainder)
    }

    fn times(self, other: Self) -> Self {
        let steps =
            (self.modulus * other.modulus) | (self.modulus * other.remainder) | (other.modulus * self.remainder);
        Self::new(steps, self.remainder * other.remainder)
    }

    fn or(self, other: Self) -> Self {
        Self::new(self.modulus | other.modulus | (self.remainder ^ other.remainder), self.remainder)
    }
}

pub(crate) struct Alignments<'k> {
    kernel: &'k Kernel,
    vars: FxHashMap<Var, Residue>,
}

impl<'k> Alignments<'k> {
    pub(crate) fn of(kernel: &'k Kernel) -> Self {
        let vars = kernel.params.iter().map(|param| (param.var, Residue::new(param.align, 0))).collect();
        let (mut known, mut has_changed) = (Self { kernel, vars }, true);
        let mut params = FxHashMap::default();
        // A loop's parameter starts as its first argument. A block's is anything.
        while std::mem::take(&mut has_changed) {
            // Outer regions come first, and so does each definition that an instruction can see.
            kernel.body.visit(&mut |region| {
                for inst in region.insts() {
                    known.vars.extend(inst.result.map(|result| (result, known.result(inst))));
                }
                params.extend(region.looped().map(|node| (node.label, &node.params)));
                let (label, args) = match &region.exit {
                    Exit::Jump(label, args) => (label, args),
                    Exit::Loop(node, first) => (&node.label, first),
                    Exit::Return | Exit::Abort => return,
                };
                for (&param, &arg) in params.get(label).into_iter().copied().flatten().zip(args) {
                    let passed = known.value(arg);
                    let all = known.vars.get(&param).map_or(passed, |before| before.or(passed));
                    has_changed |= known.vars.insert(param, all) != Some(all);
                }
            });
        }
        known
    }

    fn value(&self, value: Value) -> Residue {
        match value {
            Value::Var(var) => self.vars.get(&var).copied().unwrap_or(Residue::ANY),
            Value::Address(id, offset) => Residue::new(self.kernel.allocation(id).align, offset),
            Value::Constant(constant) => Residue::new(0, constant.bits),
        }
    }

    fn result(&self, inst: &Inst) -> Residue {
        let (of, constant) = (|value| self.value(value), |number| Residue::new(0, number));
        match (inst.op, &inst.args[..]) {
            (Op::Offset(stride), &[address, index]) => of(address).plus(of(index).times(constant(stride))),
            (_, [x, ..]) if !x.ty().is_integer() => Residue::ANY,
            (Op::Binary(BinaryOp::Add), &[x, y]) => of(x).plus(of(y)),
            (Op::Binary(BinaryOp::Sub), &[x, y]) => of(x).plus(of(y).times(constant(u64::MAX))),
            (Op::Binary(BinaryOp::Mul), &[x, y]) => of(x).times(of(y)),
            (Op::Binary(BinaryOp::Rem), &[x, y]) => of(x).plus(of(y).times(Residue::ANY)),
            (Op::Binary(BinaryOp::And), &[x, y]) if y.bits().is_some_and(|mask| mask % MOST == MOST - 1) => of(x),
            (Op::Convert(to) | Op::Bitcast(to), &[x]) if to.is_integer() => of(x),
            _ => Residue::ANY,
        }
    }

    /// For an access of this type.
    pub(crate) fn access(&self, address: Value, ty: Scalar) -> u32 {
        let Residue { modulus, remainder } = self.value(address);
        (1 << (modulus | remainder).trailing_zeros()).max(ty.size() as u32)
    }
}
