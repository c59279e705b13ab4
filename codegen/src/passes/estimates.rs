//! Correctly rounded quotients and roots without a branch, by Newton's method from a GPU's estimates.
//!
//! The steps are those of the fast paths that NVIDIA's assembler emits for every architecture from `sm_75` to `sm_120`.
//! Whether the hardest cases round correctly depends on the last bits of the first guess, so even the low word that the
//! assembler gives that guess is the same here. The steps fail for extreme numbers.

use crate::ir::{BinaryOp, Builder, CompareOp, Estimate, Inst, Math, Op, Scalar, UnaryOp, Value, evaluate};

/// Whether an instruction is a float division or root that takes more than a multiplication.
pub(super) fn is_estimable(inst: &Inst) -> bool {
    let is_power_of_two = |x: Value| x.bits().is_some_and(|bits| bits.trailing_zeros() >= fraction_bits(x.ty()));
    match (inst.op, &inst.args[..]) {
        (Op::Binary(BinaryOp::Div), &[_, divisor]) => divisor.ty().is_float() && !is_power_of_two(divisor),
        (op, _) => op == Op::Unary(UnaryOp::Sqrt),
    }
}

/// Emits the steps that define the result of such an instruction, and returns the conditions on which they are right.
pub(super) fn refine(ir: &mut Builder, inst: &Inst) -> Vec<Value> {
    (ir.at, ir.math) = (inst.at, Math::Exact);
    let mut steps = Steps { ty: inst.args[0].ty(), conditions: Vec::new(), ir };
    let result = match inst.args[..] {
        [x, y] if x == steps.number(1.0) => steps.reciprocal(y),
        [x, y] => steps.quotient(x, y),
        _ => steps.root(inst.args[0]),
    };
    steps.ir.copy(inst.result, result);
    steps.conditions
}

fn fraction_bits(ty: Scalar) -> u32 {
    (if ty == Scalar::F32 { f32::MANTISSA_DIGITS } else { f64::MANTISSA_DIGITS }) - 1
}

struct Steps<'b, 'k> {
    ir: &'b mut Builder<'k>,
    ty: Scalar,
    conditions: Vec<Value>,
}

impl Steps<'_, '_> {
    fn reciprocal(&mut self, y: Value) -> Value {
        let high = self.high_word(y);
        let low = self.ir.binary(BinaryOp::Add, high, 0x0030_0402_u32);
        self.inverse(y, low)
    }

    /// Markstein's correction of a product with the divisor's reciprocal. A divisor that several quotients share, or that a
    /// loop keeps, is thus inverted only once.
    fn quotient(&mut self, x: Value, y: Value) -> Value {
        let inverse = match y.bits() {
            Some(_) => {
                let one = self.number(1.0);
                let inverse = self.ir.binary(BinaryOp::Div, one, y);
                self.require_above(inverse, self.least_exponent())
            }
            None => self.inverse(y, 1_u32.into()),
        };
        let rough = self.product(x, inverse);
        let remainder = self.residual(x, y, rough);
        let quotient = self.mul_add(inverse, remainder, rough);
        let [first, second] = [x, quotient].map(|number| self.is_above(number, self.least_exponent()));
        let is_exact = self.ir.binary(BinaryOp::And, first, second);
        if self.ty == Scalar::F32 {
            self.conditions.push(is_exact);
            return quotient;
        }
        // Dividends are often zero, and beside the steps for an `f64` it costs little to allow for that.
        let is_zero = self.ir.compare(CompareOp::Eq, x, self.number(0.0));
        self.conditions.push(self.ir.binary(BinaryOp::Or, is_exact, is_zero));
        self.ir.value(Op::Select, &[is_zero, rough, quotient])
    }

    fn inverse(&mut self, y: Value, low: Value) -> Value {
        let (one, mut inverse) = (self.number(1.0), self.guess(Estimate::Recip, y, low));
        if self.ty == Scalar::F64 {
            let error = self.residual(one, y, inverse);
            let series = self.mul_add(error, error, error);
            inverse = self.mul_add(inverse, series, inverse);
        }
        let error = self.residual(one, y, inverse);
        let inverse = self.mul_add(inverse, error, inverse);
        self.require_above(inverse, self.least_exponent())
    }

    fn root(&mut self, x: Value) -> Value {
        let high = self.high_word(x);
        let low = self.ir.binary(BinaryOp::Sub, high, 0x0350_0000_u32);
        let (half, mut inverse) = (self.number(0.5), self.guess(Estimate::Rsqrt, x, low));
        if self.ty == Scalar::F64 {
            let square = self.product(inverse, inverse);
            let error = self.residual(self.number(1.0), x, square);
            let (series, step) = (self.mul_add(error, self.number(0.375), half), self.product(inverse, error));
            inverse = self.mul_add(series, step, inverse);
        }
        let (rough, slope) = (self.product(x, inverse), self.product(inverse, half));
        // A negative subnormal gives a NaN only if the slope has no sign.
        let slope = self.ir.value(Op::Unary(UnaryOp::Abs), &[slope]);
        let remainder = self.residual(x, rough, rough);
        let root = self.mul_add(remainder, slope, rough);
        self.require_above(root, self.least_exponent() / 2)
    }

    /// An estimate. That of an `f64` gets this low word.
    fn guess(&mut self, function: Estimate, x: Value, low: Value) -> Value {
        let estimate = self.ir.value(Op::Estimate(function), &[x]);
        if self.ty == Scalar::F32 {
            return estimate;
        }
        let (bits, low) = (self.ir.bits(estimate), self.ir.bits(low));
        let high = self.ir.binary(BinaryOp::And, bits, u64::MAX << 32);
        let bits = self.ir.binary(BinaryOp::Or, high, low);
        self.ir.value(Op::Bitcast(self.ty), &[bits])
    }

