//! Translates loads and stores, each to the cheapest access that the shape of its address allows.

use inkwell::attributes::AttributeLoc;
use inkwell::values::InstructionOpcode;
use inkwell::{AddressSpace, IntPredicate};

use super::Vectoriser;
use crate::analysis::Space;
use crate::cpu::Host;
use crate::ir::{Scalar, Value};
use crate::llvm::{Code, Operand, attribute, lanes_of, suffix};

/// Lanes that are at most this many elements apart are served by a longer vector, with gaps in its mask.
const WIDEST_STEP: i64 = 4;

/// An access to memory in several lanes.
#[derive(Clone, Copy)]
pub(super) struct Access<'c> {
    /// The type of an element.
    pub ty: Scalar,
    /// A vector for a gather or a scatter, and else the first of consecutive elements.
    pub address: Operand<'c>,
    /// What a store writes.
    pub stored: Option<Operand<'c>>,
    pub mask: Operand<'c>,
}

impl<'c> Access<'c> {
    /// A load gives zeros where the mask is false.
    pub(super) fn emit(self, host: &Host, code: &Code<'c, '_>) -> Option<Operand<'c>> {
        let (Self { ty, address, stored, mask }, is_run) = (self, lanes_of(self.address).is_none());
        if !is_run && (!host.has_masks || ty.size() < 4) && !mask.into_vector_value().is_const() {
            return self.unmasked(code).emit(host, code);
        }
        let loaded = stored.is_none().then(|| code.like(mask, ty));
        let kind = [["scatter", "gather"], ["store", "load"]][usize::from(is_run)][usize::from(loaded.is_some())];
        let name =
            format!("llvm.masked.{kind}.{}.{}", suffix(ty, lanes_of(mask)), suffix(Scalar::Ptr, lanes_of(address)));

        // LLVM 22 has moved the alignment from an operand to an attribute.
        let operand = (host.llvm.major < 22).then(|| code.constant(Scalar::U32, ty.size()));
        let args = [stored, Some(address), operand, Some(mask), loaded.map(|ty| ty.const_zero())];
        let call = code.call(&name, loaded, &Vec::from_iter(args.into_iter().flatten()));
        if operand.is_none() {
            call.add_attribute(
                AttributeLoc::Param(stored.is_some().into()),
                attribute(code.context, "align", ty.size()),
            );
        }
        call.try_as_basic_value().basic()
    }

    /// Points the idle lanes of a gather or a scatter at spare memory. Where the processor has no such instruction, LLVM
    /// would give each lane a branch, which is slow to compile and hard to predict.
    fn unmasked(self, code: &Code<'c, '_>) -> Self {
        let (lanes, size) = (lanes_of(self.mask).expect("it is a vector"), self.ty.size());
        let spare = match self.stored {
            Some(_) => code.variable(code.ty(self.ty), size),
            None => code.table(&[0; 8], size, AddressSpace::default()).into(),
        };
        let address = code.select(self.mask, self.address, code.splat(spare, lanes));
        Self { address, mask: code.constant_like(self.mask, Scalar::Bool, 1), ..self }
    }
}

