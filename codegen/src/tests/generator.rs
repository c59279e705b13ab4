//! Makes a kernel from a seed, in the form that lowering leaves: every variable is in private memory.

use fastrand::Rng;

use crate::ir::*;

/// The slice that has one `u32` for each item, into which the item hashes all that it computes. From [`RECORDS`] on, each
/// item also has a record of up to eight.
pub(super) const OUTPUT: usize = 0;
/// The slice of `u32`s that nothing writes.
pub(super) const INPUT: usize = 1;
/// The slice of one `u32` that the items add to.
pub(super) const COUNTER: usize = 2;
/// Interchange pays only with a buffer of this many elements.
pub(super) const INPUT_LEN: u64 = 1 << 18;
pub(super) const GROUPS: u32 = 3;
const RECORDS: u64 = 48;
pub(super) const OUTPUT_LEN: u64 = 9 * RECORDS;

/// The number of items in a kernel's range. A plain one does not fill its last work-group.
pub(super) fn range(kernel: &Kernel) -> u32 {
    GROUPS * kernel.shape.items() - if kernel.is_plain { 3 } else { 0 }
}

/// The value of a parameter that is a number, in a launch over `range` items.
pub(super) fn number(source: Source, range: u32) -> u64 {
    match source {
        Source::Leaf(leaf) => [5, 70_000][leaf],
        Source::Length(slice) | Source::OpaqueLength(slice) => [OUTPUT_LEN, INPUT_LEN, 1][slice],
        Source::Range(axis) => [1, 1, range.into()][axis],
        Source::Reversed => 1,
        _ => 0,
    }
}

pub(super) fn generate(seed: u64) -> Kernel {
    let mut random = Rng::with_seed(seed);
    let shape = GroupShape { local: [1, 1, if random.bool() { 11 } else { 16 }], width: 4 };
    let mut kernel = Kernel { is_plain: random.u8(..3) == 0, ..Kernel::new(format!("seed_{seed}"), shape) };
    kernel.sanitizer_info = (random.u8(..16) == 0).then(SanitizerInfo::default);
    let variables = Vec::from_iter((0..6).map(|_| kernel.allocate(4, 4, Storage::Private)));
    // Each kernel has only some kinds of statement, since one kind often keeps a pass away from another.
    let kinds = Vec::from_iter(KINDS.into_iter().filter(|&(_, percent)| random.u8(..100) < percent).map(|it| it.0));
    let (ir, id, record) = (Builder::new(&mut kernel), false.into(), random.u64(2..=8));
    let mut generator = Generator { ir, random, id, record, kinds, variables, labels: Vec::new() };
    kernel.body = generator.region(|this| {
        this.variables.iter().for_each(|&variable| this.ir.store(variable, 2_u32));
        this.labelled(|this, end| {
            let group = [0_u64.into(), 0_u64.into(), this.ir.group_id(2)];
            this.ir.exit_if_surplus(2..3, group, Exit::jump(end));
            this.id = this.ir.global_id(group, 2);
            let depth = this.random.u32(1..=4);
            this.body(depth, end)
        });
        Exit::Return
    });
    kernel
}

#[derive(Clone, Copy)]
enum Kind {
    Collective,
    Check,
    Load,
    IndirectLoad,
    Neighbours,
    ReadingLoop,
    Record,
    Floats,
    RareCases,
    Narrow,
    PrivateArray,
    PrivateAtomic,
    Count,
    Print,
    Spin,
}

/// Each kind of statement, with the percentage of the kernels that have it.
const KINDS: [(Kind, u8); 15] = [
    (Kind::Collective, 70),
    (Kind::Check, 50),
    (Kind::Load, 40),
    (Kind::IndirectLoad, 25),
    (Kind::Neighbours, 20),
    (Kind::ReadingLoop, 40),
    (Kind::Record, 50),
    (Kind::Floats, 10),
    (Kind::RareCases, 30),
    (Kind::Narrow, 25),
    (Kind::PrivateArray, 30),
    (Kind::PrivateAtomic, 10),
    (Kind::Count, 25),
    (Kind::Print, 5),
    (Kind::Spin, 5),
];

struct Generator<'k> {
    ir: Builder<'k>,
    random: Rng,
    /// The item's global id.
    id: Value,
    /// The number of elements in a record.
    record: u64,
    kinds: Vec<Kind>,
    /// The addresses of some `u32`s. Few are ever given a value that differs between items.
    variables: Vec<Value>,
    labels: Vec<Label>,
}

