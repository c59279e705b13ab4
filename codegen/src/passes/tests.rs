//! Random kernels, run before the passes by a lock-step model and after them by the interpreter and the CPU.
//!
//! The model is the definition of the IR: a whole work-group goes through the structure together, and a collective
//! involves the items that are at it.

use rustc_hash::FxHashMap;

use crate::fault::{Outlet, RECORD_WORDS, Site};
use crate::interpreter::{Argument, Buffer, Launch, Program};
use crate::ir::*;
use crate::random::Random;
use crate::{Prepared, Processor, Settled, cpu};

const SEEDS: u64 = 400;
const SHAPE: GroupShape = GroupShape { local: [1, 1, 11], width: 4 };
const ITEMS: usize = 11;
const ARGUMENT: u64 = 5;

struct Generator<'k> {
    ir: Builder<'k>,
    random: Random,
    /// The addresses of some `u32`s. Few are ever given a value that differs between items.
    variables: Vec<Value>,
    labels: Vec<Label>,
}

impl<'k> Emit<'k> for Generator<'k> {
    fn ir(&mut self) -> &mut Builder<'k> {
        &mut self.ir
    }
}

impl Generator<'_> {
    fn number(&mut self) -> Value {
        use BinaryOp::*;
        let [x, y] = [(); 2].map(|()| match self.random.below(10) {
            0 => self.ir.id(Id::Local),
            1 => self.ir.id(Id::SubGroup),
            2 | 3 => self.ir.kernel.param(Source::Leaf(0), Scalar::U32),
            4 | 5 => (self.random.below(6) as u32).into(),
            _ => self.ir.load(Scalar::U32, self.random.pick(&self.variables)),
        });
        self.ir.binary(self.random.pick(&[Add, Sub, Xor, Mul, Min]), x, y)
    }

    fn condition(&mut self) -> Value {
        let x = self.number();
        let x = self.ir.binary(BinaryOp::And, x, self.random.pick(&[1, 3, 7, u32::MAX]));
        self.ir.compare(self.random.pick(&[CompareOp::Eq, CompareOp::Lt]), x, self.random.below(3) as u32)
    }

    /// Puts a value in a variable, and folds it into the item's element of the output.
    fn observe(&mut self, value: Value) {
        let value = self.ir.convert(value, Scalar::U32);
        self.ir.store(self.random.pick(&self.variables), value);
        let (out, id) = (self.ir.kernel.param(Source::WriteBuffer(0), Scalar::Ptr), self.ir.id(Id::Local));
        let index = self.ir.convert(id, Scalar::U64);
        let address = self.ir.value(Op::Offset(4), &[out, index]);
        let hash = self.ir.load(Scalar::U32, address);
        let hash = self.ir.binary(BinaryOp::Mul, hash, 31_u32);
        let hash = self.ir.binary(BinaryOp::Add, hash, value);
        let hash = self.ir.binary(BinaryOp::Add, hash, 1_u32);
        self.ir.store(address, hash);
    }

    /// Statements, and then mostly a jump to `usual`.
    fn body(&mut self, depth: u32, usual: Label) -> Exit {
        (0..self.random.below(4) + u64::from(depth)).for_each(|_| self.statement(depth));
        Exit::jump(if self.random.below(6) == 0 { self.random.pick(&self.labels) } else { usual })
    }

    fn labelled(&mut self, build: impl FnOnce(&mut Self, Label) -> Exit) {
        self.block(vec![], |this, label| {
            this.labels.push(label);
            let exit = build(this, label);
            this.labels.pop();
            exit
        });
    }

    fn statement(&mut self, depth: u32) {
        match self.random.below(if depth == 0 { 5 } else { 9 }) {
            0 | 1 => {
                let value = self.number();
                self.observe(value);
            }
            2 | 3 => {
                let op =
                    self.random.pick(&[Op::Ballot, Op::Ballot, Op::Any(Scope::SubGroup), Op::Any(Scope::WorkGroup)]);
                let vote = if self.random.below(2) == 0 { true.into() } else { self.condition() };
                let result = self.ir.value(op, &[vote]);
                self.observe(result);
            }
            4 => {
                let [a, b] = [(); 2].map(|()| self.condition());
                let fails = self.ir.binary(BinaryOp::And, a, b);
                let body = self.region(|this| {
                    this.ir.kernel.sites.push(Site {
                        stage: 0,
                        message: |_| String::new(),
                        operands: 0,
                        outlet: Outlet::Panic,
                        at: Location::default(),
                    });
                    this.ir.effect(Op::Fault(this.ir.kernel.sites.len() as u32 - 1), &[]);
                    Exit::Abort
                });
                self.ir.push(Stmt::If(fails, body));
            }
            5 => {
                let (condition, target) = (self.condition(), self.random.pick(&self.labels));
                let body = self.region(|this| this.body(depth - 1, target));
                self.ir.push(Stmt::If(condition, body));
            }
            6 | 7 => self.labelled(|this, end| this.body(depth - 1, end)),
            _ => self.labelled(|this, end| this.repetition(depth - 1, end)),
        }
    }

    /// A loop of at most three rounds.
    fn repetition(&mut self, depth: u32, end: Label) -> Exit {
        let (label, counter, bound) =
            (self.ir.kernel.label(), self.ir.kernel.allocate(4, 4, Storage::Private), self.number());
        let bound = self.ir.binary(BinaryOp::And, bound, 3_u32);
        self.ir.store(counter, 0_u32);
        self.labels.push(label);
        let body = self.region(|this| {
            let round = this.ir.load(Scalar::U32, counter);
            let (done, next) =
                (this.ir.compare(CompareOp::Le, bound, round), this.ir.binary(BinaryOp::Add, round, 1_u32));
            this.ir.exit_if(done, Exit::jump(end));
            this.ir.store(counter, next);
            this.body(depth, label)
        });
        self.labels.pop();
        Exit::Loop(Box::new(Labelled { label, params: vec![], body }), vec![])
    }
}

