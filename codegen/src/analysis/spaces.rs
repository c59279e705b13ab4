//! Which memories an address can point into.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Exit, Inst, Kernel, Labelled, Op, Scalar, Source, Stmt, Storage, Value, Var};

/// A kind of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Space {
    Private,
    Local,
    Constant,
    /// A buffer that nothing writes during the launch.
    ReadGlobal,
    WriteGlobal,
}

impl Space {
    const ALL: [Self; 5] = [Self::Private, Self::Local, Self::Constant, Self::ReadGlobal, Self::WriteGlobal];
}

/// A set of [`Space`]s, one bit each.
type Set = u8;

pub(crate) struct Spaces<'k> {
    kernel: &'k Kernel,
    vars: FxHashMap<Var, Set>,
}

impl<'k> Spaces<'k> {
    /// Addresses are stored in private memory only. This variable stands for all that are.
    pub(crate) const STORED: Var = Var { id: u32::MAX, ty: Scalar::Ptr };

    pub(crate) fn of(kernel: &'k Kernel) -> Self {
        let flows = address_flows(kernel);
        let mut spaces = Self { kernel, vars: FxHashMap::default() };
        for param in &kernel.params {
            let space = match param.source {
                Source::ReadBuffer(_) => Space::ReadGlobal,
                Source::WriteBuffer(_)
                | Source::Partials(_)
                | Source::FaultFlag
                | Source::FaultRecord
                | Source::Log => Space::WriteGlobal,
                Source::Local(_) => Space::Local,
                _ => continue,
            };
            spaces.vars.insert(param.var, 1 << space as u8);
        }
        while flows.iter().fold(false, |grew, &(to, from)| spaces.include(to, from) | grew) {}
        spaces
    }

    /// Adds the spaces of `from` to those of `to`, and returns whether any of them is new.
    fn include(&mut self, to: Var, from: Value) -> bool {
        let from = self.set(from);
        let to = self.vars.entry(to).or_default();
        std::mem::replace(to, *to | from) != *to
    }

    fn set(&self, address: Value) -> Set {
        match address {
            Value::Var(var) => self.vars.get(&var).copied().unwrap_or(0),
            Value::Constant(_) => 0,
            Value::Address(id, _) => {
                1 << match self.kernel.allocation(id).storage {
                    Storage::Private => Space::Private,
                    Storage::Local => Space::Local,
                    Storage::Constant(_) => Space::Constant,
                } as u8
            }
        }
    }

    pub(crate) fn may_be(&self, address: Value, space: Space) -> bool {
        self.set(address) & 1 << space as u8 != 0
    }

    pub(crate) fn of_address(&self, address: Value) -> impl Iterator<Item = Space> {
        Space::ALL.into_iter().filter(move |&space| self.may_be(address, space))
    }

    /// Whether `address` can point into several memories, with all buffers counted as one.
    pub(crate) fn is_mixed(&self, address: Value) -> bool {
        let buffers = 1 << Space::ReadGlobal as u8 | 1 << Space::WriteGlobal as u8;
        self.set(address).count_ones() > 1 && self.set(address) != buffers
    }

    /// Whether any address can point both into `space` and elsewhere.
    pub(crate) fn mixes(&self, space: Space) -> bool {
        self.vars.keys().any(|&var| self.may_be(var.into(), space) && self.is_mixed(var.into()))
    }

    /// Whether other items may write what `address` points to.
    pub(crate) fn may_race(&self, address: Value) -> bool {
        self.may_be(address, Space::Local) || self.may_be(address, Space::WriteGlobal)
    }

    /// Whether what `address` points to stays the same for the whole launch.
    pub(crate) fn is_read_only(&self, address: Value) -> bool {
        !self.may_race(address) && !self.may_be(address, Space::Private)
    }

    /// Whether an instruction reads memory that is not read-only.
    pub(crate) fn reads_what_may_change(&self, inst: &Inst) -> bool {
        inst.op.is_atomic() || matches!(inst.op, Op::Load(_)) && !self.is_read_only(inst.args[0])
    }
}

/// Each variable that holds an address, with each address that it may be made from.
pub(super) fn address_flows<'k>(kernel: &'k Kernel) -> Vec<(Var, Value)> {
    let mut flows: Vec<(Var, Value)> = Vec::new();
    let incoming = |node: &'k Labelled| {
        let jumps = node.body.jumps_to(node.label).into_iter();
        jumps.flat_map(|args| node.params.iter().copied().zip(args.iter().copied()))
    };
    kernel.body.visit(&mut |region| {
        for stmt in &region.stmts {
            match stmt {
                Stmt::Inst(inst) => match (inst.op, inst.result) {
                    (Op::Store, _) => flows.push((Spaces::STORED, inst.args[1])),
                    (Op::Load(_), Some(result)) => flows.push((result, Spaces::STORED.into())),
                    (_, Some(result)) => flows.extend(inst.args.iter().map(|&arg| (result, arg))),
                    _ => {}
                },
                Stmt::Block(block) => flows.extend(incoming(block)),
                Stmt::If(..) => {}
            }
        }
        if let Exit::Loop(node, first) = &region.exit {
            flows.extend(node.params.iter().copied().zip(first.iter().copied()).chain(incoming(node)));
        }
    });
    flows.retain(|(to, from)| to.ty == Scalar::Ptr && from.ty() == Scalar::Ptr);
    flows
}

impl Kernel {
    /// The numbers of the parameters whose memory an atomic instruction may access.
    pub(crate) fn atomic_params(&self) -> Vec<usize> {
        let (flows, mut reached) = (address_flows(self), FxHashSet::default());
        self.body.for_each_inst(|inst| reached.extend(inst.op.is_atomic().then(|| inst.args[0])));
        let spread = |reached: &mut FxHashSet<Value>, (to, from): (Var, Value)| {
            reached.contains(&to.into()) && reached.insert(from)
        };
        while flows.iter().rev().fold(false, |grew, &flow| spread(&mut reached, flow) | grew) {}
        (0..self.params.len()).filter(|&index| reached.contains(&self.params[index].var.into())).collect()
    }

    /// For each parameter, whether a back end may declare that nothing but this item accesses what it points to.
    ///
    /// Other items do write a writable buffer, and a compiler that was told otherwise would keep a value in a register
    /// across a barrier. But without any way to synchronise, no item can rely on seeing those writes.
    pub(crate) fn unaliased_params(&self) -> impl Iterator<Item = bool> {
        let mut flags = Vec::from_iter(self.fault_flag());
        self.body.for_each_inst(|inst| {
            if matches!(inst.op, Op::Offset(_)) && flags.first() == inst.args.first() {
                flags.extend(inst.result.map(Value::from));
            }
        });
        // LLVM 22 also crashes on an atomic load from a `noalias` buffer that the kernel never writes.
        let synchronises = |inst: &Inst| {
            inst.op.scope().is_some()
                || matches!(inst.op, Op::Ptx(_))
                || inst.op.is_atomic() && !flags.contains(&inst.args[0])
        };
        let is_alone = !self.body.any_inst(synchronises);
        self.params.iter().map(move |param| match param.source {
            Source::ReadBuffer(_) => true,
            Source::WriteBuffer(_) => is_alone,
            _ => false,
        })
    }
}