impl<'k> Emit<'k> for Generator<'k> {
    fn ir(&mut self) -> &mut Builder<'k> {
        &mut self.ir
    }
}

fn pick<T: Copy>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())]
}

impl Generator<'_> {
    /// Emits a `u32`.
    fn number(&mut self) -> Value {
        use BinaryOp::*;
        let [x, y] = [(); 2].map(|()| match self.random.u8(..10) {
            0 => self.ir.convert(self.id, Scalar::U32),
            1 => self.ir.id(if self.ir.kernel.is_plain { Id::Local } else { Id::SubGroup }),
            2 | 3 => self.ir.kernel.param(Source::Leaf(0), Scalar::U32),
            4 | 5 => self.random.u32(..6).into(),
            _ => self.ir.load(Scalar::U32, pick(&mut self.random, &self.variables)),
        });
        self.ir.binary(pick(&mut self.random, &[Add, Sub, Xor, Mul, Min]), x, y)
    }

    /// Emits a `u64` that is mostly inside the input.
    fn index(&mut self) -> Value {
        use BinaryOp::*;
        if self.random.u8(..8) == 0 {
            return self.coordinate();
        }
        let (number, argument) = (self.number(), self.ir.kernel.param(Source::Leaf(0), Scalar::U32));
        let number = self.ir.binary(And, number, pick(&mut self.random, &[15, 255, 255, 255, u32::MAX]));
        let [number, argument] = [number, argument].map(|narrow| self.ir.convert(narrow, Scalar::U64));
        let y = pick(&mut self.random, &[argument, 3_u64.into(), 4_u64.into()]);
        let row = self.ir.binary(pick(&mut self.random, &[Mul, Mul, Div, Rem]), self.id, y);
        self.ir.binary(Add, row, pick(&mut self.random, &[number, 1_u64.into()]))
    }

    /// Emits a `u64` from a float that has been limited to about the input's length, or by mistake has not.
    fn coordinate(&mut self) -> Value {
        let number = self.number();
        let x = self.ir.convert(number, Scalar::F32);
        let limit = self.ir.convert((INPUT_LEN + self.random.u64(..3) - 1).into(), Scalar::F32);
        let is_inside = self.ir.compare(pick(&mut self.random, &[CompareOp::Lt, CompareOp::Le]), x, limit);
        let limited = match self.random.u8(..8) {
            0 => self.ir.value(Op::Select, &[is_inside, limit, x]),
            1..4 => self.ir.value(Op::Select, &[is_inside, x, Value::zero(Scalar::F32)]),
            _ => self.ir.binary(BinaryOp::Min, x, limit),
        };
        self.ir.convert(limited, Scalar::U64)
    }

    fn condition(&mut self) -> Value {
        let x = self.number();
        let x = self.ir.binary(BinaryOp::And, x, pick(&mut self.random, &[1, 3, 7, u32::MAX]));
        self.ir.compare(pick(&mut self.random, &[CompareOp::Eq, CompareOp::Lt]), x, self.random.u32(..3))
    }

    fn site(&mut self) -> u32 {
        self.ir.kernel.sites.push(Site::BLANK);
        self.ir.kernel.sites.len() as u32 - 1
    }

    fn check(&mut self, fails: Value) {
        let body = self.region(|this| {
            let (site, group) = (this.site(), this.ir.group_id(2));
            this.ir.effect(Op::Fault(site), &[0_u64.into(), 0_u64.into(), group]);
            Exit::Abort
        });
        self.ir.push(Stmt::If(fails, body));
    }

    fn element(&mut self, source: Source, index: Value) -> Value {
        let start = self.ir.kernel.slice_param(source, Scalar::Ptr, 4, 4);
        self.ir.value(Op::Offset(4), &[start, index])
    }

    /// Emits `input[index]`, with its check.
    fn input(&mut self, index: Value) -> Value {
        let len = self.ir.kernel.param(Source::Length(INPUT), Scalar::U64);
        let is_outside = self.ir.compare(CompareOp::Le, len, index);
        self.check(is_outside);
        let address = self.element(Source::ReadBuffer(INPUT), index);
        self.ir.load(Scalar::U32, address)
    }

    /// Emits `input[input[index]] + input[index]`, whose last load need not wait for the second check.
    fn indirect_input(&mut self, index: Value) -> Value {
        let (key, next) = (self.input(index), self.ir.binary(BinaryOp::Xor, index, 1_u64));
        let key = self.ir.convert(key, Scalar::U64);
        let [found, neighbour] = [key, next].map(|index| self.input(index));
        self.ir.binary(BinaryOp::Add, found, neighbour)
    }

    /// Emits loads of a few elements around one whose index is loaded, and may be near either end of the input.
    fn neighbours(&mut self) -> Value {
        let index = self.index();
        let key = self.input(index);
        let middle = self.ir.convert(key, Scalar::U64);
        (0..3).fold(key, |sum, _| {
            let index = self.ir.binary(BinaryOp::Add, middle, self.random.i64(-2000..2000).cast_unsigned());
            let neighbour = self.input(index);
            self.ir.binary(BinaryOp::Add, sum, neighbour)
        })
    }

    /// Emits an array of four numbers, and a store and a load at indices that are computed.
    fn private_array(&mut self) -> Value {
        let array = self.ir.kernel.allocate(16, 4, Storage::Private);
        for element in 0..4 {
            let address = self.ir.advance(array, 4 * element);
            self.ir.store(address, element as u32);
        }
        let [written, read] = [(); 2].map(|()| {
            let number = self.number();
            let index = self.ir.binary(BinaryOp::And, number, 3_u32);
            let index = self.ir.convert(index, Scalar::U64);
            self.ir.value(Op::Offset(4), &[array, index])
        });
        let value = self.number();
        self.ir.store(written, value);
        self.ir.load(Scalar::U32, read)
    }

    /// Emits `*address = 31 * *address + value + 1`.
    fn hash(&mut self, address: Value, value: Value) {
        let hash = self.ir.load(Scalar::U32, address);
        let hash = self.ir.binary(BinaryOp::Mul, hash, 31_u32);
        let hash = self.ir.binary(BinaryOp::Add, hash, value);
        let hash = self.ir.binary(BinaryOp::Add, hash, 1_u32);
        self.ir.store(address, hash);
    }

    /// Puts a value in a variable, and hashes it into the item's element of the output.
    fn observe(&mut self, value: Value) {
        let value = self.ir.convert(value, Scalar::U32);
        self.ir.store(pick(&mut self.random, &self.variables), value);
        let own = self.element(Source::WriteBuffer(OUTPUT), self.id);
        self.hash(own, value);
    }

    /// Emits some statements, and then mostly a jump to `usual`.
    fn body(&mut self, depth: u32, usual: Label) -> Exit {
        (0..self.random.u32(..4) + depth).for_each(|_| self.statement(depth));
        Exit::jump(if self.random.u8(..6) == 0 { pick(&mut self.random, &self.labels) } else { usual })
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
        match self.random.u8(..if depth == 0 { 5 } else { 9 }) {
            0..5 => {
                let kind = self.kinds.get(self.random.usize(..=self.kinds.len())).copied();
                let value = kind.and_then(|kind| self.special(kind)).unwrap_or_else(|| self.number());
                self.observe(value);
            }
            5 => {
                let (condition, target) = (self.condition(), pick(&mut self.random, &self.labels));
                let body = self.region(|this| this.body(depth - 1, target));
                self.ir.push(Stmt::If(condition, body));
            }
            6 | 7 => self.labelled(|this, end| this.body(depth - 1, end)),
            _ => self.labelled(|this, end| {
                let bound = this.number();
                let [short, long] = [3_u32, 31].map(|most| this.ir.binary(BinaryOp::And, bound, most));
                let bound =
                    if depth == 1 { pick(&mut this.random, &[short, short, long, 19_u32.into()]) } else { short };
                this.counted([0_u32.into(), bound, 1_u32.into()], end, |this, again, _| {
                    this.labels.push(again);
                    let exit = this.body(depth - 1, again);
                    this.labels.pop();
                    exit
                })
            }),
        }
    }

    /// Emits a statement of some kind, and returns its value if it has one.
    fn special(&mut self, kind: Kind) -> Option<Value> {
        match kind {
            Kind::Collective if self.ir.kernel.is_plain => {}
            Kind::Collective => {
                let ops = [Op::Ballot, Op::Ballot, Op::Any(Scope::SubGroup), Op::Any(Scope::WorkGroup)];
                let vote = if self.random.bool() { true.into() } else { self.condition() };
                if self.ir.kernel.sanitizer_info.is_some() {
                    self.ir.effect(Op::Note(Note::Live), &[]);
                }
                return Some(self.ir.value(pick(&mut self.random, &ops), &[vote]));
            }
            Kind::Check => {
                let [a, b] = [(); 2].map(|()| self.condition());
                let fails = self.ir.binary(BinaryOp::And, a, b);
                self.check(fails);
            }
            Kind::Load | Kind::IndirectLoad => {
                let index = self.index();
                return Some(if matches!(kind, Kind::Load) { self.input(index) } else { self.indirect_input(index) });
            }
            Kind::ReadingLoop => return Some(self.reading_loop()),
            Kind::Record => return Some(self.use_records()),
            Kind::Floats => return Some(self.multiply_and_add()),
            Kind::RareCases => return Some(self.rare_cases()),
            Kind::Narrow => return Some(self.narrow_arithmetic()),
            Kind::Neighbours => return Some(self.neighbours()),
            Kind::PrivateArray => return Some(self.private_array()),
            Kind::PrivateAtomic => {
                let (variable, x) = (pick(&mut self.random, &self.variables), self.number());
                return Some(self.ir.value(Op::Atomic(AtomicOp::Fetch(BinaryOp::Add)), &[variable, x]));
            }
            Kind::Count => {
                let (counter, x) = (self.element(Source::WriteBuffer(COUNTER), 0_u64.into()), self.number());
                let byte = self.ir.binary(BinaryOp::And, x, 255_u32);
                self.ir.value(Op::Atomic(AtomicOp::Fetch(BinaryOp::Add)), &[counter, byte]);
            }
            Kind::Print => {
                let site = self.site();
                self.ir.effect(Op::Print(site), &[]);
            }
            Kind::Spin => self.spin(),
        }
        None
    }

    /// Emits `for i in (first..bound).step_by(step)`, which ends at `end`.
    fn counted(
        &mut self,
        [first, bound, step]: [Value; 3],
        end: Label,
        round: impl FnOnce(&mut Self, Label, Value) -> Exit,
    ) -> Exit {
        let counter = self.ir.kernel.allocate(8, 8, Storage::Private);
        self.ir.store(counter, first);
        self.looped(vec![], |this, again, _| {
            let i = this.ir.load(first.ty(), counter);
            let done = this.ir.compare(CompareOp::Le, bound, i);
            this.ir.exit_if(done, Exit::jump(end));
            let next = this.ir.binary(BinaryOp::Add, i, step);
            this.ir.store(counter, next);
            round(this, again, i)
        })
    }

    /// Emits a loop that hashes a short run of the input, or a few elements that are far apart.
    fn reading_loop(&mut self) -> Value {
        let (hash, first) = (self.ir.kernel.allocate(4, 4, Storage::Private), self.index());
        self.ir.store(hash, 0_u32);
        let [bound, step] = if self.random.u8(..3) == 0 {
            [Source::Length(INPUT), Source::Leaf(1)].map(|source| self.ir.kernel.param(source, Scalar::U64))
        } else {
            [self.ir.binary(BinaryOp::Add, first, self.random.u64(..100)), self.random.u64(1..3).into()]
        };
        self.block(vec![], |this, end| {
            this.counted([first, bound, step], end, |this, again, i| {
                let value = if this.random.u8(..3) == 0 { this.indirect_input(i) } else { this.input(i) };
                this.hash(hash, value);
                if this.random.u8(..3) == 0 {
                    let is_found = this.ir.compare(CompareOp::Lt, value, 10_000_u32);
                    this.ir.exit_if(is_found, Exit::jump(end));
                }
                Exit::jump(again)
            })
        });
        self.ir.load(Scalar::U32, hash)
    }

    /// Emits loads of most fields of the item's records in the input and the output, and stores to the second, shuffled.
    fn use_records(&mut self) -> Value {
        let first = self.ir.binary(BinaryOp::Mul, self.id, self.record);
        let first = self.ir.binary(BinaryOp::Add, first, RECORDS);
        let [input, output] =
            [Source::ReadBuffer(INPUT), Source::WriteBuffer(OUTPUT)].map(|it| self.element(it, first));
        let kinds = [(input, false), (output, false), (output, true)];
        let mut accesses =
            Vec::from_iter(kinds.into_iter().flat_map(|kind| (0..self.record).map(move |field| (kind, field))));
        accesses.retain(|_| self.random.u8(..6) > 0);
        for _ in 0..self.random.u8(..4).min(accesses.len() as u8) {
            let [one, other] = [(); 2].map(|()| self.random.usize(..accesses.len()));
            accesses.swap(one, other);
        }
        accesses.into_iter().fold(self.number(), |value, ((record, is_store), field)| {
            let address = self.ir.advance(record, 4 * field);
            let tripled = self.ir.binary(BinaryOp::Mul, value, 3_u32);
            if is_store {
                self.ir.store(address, value);
                return tripled;
            }
            let loaded = self.ir.load(Scalar::U32, address);
            self.ir.binary(BinaryOp::Add, tripled, loaded)
        })
    }

    /// Emits float arithmetic that may be contracted, on numbers so small that it is exact either way.
    fn multiply_and_add(&mut self) -> Value {
        let [x, y, z] = [(); 3].map(|()| {
            let number = self.number();
            let byte = self.ir.convert(number, Scalar::U8);
            self.ir.convert(byte, Scalar::F32)
        });
        self.ir.math = Math::Contract;
        let product = self.ir.binary(BinaryOp::Mul, x, y);
        let sum = self.ir.binary(BinaryOp::Add, product, z);
        self.ir.math = Math::Exact;
        sum
    }

    /// Emits arithmetic of 8 or 16 bits that often wraps.
    fn narrow_arithmetic(&mut self) -> Value {
        use BinaryOp::*;
        let ty = pick(&mut self.random, &[Scalar::U8, Scalar::I8, Scalar::U16, Scalar::I16]);
        let [x, y, z] = [(); 3].map(|()| {
            let number = self.number();
            let scattered = self.ir.binary(BinaryOp::Mul, number, 0x9e37_79b9_u32);
            self.ir.convert(scattered, ty)
        });
        let first = self.ir.binary(pick(&mut self.random, &[Add, Sub, Mul, Xor, Shr]), x, y);
        let (extreme, is_less) =
            (self.ir.binary(pick(&mut self.random, &[Min, Max]), first, z), self.ir.compare(CompareOp::Lt, first, x));
        let chosen = self.ir.value(Op::Select, &[is_less, extreme, y]);
        self.ir.convert(chosen, Scalar::U32)
    }

    /// Emits a root and a quotient, whose operands are often zero, and a branch with a hint that is often wrong.
    fn rare_cases(&mut self) -> Value {
        let ty = pick(&mut self.random, &[Scalar::F32, Scalar::F64]);
        let [x, y] = [0_u32, 1].map(|least| {
            let number = self.number();
            let number = self.ir.binary(BinaryOp::Max, number, least);
            self.ir.convert(number, ty)
        });
        let (root, result) =
            (self.ir.value(Op::Unary(UnaryOp::Sqrt), &[x]), self.ir.kernel.allocate(8, 8, Storage::Private));
        self.ir.store(result, x);
        let is_less = self.ir.compare(CompareOp::Lt, root, y);
        let is_less = self.ir.value(Op::Expect(self.random.bool()), &[is_less]);
        self.ir.when(is_less, |ir| {
            let quotient = ir.binary(BinaryOp::Div, root, y);
            ir.store(result, quotient);
        });
        let result = self.ir.load(ty, result);
        self.ir.bits(result)
    }

    /// Emits a loop that seems to wait for the counter, but ends at once, and then adds to the counter.
    fn spin(&mut self) {
        let counter = self.element(Source::WriteBuffer(COUNTER), 0_u64.into());
        self.block(vec![], |this, end| {
            this.looped(vec![], |this, again, _| {
                let seen = this.ir.value(Op::AtomicLoad(Scalar::U32), &[counter]);
                let is_free = this.ir.compare(CompareOp::Ne, seen, u32::MAX);
                this.ir.exit_if(is_free, Exit::jump(end));
                Exit::jump(again)
            })
        });
        self.ir.value(Op::Atomic(AtomicOp::Fetch(BinaryOp::Add)), &[counter, 1_u32.into()]);
    }
}