fn generate(seed: u64) -> Kernel {
    let mut kernel = Kernel::new(format!("seed {seed}"), SHAPE);
    let variables: Vec<_> = (0..6).map(|_| kernel.allocate(4, 4, Storage::Private)).collect();
    let mut generator = Generator { ir: Builder::new(&mut kernel), random: Random(seed), variables, labels: vec![] };
    kernel.body = generator.region(|this| {
        this.variables.iter().for_each(|&variable| this.ir.store(variable, 2_u32));
        this.labelled(|this, end| this.body(4, end));
        Exit::Return
    });
    kernel
}

#[derive(Default)]
struct Model {
    /// By item. An address stands for its contents.
    values: [FxHashMap<Value, u64>; ITEMS],
    output: [u32; ITEMS],
    waiting: FxHashMap<Label, Vec<usize>>,
    has_faulted: bool,
}

impl Model {
    fn get(&self, item: usize, value: Value) -> u64 {
        value.bits().or_else(|| self.values[item].get(&value).copied()).unwrap_or(ARGUMENT)
    }

    fn inst(&mut self, inst: &Inst, items: &[usize]) {
        let width = SHAPE.width as usize;
        for &item in items {
            let args = std::array::from_fn(|index| inst.args.get(index).map_or(0, |&arg| self.get(item, arg)));
            let votes = |scope| {
                let is_near = move |other: &&usize| scope == Scope::WorkGroup || **other / width == item / width;
                items.iter().filter(is_near).filter(|&&other| self.get(other, inst.args[0]) != 0)
            };
            let is_private = matches!(inst.args.first(), Some(Value::Address(..)));
            let result = match inst.op {
                Op::Id(Id::Local) => item as u64,
                Op::Id(_) => (item / width) as u64,
                Op::Ballot => votes(Scope::SubGroup).map(|other| 1 << (other % width)).sum(),
                Op::Any(scope) => votes(scope).next().is_some().into(),
                Op::Load(_) if is_private => args[0],
                Op::Load(_) => self.output[item].into(),
                Op::Store if is_private => self.values[item].insert(inst.args[0], args[1]).unwrap_or(0),
                Op::Store => std::mem::replace(&mut self.output[item], args[1] as u32).into(),
                Op::Fault(_) => std::mem::replace(&mut self.has_faulted, true).into(),
                Op::Offset(_) => 0,
                op => evaluate(op, inst.args[0].ty(), args).unwrap(),
            };
            self.values[item].extend(inst.result.map(|var| (var.into(), result)));
        }
    }

    fn region(&mut self, region: &Region, mut items: Vec<usize>) {
        for stmt in &region.stmts {
            match stmt {
                Stmt::Inst(inst) => self.inst(inst, &items),
                Stmt::If(condition, body) => {
                    let taken = items.extract_if(.., |item| self.get(*item, *condition) != 0).collect();
                    self.region(body, taken);
                }
                Stmt::Block(block) => {
                    self.region(&block.body, items);
                    items = self.waiting.remove(&block.label).unwrap_or_default();
                }
            }
        }
        match &region.exit {
            Exit::Jump(label, _) => self.waiting.entry(*label).or_default().extend(items),
            Exit::Loop(node, _) => {
                while !items.is_empty() {
                    self.region(&node.body, items);
                    items = self.waiting.remove(&node.label).unwrap_or_default();
                }
            }
            Exit::Return | Exit::Abort => {}
        }
    }
}

