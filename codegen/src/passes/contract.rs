//! Turns products that are added to something into multiply-adds, where [`Math`] allows it.
//!
//! A target could do this itself, but its choice would depend on the code around, and so would change when kernels are
//! fused or tuned. So the choice is made once, and all else is exact afterwards. A SPIR-V driver can also only be told to contract everything or nothing.

use rustc_hash::FxHashMap;

use super::dce::eliminate_dead_code;
use crate::ir::{BinaryOp, Builder, Inst, Kernel, Math, Op, Stmt, UnaryOp, Value};

#[derive(Clone, Copy)]
struct Product {
    factors: [Value; 2],
    is_negated: bool,
}

pub(super) fn contract(kernel: &mut Kernel) {
    if !kernel.body.any_inst(Inst::is_loose) {
        return;
    }
    let products = products(kernel);
    kernel.replace_insts(|ir, inst| {
        let Some((op, x, y)) = loose_sum(inst) else { return false };
        (ir.at, ir.math) = (inst.at, inst.math);
        let subtracts = op == BinaryOp::Sub;
        let (Product { factors: [a, b], is_negated }, addend) = match (products.get(&x), products.get(&y)) {
            (Some(&product), _) => (product, negate_if(ir, subtracts, y)),
            (None, Some(&product)) => (Product { is_negated: product.is_negated != subtracts, ..product }, x),
            (None, None) => return false,
        };
        let a = negate_if(ir, is_negated, a);
        ir.inst(inst.result, Op::MulAdd, &[a, b, addend]);
        true
    });
    eliminate_dead_code(kernel);
    make_exact(kernel);
}

impl Inst {
    /// Whether a target may round it in a way that depends on the code around.
    fn is_loose(&self) -> bool {
        self.math == Math::Fast || self.math == Math::Contract && self.op != Op::MulAdd
    }
}

fn loose_sum(inst: &Inst) -> Option<(BinaryOp, Value, Value)> {
    match (inst.op, &inst.args[..]) {
        (Op::Binary(op @ (BinaryOp::Add | BinaryOp::Sub)), &[x, y]) if inst.is_loose() => Some((op, x, y)),
        _ => None,
    }
}

fn products(kernel: &Kernel) -> FxHashMap<Value, Product> {
    let mut products = FxHashMap::<Value, Product>::default();
    kernel.body.for_each_inst(|inst| {
        let product = match (inst.op, &inst.args[..]) {
            _ if !inst.is_loose() => None,
            (Op::Binary(BinaryOp::Mul), &[x, y]) => Some(Product { factors: [x, y], is_negated: false }),
            (Op::Unary(UnaryOp::Neg), [x]) => products.get(x).map(|&it| Product { is_negated: !it.is_negated, ..it }),
            _ => None,
        };
        products.extend(inst.result.map(Value::from).zip(product));
    });
    products
}

fn negate_if(ir: &mut Builder, condition: bool, x: Value) -> Value {
    if condition { ir.value(Op::Unary(UnaryOp::Neg), &[x]) } else { x }
}

fn make_exact(kernel: &mut Kernel) {
    kernel.body.visit_mut(&mut |region| {
        for stmt in &mut region.stmts {
            if let Stmt::Inst(inst @ Inst { math: Math::Contract, .. }) = stmt
                && inst.is_loose()
            {
                inst.math = Math::Exact;
            }
        }
    });
}
