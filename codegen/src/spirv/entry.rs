//! The kernel function: its parameters and its execution modes.

use std::iter;

use rspirv::spirv::{Capability, Decoration, ExecutionMode, FunctionParameterAttribute, StorageClass, Word};

use super::translate::Translator;
use super::{Base, Module, Target, required_width};
use crate::ir::{Kernel, Param, Scalar, Source};

pub(super) fn define(kernel: &Kernel, target: &Target) -> Module {
    let mut this = Translator::new(kernel, target);
    let is_used = |base: &Base| {
        kernel.params.iter().any(|param| base_of(param) == Some(*base)) || *base == Base::Local && kernel.uses_local()
    };
    let bases: Vec<_> = Base::ALL.into_iter().filter(is_used).collect();

    let mut types: Vec<_> = kernel.params.iter().map(|param| this.param_type(param)).collect();
    let buffers = kernel.params.iter().filter(|param| param.source.is_buffer()).count();
    types.extend(iter::repeat_n(this.out.scalar(Scalar::U64), buffers));
    types.extend(bases.iter().map(|&base| this.base_type(base)));
    let given = this.out.begin_function(&types);
    let (given, rest) = given.split_at(kernel.params.len());
    let (mut offsets, given_bases) = (rest.iter().copied(), &rest[buffers..]);
    let address = |base| bases.iter().position(|&used| used == base).map(|index| given_bases[index]);
    this.allocate(address(Base::Local));
    for ((param, &given), is_unaliased) in kernel.params.iter().zip(given).zip(kernel.unaliased_params()) {
        let mut value = this.receive(param, is_unaliased, given, base_of(param).and_then(address));
        if param.source.is_buffer() {
            value = this.bytes_into(
                this.class(param.var.into()),
                value,
                offsets.next().expect("each buffer has an offset"),
            );
        }
        this.define(param.var, value);
    }
    this.region(&kernel.body);

    let (width, items) = (required_width(kernel), kernel.shape.items());
    let row = if this.rows.is_some() { kernel.shape.width } else { items };
    let group_size = [row, items / row, 1];
    let (mut out, built_ins) = (this.out, Vec::from_iter(this.built_ins.into_values()));
    out.mode(ExecutionMode::LocalSize, &group_size);
    // Intel's GPU compiler fuses by default.
    out.mode(ExecutionMode::ContractionOff, &[]);
    // Without collectives, the sub-group size only sets the length of the vectors.
    let lanes = kernel.lanes.filter(|&lanes| target.takes_vector_hints && items.is_multiple_of(lanes));
    if let Some(width) = width.or(lanes) {
        out.require(Capability::SubgroupDispatch);
        out.mode(ExecutionMode::SubgroupSize, &[width]);
    }
    let staged = if target.host_atomics { Vec::new() } else { kernel.atomic_params() };
    Module { bytes: out.finish(&kernel.symbol(), &built_ins), bases, group_size, width, staged, needs_vectors: false }
}

fn base_of(param: &Param) -> Option<Base> {
    match param.source {
        Source::Local(_) => Some(Base::Local),
        Source::FaultFlag => Some(Base::FaultFlags),
        Source::FaultRecord => Some(Base::FaultRecords),
        _ => None,
    }
}

impl Translator<'_> {
    fn param_type(&mut self, param: &Param) -> Word {
        match param.var.ty {
            _ if base_of(param).is_some() => self.out.scalar(Scalar::U64),
            Scalar::Bool => self.out.scalar(Scalar::U8),
            _ => self.ty(param.var.into()),
        }
    }

    fn base_type(&mut self, base: Base) -> Word {
        if base != Base::Local {
            return self.address_type(StorageClass::CrossWorkgroup);
        }
        // A driver aligns local memory for the type that it is declared with.
        let widest = self.out.vector(Scalar::U32, 4);
        self.out.pointer(StorageClass::Workgroup, widest)
    }

    fn receive(&mut self, param: &Param, is_unaliased: bool, given: Word, base: Option<Word>) -> Word {
        let mut attribute = |attribute: FunctionParameterAttribute| {
            self.out.builder.decorate(given, Decoration::FuncParamAttr, [attribute.into()]);
        };
        if is_unaliased {
            attribute(FunctionParameterAttribute::NoAlias);
        }
        if let Source::ReadBuffer(_) = param.source {
            attribute(FunctionParameterAttribute::NoWrite);
        }
        match base {
            Some(base) => self.bytes_into(self.class(param.var.into()), base, given),
            None if param.var.ty == Scalar::Bool => self.truth(given, Scalar::U8),
            None => given,
        }
    }
}
