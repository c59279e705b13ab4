//! The instructions of the tensor cores. LLVM merges the IR's copies of each, since they have the same operands.

use super::Architecture;
use super::assembly::collective;
use super::async_copy::in_space;
use super::entry::SHARED;
use crate::analysis::Space;
use crate::ir::{Inst, MatrixOp, MatrixType, Scalar, Value};
use crate::llvm::{Operand, Translator, built};

/// The part of a multiplication that one `mma` does.
#[derive(Clone, Copy)]
struct Shape {
    /// How many of a lane's two rows it takes.
    rows: usize,
    /// How many registers of each row it takes.
    registers: usize,
}

impl Shape {
    /// The largest shape that an architecture has for a type.
    fn of(ty: MatrixType, Architecture(sm): Architecture) -> Option<Self> {
        use MatrixType::*;
        let (rows, registers) = match (ty, sm) {
            (F16 | Bf16 | Tf32, 80..) | (F64, 90..) => (2, 2),
            (F16, 75..) | (I8, 80..) => (2, 1),
            (I8, 75..) | (F64, 80..) => (1, 1),
            _ => return None,
        };
        Some(Self { rows, registers })
    }

    /// The instruction, whose operands are the new sums, the rows, the column and the old sums.
    fn code(self, ty: MatrixType) -> String {
        let Self { rows, registers } = self;
        let types = match ty {
            MatrixType::F16 => "f32.f16.f16.f32",
            MatrixType::Bf16 => "f32.bf16.bf16.f32",
            MatrixType::Tf32 => "f32.tf32.tf32.f32",
            MatrixType::I8 => "s32.s8.s8.s32",
            MatrixType::F64 => "f64.f64.f64.f64",
        };
        let mut names = (0..).map(|number| format!("${number}"));
        let operands = [2 * rows, rows * registers, registers, 2 * rows]
            .map(|len| format!("{{{}}}", Vec::from_iter(names.by_ref().take(len)).join(", ")));
        let depth = 16 * registers / ty.row().1;
        format!("mma.sync.aligned.m{}n8k{depth}.row.col.{types} {};", 8 * rows, operands.join(", "))
    }
}

impl Architecture {
    /// Whether the tensor cores multiply this type.
    pub fn multiplies(self, ty: MatrixType) -> bool {
        Shape::of(ty, self).is_some()
    }
}

pub(super) fn emit<'c>(
    llvm: &Translator<'c, '_>,
    architecture: Architecture,
    op: MatrixOp,
    inst: &Inst,
) -> Operand<'c> {
    match op {
        MatrixOp::MulAdd(ty, index) => {
            let shape = Shape::of(ty, architecture).expect("the library has asked for the aspect");
            let args = Vec::from_iter(inst.args.iter().map(|&arg| llvm.operand(arg)));
            mul_add(llvm, ty, shape, &args)[usize::from(index)]
        }
        MatrixOp::Pack => {
            let empty = llvm.context.i16_type().vec_type(2).get_poison();
            let pair = (0..).zip(&inst.args).fold(empty, |pair, (position, &element)| {
                let position = llvm.word(position).into_int_value();
                built(llvm.builder.build_insert_element(pair, llvm.operand(element), position, ""))
            });
            llvm.bitcast(pair.into(), llvm.ty(Scalar::U32))
        }
        MatrixOp::CanLoad => {
            let is_local = llvm.spaces.of_address(inst.args[0]).eq([Space::Local]);
            llvm.operand((is_local && llvm.alignments.access(inst.args[0], Scalar::U8) >= 16).into())
        }
        MatrixOp::Load(index) => load(llvm, "", inst.args[0], index),
        MatrixOp::LoadTransposed(index) => load(llvm, ".trans", inst.args[0], index),
    }
}

fn mul_add<'c>(llvm: &Translator<'c, '_>, ty: MatrixType, shape: Shape, args: &[Operand<'c>]) -> Vec<Operand<'c>> {
    let (register, len) = ty.row();
    let (rows, column, mut sums) = (&args[..2 * len], &args[2 * len..3 * len], args[3 * len..].to_vec());
    for first in (0..len).step_by(shape.registers) {
        let depth = first..first + shape.registers;
        for (rows, sums) in rows.chunks(shape.rows * len).zip(sums.chunks_mut(2 * shape.rows)) {
            let left = depth.clone().flat_map(|position| rows.chunks(len).map(move |row| row[position]));
            let factors = left.chain(column[depth.clone()].iter().copied()).map(|factor| (register, factor));
            let inputs = Vec::from_iter(factors.chain(sums.iter().map(|&sum| (ty.sum(), sum))));
            sums.copy_from_slice(&collective(llvm, &shape.code(ty), &vec![ty.sum(); sums.len()], &inputs));
        }
    }
    sums
}

fn load<'c>(llvm: &Translator<'c, '_>, form: &str, address: Value, index: u8) -> Operand<'c> {
    let words = llvm.context.struct_type(&[llvm.ty(Scalar::U32); MatrixOp::RESULTS as usize], false);
    let name = format!("llvm.nvvm.ldmatrix.sync.aligned.m8n8.x4{form}.b16.p{SHARED}");
    let words = llvm.intrinsic(&name, words.into(), &[in_space(llvm, address, SHARED)]).into_struct_value();
    llvm.freeze(built(llvm.builder.build_extract_value(words, index.into(), "")))
}
