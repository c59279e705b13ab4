//! A kernel flattened into steps on numbered registers, so that an item can be paused anywhere.

use rustc_hash::FxHashMap;

use super::Argument;
use super::memory::{CONSTANT, LOCAL, PRIVATE, buffer_address};
use crate::Cancellation;
use crate::analysis::Frame;
use crate::ir::{
    AllocationId, Exit, GroupShape, Kernel, Label, Labelled, Location, Op, Param, Region, SanitizerInfo, Scalar,
};
use crate::ir::{Source, Stmt, Storage, Value};

pub(super) type Register = u32;

pub(super) enum Step {
    /// `ty` is the type operated on. Unused registers are 0, which nothing reads.
    Inst {
        op: Op,
        ty: Scalar,
        result: Register,
        args: [Register; 3],
        at: Location,
    },
    /// Goes to a step unless the register is true.
    Unless(Register, usize),
    /// Makes the moves `(to, from)` all at once, and goes to a step.
    Jump(usize, Vec<(Register, Register)>),
    Finish,
}

/// A kernel that is ready to be interpreted.
pub struct Bytecode {
    pub(super) name: String,
    pub(super) shape: GroupShape,
    pub(super) steps: Vec<Step>,
    pub(super) private_size: usize,
    pub(super) constants: Vec<u8>,
    pub(super) params: Vec<(Register, Param)>,
    /// The address of each allocation in local memory.
    pub(super) local_arrays: Vec<(AllocationId, u64)>,
    pub(super) sanitizer_info: Option<SanitizerInfo>,
    pub(super) cancellation: Option<Cancellation>,
    /// What the registers hold at the start, apart from the parameters.
    initial: Vec<u64>,
}

impl Bytecode {
    /// Prepares a compiled kernel.
    pub fn new(kernel: &Kernel) -> Self {
        let private = Frame::private(kernel);
        let constant = Frame::of(kernel, |storage| matches!(storage, Storage::Constant(_)));
        let mut constants = vec![0; constant.size as usize];
        for (&id, &offset) in &constant.offsets {
            if let Storage::Constant(bytes) = &kernel.allocation(id).storage {
                constants[offset as usize..][..bytes.len()].copy_from_slice(bytes);
            }
        }
        let private_size = private.size as usize;
        let local = Frame::local(kernel);
        let local_arrays = local.offsets.iter().map(|(&id, offset)| (id, LOCAL + offset));
        let local_arrays = local_arrays.filter(|&(id, _)| kernel.allocation(id).size != 0).collect();
        let addresses = [(PRIVATE, private), (LOCAL, local), (CONSTANT, constant)]
            .into_iter()
            .flat_map(|(base, frame)| frame.offsets.into_iter().map(move |(id, offset)| (id, base + offset)))
            .collect();

        let mut flat = Flatten { addresses, initial: vec![0], ..Flatten::default() };
        let params = kernel.params.iter().map(|&param| (flat.register(param.var.into()), param)).collect();
        flat.region(&kernel.body);
        let Flatten { steps, initial, .. } = flat;
        let (name, shape, sanitizer_info) = (kernel.name.clone(), kernel.shape, kernel.sanitizer_info.clone());
        let cancellation = Cancellation::of(kernel);
        Self {
            name,
            shape,
            steps,
            private_size,
            constants,
            params,
            local_arrays,
            sanitizer_info,
            cancellation,
            initial,
        }
    }

    /// The registers with which each item starts.
    pub(super) fn registers(&self, arguments: &[Argument]) -> Vec<u64> {
        let mut registers = self.initial.clone();
        for (&(register, param), &argument) in self.params.iter().zip(arguments) {
            registers[register as usize] = match (argument, param.source) {
                (Argument::Buffer(index), _) => buffer_address(index),
                (Argument::Bits(offset), Source::Local(_)) => LOCAL + offset,
                (Argument::Bits(bits), _) => bits,
            };
        }
        registers
    }
}

#[derive(Default)]
struct Flatten {
    addresses: FxHashMap<AllocationId, u64>,
    registers: FxHashMap<Value, Register>,
    initial: Vec<u64>,
    steps: Vec<Step>,
    /// Each open label's parameters, and the jumps that are waiting to learn its step.
    labels: FxHashMap<Label, (Vec<Register>, Vec<usize>)>,
}

impl Flatten {
    fn register(&mut self, value: Value) -> Register {
        *self.registers.entry(value).or_insert_with(|| {
            self.initial.push(match value {
                Value::Address(id, offset) => self.addresses[&id].wrapping_add(offset),
                _ => value.bits().unwrap_or(0),
            });
            self.initial.len() as Register - 1
        })
    }

    fn open(&mut self, node: &Labelled) {
        let params = node.params.iter().map(|&param| self.register(param.into())).collect();
        self.labels.insert(node.label, (params, Vec::new()));
    }

    fn close(&mut self, label: Label, step: usize) {
        for jump in self.labels.remove(&label).into_iter().flat_map(|(_, jumps)| jumps) {
            self.aim(jump, step);
        }
    }

    fn aim(&mut self, jump: usize, step: usize) {
        if let Step::Unless(_, target) | Step::Jump(target, _) = &mut self.steps[jump] {
            *target = step;
        }
    }

    fn jump(&mut self, label: Label, args: &[Value]) {
        let args: Vec<_> = args.iter().map(|&arg| self.register(arg)).collect();
        let (params, jumps) = self.labels.get_mut(&label).expect("the kernel is verified");
        jumps.push(self.steps.len());
        self.steps.push(Step::Jump(0, params.iter().copied().zip(args).collect()));
    }

    fn region(&mut self, region: &Region) {
        for stmt in &region.stmts {
            match stmt {
                Stmt::Inst(inst) => {
                    let ty = match inst.op {
                        Op::Load(ty) | Op::AtomicLoad(ty) => ty,
                        _ => inst.args.last().map_or(Scalar::U32, |arg| arg.ty()),
                    };
                    let result = inst.result.map_or(0, |result| self.register(result.into()));
                    let args = std::array::from_fn(|i| inst.args.get(i).map_or(0, |&arg| self.register(arg)));
                    self.steps.push(Step::Inst { op: inst.op, ty, result, args, at: inst.at });
                }
                Stmt::If(condition, body) => {
                    let (branch, condition) = (self.steps.len(), self.register(*condition));
                    self.steps.push(Step::Unless(condition, 0));
                    self.region(body);
                    self.aim(branch, self.steps.len());
                }
                Stmt::Block(block) => {
                    self.open(block);
                    self.region(&block.body);
                    self.close(block.label, self.steps.len());
                }
            }
        }
        match &region.exit {
            Exit::Jump(label, args) => self.jump(*label, args),
            Exit::Loop(node, first) => {
                self.open(node);
                self.jump(node.label, first);
                let top = self.steps.len();
                self.region(&node.body);
                self.close(node.label, top);
            }
            Exit::Return | Exit::Abort => self.steps.push(Step::Finish),
        }
    }
}
