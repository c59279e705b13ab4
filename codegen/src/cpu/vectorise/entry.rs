//! The two functions of a kernel.
//!
//! The outer one has the signature that all kernels share, and only unpacks its arguments. The inner one takes each
//! piece of memory as a parameter, since that is how LLVM is told that they do not overlap.

use inkwell::AddressSpace;
use inkwell::attributes::AttributeLoc;
use inkwell::context::Context;
use inkwell::module::{Linkage, Module};
use inkwell::types::BasicMetadataTypeEnum;
use inkwell::values::FunctionValue;
use rustc_hash::FxHashMap;

use super::Vectoriser;
use crate::analysis::{Addresses, Frame, Shapes, Spaces};
use crate::cpu::arrange::Arranged;
use crate::cpu::{ALIGN, Host};
use crate::ir::{AllocationId, BinaryOp, CompareOp, Kernel, Scalar, Source, Storage, Value};
use crate::llvm::{Code, Hints, Operand, attribute, built, scalar_type};

/// The most private memory that goes on the stack, from where LLVM can move it to registers.
const STACK: u64 = 16 << 10;

/// Returns the bytes of scratch memory that the kernel's allocations take.
pub(in crate::cpu) fn define<'c>(host: &Host, context: &'c Context, module: &Module<'c>, arranged: &Arranged) -> u64 {
    use Scalar::{Ptr, U32};
    let kernel = &arranged.kernel;
    let types = [Ptr, Ptr, U32, U32, U32, U32].map(|ty| BasicMetadataTypeEnum::from(scalar_type(context, ty)));
    let outer = Code::new(
        context,
        module,
        module.add_function(&kernel.symbol(), context.void_type().fn_type(&types, false), None),
    );
    let [params, scratch, groups @ ..] = &outer.function.get_params()[..] else { unreachable!("it has six") };
    let at = |start, offset: u64| outer.advance(start, outer.constant(Scalar::U64, offset));

    let (in_scratch, frame) = place(kernel);
    let mut passed =
        Vec::from_iter(in_scratch.iter().map(|&(id, offset)| (Value::Address(id, 0), at(*scratch, offset), true)));
    for ((index, param), is_unaliased) in (0..).zip(&kernel.params).zip(kernel.unaliased_params()) {
        let load = |ty| outer.load(outer.ty(ty), at(*params, 8 * index), 8);
        passed.push(match (param.source, param.var.ty) {
            (Source::Local(_), _) => (param.var.into(), outer.advance(at(*scratch, frame), load(Scalar::U64)), true),
            (_, Scalar::Bool) => (param.var.into(), outer.truth(load(Scalar::U8)), false),
            (_, ty) => (param.var.into(), load(ty), is_unaliased),
        });
    }

    let args = Vec::from_iter(passed.iter().map(|&(_, arg, _)| arg).chain(groups.iter().copied()));
    let inner = module.add_function(&inner_name(kernel), outer.signature(None, &args), Some(Linkage::Internal));
    describe(context, inner, passed.iter().map(|&(.., is_unaliased)| is_unaliased));
    outer.call(&inner.get_name().to_string_lossy(), None, &args);
    built(outer.builder.build_return(None));

    let mut given = inner.get_param_iter();
    let values = passed.iter().map(|&(value, ..)| value).zip(given.by_ref()).collect();
    each_group(Code::new(context, module, inner), host, arranged, values, &Vec::from_iter(given));
    frame
}

fn inner_name(kernel: &Kernel) -> String {
    format!("{}.groups", kernel.symbol())
}

/// Turns off the optimisations of machine code, once those of LLVM's IR are done.
pub(in crate::cpu) fn hurry(context: &Context, module: &Module, kernel: &Kernel) {
    if let Some(inner) = module.get_function(&inner_name(kernel)) {
        inner.add_attribute(AttributeLoc::Function, attribute(context, "optnone", 0));
    }
}

/// The offsets of the allocations that go in scratch memory, and their size in all.
fn place(kernel: &Kernel) -> (Vec<(AllocationId, u64)>, u64) {
    let mut ids =
        Vec::from_iter(Frame::of(kernel, |storage| !matches!(storage, Storage::Constant(_))).offsets.into_keys());
    ids.sort_by_key(|&id| kernel.allocation(id).size);
    let (mut offsets, mut frame, mut stack) = (Vec::new(), 0, 0);
    for id in ids {
        let allocation = kernel.allocation(id);
        let size = allocation.size.next_multiple_of(ALIGN as u64);
        // On the stack, LLVM would know that unwritten local memory is undefined.
        if allocation.storage == Storage::Private && stack + size <= STACK {
            stack += size;
        } else {
            offsets.push((id, frame));
            frame += size;
        }
    }
    (offsets, frame)
}

fn describe(context: &Context, function: FunctionValue, unaliased: impl Iterator<Item = bool>) {
    for (index, _) in (0..).zip(unaliased).filter(|&(_, is_unaliased)| is_unaliased) {
        function.add_attribute(AttributeLoc::Param(index), attribute(context, "noalias", 0));
    }
    for name in ["noinline", "nounwind"] {
        function.add_attribute(AttributeLoc::Function, attribute(context, name, 0));
    }
    for (name, value) in Host::attributes() {
        function.add_attribute(AttributeLoc::Function, context.create_string_attribute(name, value));
    }
}

/// Fills in the inner function: a loop over work-groups, of which there is at least one.
fn each_group<'c, 'k>(
    code: Code<'c, 'k>,
    host: &'k Host,
    arranged @ Arranged { kernel, .. }: &'k Arranged,
    mut values: FxHashMap<Value, Operand<'c>>,
    groups: &[Operand<'c>],
) {
    let &[slowest, slower, first, end] = groups else { unreachable!("there are four") };
    let (lanes, bytes) = (kernel.shape.width, |size: u64| code.context.i8_type().array_type(size as u32));
    for id in Frame::of(kernel, |_| true).offsets.into_keys() {
        let allocation = kernel.allocation(id);
        values.entry(Value::Address(id, 0)).or_insert_with(|| match &allocation.storage {
            Storage::Constant(contents) => code.table(contents, allocation.align, AddressSpace::default()).into(),
            _ => code.variable(bytes(allocation.size), ALIGN as u64),
        });
    }
    let spills = [(); 4].map(|()| code.variable(bytes(8 * u64::from(lanes)), ALIGN as u64));

    let (start, [top, finished, done]) = (code.current(), [(); 3].map(|()| code.new_block()));
    code.go_to(top);
    code.enter(top);
    let group = built(code.builder.build_phi(first.get_type(), ""));
    let mut this = Vectoriser {
        host,
        kernel,
        arranged,
        lanes,
        shapes: Shapes::of(kernel),
        spaces: Spaces::of(kernel),
        addresses: Addresses::of(kernel),
        hints: Hints::of(code.context, kernel),
        conditions: super::checks::conditions(kernel),
        values,
        group: [slowest, slower, group.as_basic_value()],
        mask: code.splat(code.constant(Scalar::Bool, 1), lanes),
        labels: FxHashMap::default(),
        onward: vec![finished],
        depth: 0,
        rounds: None,
        spills,
        code,
    };
    this.region(&kernel.body);

    this.enter(finished);
    let next = this.combine(BinaryOp::Add, Scalar::U32, group.as_basic_value(), this.kept(1_u32.into()));
    group.add_incoming(&[(&first, start), (&next, finished)]);
    this.branch(this.compare(CompareOp::Lt, Scalar::U32, next, end), top, done);
    this.enter(done);
    built(this.builder.build_return(None));
}
