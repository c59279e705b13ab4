//! Translates shuffles.
//!
//! LLVM has an instruction only for sources that are constants, and most become that only once it has unrolled a loop.
//! So a shuffle starts as a call of a function that is never defined, and is resolved after optimisation.

use inkwell::context::Context;
use inkwell::module::Module;
use inkwell::values::{BasicValue, InstructionValue};

use super::Vectoriser;
use super::memory::Access;
use crate::cpu::{ALIGN, Host};
use crate::ir::{BinaryOp, CompareOp, Scalar, Shuffle, Value};
use crate::llvm::{Code, Operand, instruction, lanes_of, suffix};

/// What is shuffled: the bits of any value fit one of these.
const CARRIERS: [Scalar; 4] = [Scalar::U8, Scalar::U16, Scalar::U32, Scalar::U64];

fn placeholder(carrier: Scalar) -> String {
    format!("shuffle.{}", suffix(carrier, None))
}

impl<'c> Vectoriser<'c, '_> {
    pub(super) fn shuffle(&self, kind: Shuffle, x: Value, n: Value) -> Operand<'c> {
        let with = |op, a, b| self.combine(op, Scalar::U32, a, b);
        // It is unspecified what a lane gets from one that does not exist, but it must be something.
        let wrapped =
            |source| with(BinaryOp::And, source, self.constant_like(source, Scalar::U32, (self.lanes - 1).into()));
        if self.is_uniform(x) {
            return self.kept(x);
        } else if kind == Shuffle::Index && self.is_uniform(n) {
            return self.element(self.vector(x), wrapped(self.kept(n)));
        }
        let (lane, n) = (self.sequence(Scalar::U32, 0..self.lanes.into()), self.vector(n));
        let or_own = |source| {
            self.select(self.compare(CompareOp::Lt, Scalar::U32, source, self.vector(self.lanes.into())), source, lane)
        };
        let sources = match kind {
            Shuffle::Index => wrapped(n),
            Shuffle::Xor => wrapped(with(BinaryOp::Xor, lane, n)),
            Shuffle::Down => or_own(with(BinaryOp::Add, lane, n)),
            Shuffle::Up => or_own(with(BinaryOp::Sub, lane, n)),
        };
        let (ty, carrier) = (x.ty(), x.ty().unsigned());
        let bits = self.bitcast(self.convert(self.vector(x), ty, ty.stored()), self.vector_type(carrier));
        let moved = self.pure(self.call(&placeholder(carrier), Some(bits.get_type()), &[bits, sources]));
        if ty == Scalar::Bool { self.truth(moved) } else { self.bitcast(moved, self.vector_type(ty)) }
    }
}

/// Replaces the placeholders, and returns whether there were any.
pub(in crate::cpu) fn resolve_shuffles<'c>(host: &Host, context: &'c Context, module: &Module<'c>) -> bool {
    let mut found = false;
    for carrier in CARRIERS {
        let Some(function) = module.get_function(&placeholder(carrier)) else { continue };
        let mut spill = None;
        while let Some(usage) = function.as_global_value().get_first_use() {
            let placeheld = usage.get_user().into_vector_value();
            let call = instruction(placeheld.into());
            let code = Code::before(context, module, call);
            let moved = code.permute(host, carrier, call, &mut spill);
            placeheld.replace_all_uses_with(moved.into_vector_value());
            call.erase_from_basic_block();
            found = true;
        }
    }
    found
}

impl<'c> Code<'c, '_> {
    fn permute(
        &self,
        host: &Host,
        ty: Scalar,
        call: InstructionValue<'c>,
        spill: &mut Option<Operand<'c>>,
    ) -> Operand<'c> {
        let [x, sources] = [0, 1].map(|index| call.get_operand(index).and_then(|it| it.value()).expect("it has two"));
        if sources.into_vector_value().is_const() {
            return self.pick(x, sources);
        }
        let spill = *spill.get_or_insert_with(|| self.variable(x.get_type(), ALIGN as u64));
        self.store(spill, x, ALIGN as u64);
        let address = self.index(spill, ty.size(), self.convert(sources, Scalar::U32, Scalar::U64));
        let mask = self.splat(self.constant(Scalar::Bool, 1), lanes_of(x).expect("it is a vector"));
        Access { ty, address, stored: None, mask }.emit(host, self).expect("it is a load")
    }
}
