//! The instructions of the tensor cores. A tile is a vector of the lane's elements, which LLVM takes apart.

use super::Architecture;
use super::assembly::collective;
use super::async_copy::in_space;
use super::entry::SHARED;
use crate::analysis::Space;
use crate::ir::{Inst, MatrixOp, MatrixType, Scalar, TileElement, Value};
use crate::llvm::{Operand, Translator, built, shaped};

/// The elements that a lane has of each of its two lines.
const PLACES: usize = TileElement::SHARE / 2;

/// The type of the registers that hold a factor, and the number of them for a line.
fn line_registers(ty: MatrixType) -> (Scalar, usize) {
    let register = if ty == MatrixType::F64 { Scalar::F64 } else { Scalar::U32 };
    (register, PLACES * ty.factor().scalar().size() as usize / register.size() as usize)
}

/// The part of a multiplication that one `mma` does. It takes one of the right factor's two lines.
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
        let (Self { rows, registers }, (_, per_line)) = (self, line_registers(ty));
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
        let depth = 16 * registers / per_line;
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
    let args = Vec::from_iter(inst.args.iter().map(|&arg| llvm.operand(arg)));
    match op {
        MatrixOp::Build(_) => vector(llvm, &args),
        MatrixOp::Extract(index) => llvm.element(args[0], llvm.word(index.into())),
        MatrixOp::MulAdd(ty) => {
            let shape = Shape::of(ty, architecture).expect("the library has asked for the aspect");
            mul_add(llvm, ty, shape, [args[0], args[1]], args[2])
        }
        MatrixOp::CanLoad => {
            let is_local = llvm.spaces.of_address(inst.args[0]).eq([Space::Local]);
            llvm.operand((is_local && llvm.alignments.access(inst.args[0], Scalar::U8) >= 16).into())
        }
        MatrixOp::Load => load(llvm, "", inst.args[0]),
        MatrixOp::LoadTransposed => load(llvm, ".trans", inst.args[0]),
    }
}

fn mul_add<'c>(
    llvm: &Translator<'c, '_>,
    ty: MatrixType,
    shape: Shape,
    factors: [Operand<'c>; 2],
    sums: Operand<'c>,
) -> Operand<'c> {
    let ((register, len), sum) = (line_registers(ty), ty.sum().scalar());
    let [left, right] = factors.map(|tile| {
        let pack = |neighbours| llvm.bitcast(vector(llvm, neighbours), llvm.ty(register));
        Vec::from_iter(elements(llvm, tile).chunks(PLACES / len).map(pack))
    });
    let mut sums = elements(llvm, sums);
    for (half, column) in right.chunks(len).enumerate() {
        for depth in (0..len).step_by(shape.registers).map(|first| first..first + shape.registers) {
            for rows in [0, 1].chunks(shape.rows) {
                // The lane has two neighbouring sums in each half of a row.
                let own = Vec::from_iter(rows.iter().flat_map(|row| [0, 1].map(|odd| row * PLACES + 2 * half + odd)));
                let terms = depth.clone().flat_map(|place| rows.iter().map(move |row| row * len + place));
                let terms = terms.map(|index| left[index]).chain(column[depth.clone()].iter().copied());
                let inputs = terms.map(|term| (register, term)).chain(own.iter().map(|&index| (sum, sums[index])));
                let outputs = collective(llvm, &shape.code(ty), &vec![sum; own.len()], &Vec::from_iter(inputs));
                own.into_iter().zip(outputs).for_each(|(index, output)| sums[index] = output);
            }
        }
    }
    vector(llvm, &sums)
}

fn load<'c>(llvm: &Translator<'c, '_>, form: &str, address: Value) -> Operand<'c> {
    const WORDS: usize = TileElement::SHARE / 2;
    let words = llvm.context.struct_type(&[llvm.ty(Scalar::U32); WORDS], false);
    let name = format!("llvm.nvvm.ldmatrix.sync.aligned.m8n8.x4{form}.b16.p{SHARED}");
    let words = llvm.intrinsic(&name, words.into(), &[in_space(llvm, address, SHARED)]).into_struct_value();
    let pair = |index| {
        let word = llvm.freeze(built(llvm.builder.build_extract_value(words, index, "")));
        elements(llvm, llvm.bitcast(word, shaped(llvm.ty(Scalar::U16), Some(2))))
    };
    vector(llvm, &Vec::from_iter((0..WORDS as u32).flat_map(pair)))
}

fn vector<'c>(llvm: &Translator<'c, '_>, elements: &[Operand<'c>]) -> Operand<'c> {
    let empty = shaped(elements[0].get_type(), Some(elements.len() as u32)).into_vector_type().get_poison();
    let insert = |vector, (index, &element)| {
        built(llvm.builder.build_insert_element(vector, element, llvm.word(index).into_int_value(), ""))
    };
    (0..).zip(elements).fold(empty, insert).into()
}

fn elements<'c>(llvm: &Translator<'c, '_>, vector: Operand<'c>) -> Vec<Operand<'c>> {
    let len = vector.into_vector_value().get_type().get_size();
    (0..len).map(|index| llvm.element(vector, llvm.word(index))).collect()
}
