//! Gives each lane its own copy of the private memory that is left.
//!
//! Where it can, it interleaves the copies element by element. Lanes that use one index then access one vector.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use crate::analysis::Frame;
use crate::ir::{AllocationId, Builder, Emit, Exit, Id, Inst, Kernel, Op, Scalar, Stmt, Value};

pub(super) fn lay_out(kernel: &mut Kernel) {
    let (survey, lanes) = (Survey::of(kernel), u64::from(kernel.shape.width));
    // Without a barrier, each sub-group has finished before the next starts.
    let waits = kernel.has_barriers();
    let sub_groups = if waits { kernel.shape.sub_groups() } else { 1 };

    let mut body = std::mem::take(&mut kernel.body);
    let mut used = BTreeSet::new();
    body.for_each_operand(|value| match value {
        Value::Address(id, offset) if survey.sizes.contains_key(&id) => _ = used.insert((id, offset)),
        _ => {}
    });
    let mut own = FxHashMap::default();
    let (start, ()) = Builder::new(kernel).capture(|ir| {
        let [lane, sub_group] = [ir.id(Id::Lane), if waits { ir.id(Id::SubGroup) } else { 0_u32.into() }];
        let [lane, sub_group] = [lane, sub_group].map(|id| ir.convert(id, Scalar::U64));
        for (id, offset) in used {
            let size = ir.kernel.allocation(id).size;
            let (step, scale) = survey.element(id).map_or((size, 1), |element| (element, lanes));
            let copies = ir.value(Op::Offset(size * lanes), &[Value::Address(id, offset * scale), sub_group]);
            own.insert(Value::Address(id, offset), ir.value(Op::Offset(step), &[copies, lane]));
        }
    });
    body.replace_operands(|value| own.get(&value).copied());
    body.visit_mut(&mut |region| {
        for stmt in &mut region.stmts {
            if let Stmt::Inst(Inst { op: Op::Offset(stride), result: Some(result), .. }) = stmt
                && survey.root((*result).into()).is_some_and(|id| survey.element(id).is_some())
            {
                *stride *= lanes;
            }
        }
    });
    body.stmts.splice(..0, start);
    kernel.body = body;
    for id in survey.sizes.keys() {
        kernel.allocations[id.0 as usize].size *= lanes * u64::from(sub_groups);
    }
}

/// How the private allocations are used.
struct Survey {
    /// The sizes of the accesses to each. A 0 says that an address of it goes where it cannot be followed.
    sizes: BTreeMap<AllocationId, BTreeSet<u64>>,
    /// The allocations that offsets lead into.
    roots: FxHashMap<Value, AllocationId>,
}

impl Survey {
    fn of(kernel: &Kernel) -> Self {
        let sizes = Frame::private(kernel).offsets.into_keys().map(|id| (id, BTreeSet::new())).collect();
        let mut survey = Self { sizes, roots: FxHashMap::default() };
        kernel.body.for_each_inst(|inst| match (inst.op, &inst.args[..], inst.result) {
            (Op::Offset(_), &[address, _], Some(result)) => {
                survey.roots.extend(survey.root(address).map(|id| (result.into(), id)));
            }
            (Op::Load(ty), &[address], _) => survey.note(address, ty.size()),
            (Op::Store, &[address, value], _) => {
                survey.note(address, value.ty().size());
                survey.note(value, 0);
            }
            (_, args, _) => args.iter().for_each(|&arg| survey.note(arg, 0)),
        });
        kernel.body.visit(&mut |region| {
            if let Exit::Jump(_, args) | Exit::Loop(_, args) = &region.exit {
                args.iter().for_each(|&arg| survey.note(arg, 0));
            }
        });
        survey
    }

    fn root(&self, address: Value) -> Option<AllocationId> {
        match address {
            Value::Address(id, _) => self.sizes.contains_key(&id).then_some(id),
            _ => self.roots.get(&address).copied(),
        }
    }

    fn note(&mut self, address: Value, size: u64) {
        if let Some(id) = self.root(address) {
            self.sizes.entry(id).or_default().insert(size);
        }
    }

    /// The one size in which an allocation is accessed, if it can be interleaved.
    fn element(&self, id: AllocationId) -> Option<u64> {
        self.sizes[&id].first().copied().filter(|&size| size != 0 && self.sizes[&id].len() == 1)
    }
}