    /// From this power of two up, the remainder of a division or a root is exact.
    fn least_exponent(&self) -> i32 {
        if self.ty == Scalar::F32 { -100 } else { -968 }
    }

    fn require_above(&mut self, x: Value, exponent: i32) -> Value {
        let is_above = self.is_above(x, exponent);
        self.conditions.push(is_above);
        x
    }

    /// Whether `x` is no NaN, and at least a power of two in magnitude.
    fn is_above(&mut self, x: Value, exponent: i32) -> Value {
        // High words compare as their `f64`s do, which spares the unit for those.
        let [least, size] = [self.number(2_f64.powi(exponent)), x].map(|number| {
            let high = self.high_word(number);
            let high = self.ir.value(Op::Bitcast(Scalar::F32), &[high]);
            self.ir.value(Op::Unary(UnaryOp::Abs), &[high])
        });
        self.ir.compare(CompareOp::Le, least, size)
    }

    fn high_word(&mut self, x: Value) -> Value {
        let bits = self.ir.bits(x);
        let high = self.ir.binary(BinaryOp::Shr, bits, u64::from(self.ty.bits() - 32));
        self.ir.convert(high, Scalar::U32)
    }

    fn number(&self, number: f64) -> Value {
        let bits = evaluate(Op::Convert(self.ty), Scalar::F64, [number.to_bits(), 0, 0]);
        Value::constant(self.ty, bits.expect("the type is a float"))
    }

    fn product(&mut self, x: Value, y: Value) -> Value {
        self.ir.binary(BinaryOp::Mul, x, y)
    }

    fn mul_add(&mut self, x: Value, y: Value, z: Value) -> Value {
        self.ir.value(Op::MulAdd, &[x, y, z])
    }

    /// `total - x * y`, rounded once.
    fn residual(&mut self, total: Value, x: Value, y: Value) -> Value {
        let negated = self.ir.value(Op::Unary(UnaryOp::Neg), &[x]);
        self.mul_add(negated, y, total)
    }
}

#[cfg(test)]
mod tests {
    use rustc_hash::FxHashMap;

    use super::*;
    use crate::ir::{Emit, GroupShape, Kernel, Stmt};

    /// The result of an operation by [`refine`], unless that does not vouch for it. The operands are `is_known` or not.
    fn refined(op: Op, ty: Scalar, operands: &[(u64, bool)]) -> Option<u64> {
        let mut kernel = Kernel::new("test".into(), GroupShape { local: [1; 3], width: 1 });
        let mut known = FxHashMap::default();
        let operand = |&(bits, is_known): &(u64, bool)| {
            let value = if is_known { Value::constant(ty, bits) } else { kernel.var(ty).into() };
            known.insert(value, bits);
            value
        };
        let args = operands.iter().map(operand).collect();
        let inst = Inst { result: Some(kernel.var(ty)), op, args, math: Math::Exact, at: Default::default() };
        let (stmts, conditions) = Builder::new(&mut kernel).capture(|ir| refine(ir, &inst));
        let bits = |known: &FxHashMap<_, _>, value: Value| value.bits().unwrap_or_else(|| known[&value]);
        for stmt in stmts {
            let Stmt::Inst(Inst { op, args, result: Some(result), .. }) = stmt else {
                unreachable!("it is arithmetic")
            };
            let operands = std::array::from_fn(|index| args.get(index).map_or(0, |&arg| bits(&known, arg)));
            known.insert(result.into(), evaluate(op, args[0].ty(), operands).unwrap());
        }
        conditions.iter().all(|&it| bits(&known, it) == 1).then(|| known[&inst.result.unwrap().into()])
    }

    #[test]
    fn results_are_correctly_rounded_or_refused() {
        let (mut random, mut refused) = (fastrand::Rng::with_seed(1), 0);
        for round in 0..60_000 {
            let (ty, is_extreme) = (random.choice([Scalar::F32, Scalar::F64]).unwrap(), round % 2 == 0);
            let (fraction, one) =
                ((1 << fraction_bits(ty)) - 1, ty.mask() >> 2 >> fraction_bits(ty) << fraction_bits(ty));
            let [x, y] = [(); 2].map(|()| {
                let bits = if is_extreme { random.u64(..) } else { one + random.u64(..8 * fraction) };
                let fraction_of = random.choice([bits, bits, bits, 0, bits >> 60, !(bits >> 60)]).unwrap();
                (bits & !fraction | fraction_of & fraction) & ty.mask()
            });
            let x = if is_extreme && random.u8(..16) == 0 { x & !(ty.mask() >> 1) } else { x };
            let (op, operands) = match random.u8(..4) {
                0 => (Op::Unary(UnaryOp::Sqrt), vec![(x, false)]),
                1 => (Op::Binary(BinaryOp::Div), vec![(one, true), (y, false)]),
                kind => (Op::Binary(BinaryOp::Div), vec![(x, false), (y, kind == 2)]),
            };
            let expected = evaluate(op, ty, [operands[0].0, y, 0]);
            match refined(op, ty, &operands) {
                None if is_extreme => refused += 1,
                found => assert_eq!(found, expected, "{op} on the {ty}s {operands:x?}"),
            }
        }
        assert!((1000..15_000).contains(&refused), "{refused} were refused");
    }
}
