//! Turns the library's arrays of a lane's elements into tiles and back. `simplify` removes the steps that undo each other.

use super::Lowerer;
use super::memory::Rvalue;
use crate::ir::{MatrixOp, Op, TileElement, Value};
use crate::types::Type;

impl Lowerer<'_> {
    /// An instruction that gives a tile. Each argument is an address, or else the elements of a tile.
    pub(super) fn matrix(&mut self, op: MatrixOp, args: Vec<Rvalue>) -> Rvalue {
        let leaves = Vec::from_iter(args.into_iter().map(|arg| self.leaves(arg)));
        let operands = match op {
            MatrixOp::MulAdd(ty) => {
                let tiles = [ty.factor(), ty.factor(), ty.sum()].into_iter().zip(&leaves);
                tiles.map(|(element, share)| self.ir.value(Op::Matrix(MatrixOp::Build(element)), share)).collect()
            }
            _ => vec![leaves[0][0]],
        };
        let tile = self.ir.value(Op::Matrix(op), &operands);
        let extract = |index| self.ir.value(Op::Matrix(MatrixOp::Extract(index)), &[tile]);
        let share: Vec<Value> = (0..TileElement::SHARE as u8).map(extract).collect();
        let line = Type::array(Type::scalar(share[0].ty()), TileElement::SHARE as u64 / 2);
        self.assemble(Type::array(line, 2), share)
    }
}