/// The output, and whether an item panicked.
fn interpret(kernel: &Kernel) -> Result<([u32; ITEMS], bool), crate::Error> {
    let (mut output, mut flag, mut record) = ([[0; 4]; ITEMS], [0; 4], [0; 8 * RECORD_WORDS]);
    let arguments = kernel.params.iter().map(|param| match param.source {
        Source::WriteBuffer(_) => Argument::Buffer(0),
        Source::FaultFlag => Argument::Buffer(1),
        Source::FaultRecord => Argument::Buffer(2),
        _ => Argument::Bits(ARGUMENT),
    });
    let buffers = &mut [output.as_flattened_mut(), &mut flag, &mut record].map(Buffer::Write);
    Program::new(kernel).run(Launch {
        groups: [1; 3],
        local_memory: 0,
        arguments: &Vec::from_iter(arguments),
        buffers,
    })?;
    Ok((output.map(u32::from_le_bytes), flag != [0; 4]))
}

/// The same in machine code.
fn execute(kernel: &Kernel) -> Result<([u32; ITEMS], bool), crate::Error> {
    #[derive(Clone)]
    #[repr(align(64))]
    struct Line(#[expect(dead_code, reason = "the kernel uses it")] [u8; cpu::ALIGN]);

    let image = cpu::compile(kernel, &cpu::Host::detect()?, None)?;
    // SAFETY: the image is this kernel's, for this processor.
    let program = unsafe { cpu::Program::link(kernel, &image) }?;
    let (mut output, mut flag, mut record) = ([0; ITEMS], 0_u32, [0_u64; RECORD_WORDS]);
    let params = Vec::from_iter(kernel.params.iter().map(|param| match param.source {
        Source::WriteBuffer(_) => (&raw mut output) as u64,
        Source::FaultFlag => (&raw mut flag) as u64,
        Source::FaultRecord => (&raw mut record) as u64,
        _ => ARGUMENT,
    }));
    let mut scratch = vec![Line([0; cpu::ALIGN]); program.scratch(0).div_ceil(cpu::ALIGN)];
    // SAFETY: the one group has an element of the output for each item.
    unsafe { program.run(&params, scratch.as_mut_ptr().cast(), [0; 2], 0..1) };
    Ok((output, flag != 0))
}

#[test]
fn passes_keep_the_meaning_of_random_kernels() {
    let (mut faults, mut settled_checks) = (0, 0);
    for seed in 0..SEEDS {
        let kernel = generate(seed);
        let mut model = Model::default();
        model.region(&kernel.body, (0..ITEMS).collect());

        let prepared = Prepared::of(kernel).unwrap();
        let settled = if seed % 2 == 0 { prepared.settle([1; 3], |_| ARGUMENT) } else { Settled::default() };
        (faults, settled_checks) =
            (faults + u64::from(model.has_faulted), settled_checks + settled.checks.len() as u64);
        let finished = prepared.finish(&settled, if seed % 4 < 2 { Processor::Gpu } else { Processor::Host });
        for run in [interpret, execute] {
            let found = finished.clone().and_then(|kernel| run(&kernel)).map_err(|why| why.to_string());
            assert_eq!(found, Ok((model.output, model.has_faulted)), "{}", prepared.kernel);
        }
    }
    let is_varied = (SEEDS / 10..SEEDS * 9 / 10).contains(&faults) && settled_checks > SEEDS / 10;
    assert!(is_varied, "too tame: {faults} faults, {settled_checks} settled");
}

#[test]
fn items_that_take_turns_meet_at_the_same_collectives() {
    for seed in 0..SEEDS / 2 {
        let (mut kernel, mut model) = (generate(seed), Model::default());
        model.region(&kernel.body, (0..ITEMS).collect());

        super::optimise(&mut kernel, super::Converged::NotYet);
        super::schedule::schedule_all(&mut kernel);
        let finished = Prepared::of(kernel).and_then(|it| it.finish(&Settled::default(), Processor::Gpu)).unwrap();
        let (output, has_faulted) = interpret(&finished).unwrap();
        // After a panic, the scheduler may give up.
        assert!(has_faulted == model.has_faulted && (has_faulted || output == model.output), "seed {seed}");
    }
}
