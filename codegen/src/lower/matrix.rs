//! Multiplications on a matrix unit.

use super::Lowerer;
use super::memory::Rvalue;
use crate::ir::{BinaryOp, MatrixOp, MatrixType, Op, Scalar, Value};

impl Lowerer<'_> {
    /// The arguments are two rows and a column, each of four elements, and then the sums.
    pub(super) fn matrix_mul_add(&mut self, ty: MatrixType, mut args: Vec<Rvalue>) -> Rvalue {
        let (sums, (register, count)) = (args.pop().expect("the sums come last"), ty.row());
        let mut operands = Vec::new();
        for row in args {
            let elements = self.leaves(row);
            operands.extend(elements.chunks(elements.len() / count).map(|elements| self.pack(elements, register)));
        }
        operands.extend(self.leaves(sums.clone()));
        let results =
            (0..MatrixOp::RESULTS).map(|index| self.ir.value(Op::Matrix(MatrixOp::MulAdd(ty, index)), &operands));
        let results = results.collect();
        self.assemble(sums.ty, results)
    }

    /// Puts elements side by side in a register, with the first one lowest.
    fn pack(&mut self, elements: &[Value], register: Scalar) -> Value {
        if elements.len() == 2 {
            return self.ir.value(Op::Matrix(MatrixOp::Pack), elements);
        }
        let mut word = Value::zero(register.unsigned());
        for (position, &element) in (0..).zip(elements) {
            let bits = self.ir.value(Op::Bitcast(element.ty().unsigned()), &[element]);
            let bits = self.ir.convert(bits, word.ty());
            let bits =
                self.ir.binary(BinaryOp::Shl, bits, Value::constant(word.ty(), 8 * element.ty().size() * position));
            word = self.ir.binary(BinaryOp::Or, word, bits);
        }
        self.ir.value(Op::Bitcast(register), &[word])
    }
}