impl<'c> Vectoriser<'c, '_> {
    pub(super) fn read(&self, ty: Scalar, address: Value) -> Operand<'c> {
        let value = match self.is_uniform(address) {
            true => self.load(self.ty(ty.stored()), self.kept(address), ty.size()),
            false => self.access(ty.stored(), address, None).expect("it is a load"),
        };
        let value = self.pinned(address, value);
        if ty == Scalar::Bool { self.truth(value) } else { value }
    }

    /// Keeps LLVM from repeating or moving a load from memory that may be written.
    pub(super) fn pinned(&self, address: Value, loaded: Operand<'c>) -> Operand<'c> {
        // Other threads can write only a buffer. The `freeze` that pins such a load also serves as its guard.
        if self.spaces.may_be(address, Space::WriteGlobal) {
            self.freeze(loaded)
        } else if self.spaces.is_read_only(address) {
            loaded
        } else {
            self.guard(loaded)
        }
    }

    /// The number of elements from one lane's address to the next, if that is likely to be small enough for a vector.
    pub(super) fn step(&self, ty: Scalar, address: Value) -> Option<i64> {
        let (stride, size) = (self.shapes.value(address).likely_stride()?, ty.size() as i64);
        let steps = 1..=if self.host.has_masks { WIDEST_STEP } else { 1 };
        Some(stride / size).filter(|step| stride % size == 0 && steps.contains(step))
    }

    pub(super) fn write(&self, address: Value, value: Value) -> Option<Operand<'c>> {
        let (ty, stored) = (value.ty(), |x| self.convert(x, value.ty(), value.ty().stored()));
        if !self.is_uniform(address) {
            return self.access(ty.stored(), address, Some(stored(self.vector(value))));
        }
        // If several lanes are running they race, and any of them may win.
        let winner = if self.is_uniform(value) {
            self.kept(value)
        } else {
            self.element(self.vector(value), self.first_running())
        };
        self.store(self.kept(address), stored(winner), ty.size());
        None
    }

    fn access(&self, ty: Scalar, address: Value, stored: Option<Operand<'c>>) -> Option<Operand<'c>> {
        let (shape, size) = (self.shapes.value(address), ty.size() as i64);
        if shape.stride() == Some(size) && self.spaces.of_address(address).eq([Space::Private]) {
            return self.private_row(ty, self.kept(address), stored);
        }
        let scattered = || Access { ty, address: self.vector(address), stored, mask: self.mask }.emit(self.host, self);
        let Some(stride) = self.step(ty, address).map(|step| step * size) else {
            return self.unless_full(Access { ty, address: self.vector(address), stored, mask: self.mask });
        };
        let stepped =
            |first| self.stepped(Access { ty, address: first, stored, mask: self.mask }, (stride / size) as u64);
        if self.is_linear(address) {
            self.prefetch_next(address, stride as u64);
            return stepped(self.kept(address)).inspect(|&loaded| self.mark_stream(address, loaded));
        }
        let first = self.element(self.vector(address), self.kept(0_u32.into()));
        let [found, guessed] = [self.vector(address), self.spread(Scalar::Ptr, first, stride)]
            .map(|addresses| self.cast(InstructionOpcode::PtrToInt, addresses, self.vector_type(Scalar::U64)));
        let strays = self.among_running(self.compare_integers(IntPredicate::NE, found, guessed));
        self.either(self.not(self.any(strays)), &|| stepped(first), &scattered)
    }

    /// Private memory has room for all lanes and is this thread's alone, so the access itself needs no mask.
    fn private_row(&self, ty: Scalar, first: Operand<'c>, stored: Option<Operand<'c>>) -> Option<Operand<'c>> {
        let old = || self.load(self.vector_type(ty), first, ty.size());
        let Some(new) = stored else { return Some(self.freeze(old())) };
        let store = |row| {
            self.store(first, row, ty.size());
            None
        };
        self.either(self.all(self.mask), &|| store(new), &|| store(self.select(self.mask, new, old())))
    }

    /// Makes an access to consecutive elements into one to every `step`th.
    fn stepped(&self, access: Access<'c>, step: u64) -> Option<Operand<'c>> {
        if step == 1 {
            return self.unless_full(access);
        }
        let (lanes, elements) = (0..u64::from(self.lanes), 0..u64::from(self.lanes) * step);
        let stretch = |x| self.pick(x, self.sequence(Scalar::U32, elements.clone().map(|element| element / step)));
        let is_wanted = self.sequence(Scalar::Bool, elements.clone().map(|element| (element % step == 0).into()));
        let mask = self.binary(InstructionOpcode::And, stretch(access.mask), is_wanted);
        let loaded = Access { stored: access.stored.map(stretch), mask, ..access }.emit(self.host, self)?;
        Some(self.pick(loaded, self.sequence(Scalar::U32, lanes.map(|lane| lane * step))))
    }

    /// Where masks are slow, this asks first whether the access needs one.
    pub(super) fn unless_full(&self, access: Access<'c>) -> Option<Operand<'c>> {
        let under = |mask| Access { mask, ..access }.emit(self.host, self);
        if self.host.has_masks {
            return under(access.mask);
        }
        self.either(self.all(access.mask), &|| under(self.all_lanes()), &|| under(access.mask))
    }
}
