//! Reads the text that `print` writes, which lets tests be written in IR.
//!
//! The text has all that a kernel's code depends on. It lacks the messages of the sites, and a `;` starts a comment, so
//! source positions are dropped too. Names may be any words, and a number may leave its type to the operand beside it.

use std::fmt::Debug;
use std::str::FromStr;

use rustc_hash::FxHashMap;
use strum::IntoEnumIterator;

use super::print::snake_case;
use super::*;

type Parsed<T> = Result<T, String>;

impl FromStr for Kernel {
    type Err = String;

    fn from_str(text: &str) -> Parsed<Self> {
        let kernel = Self::new(String::new(), GroupShape { local: [1; 3], width: 1 });
        let lines = text.lines().enumerate();
        let mut parser = Parser { lines, number: 0, words: Vec::new(), kernel, names: Names::default() };
        parser.kernel().map_err(|why| format!("line {}: {why}", parser.number))?;
        Ok(parser.kernel)
    }
}

#[derive(Default)]
struct Names<'t> {
    vars: FxHashMap<&'t str, Var>,
    labels: FxHashMap<&'t str, Label>,
    allocations: FxHashMap<&'t str, AllocationId>,
}

struct Parser<'t> {
    lines: std::iter::Enumerate<std::str::Lines<'t>>,
    /// The number of the current line, from 1.
    number: usize,
    /// What is left of the current line, last word first.
    words: Vec<&'t str>,
    kernel: Kernel,
    names: Names<'t>,
}

/// The one among some choices that prints as `word`.
fn named<T: Debug>(word: &str, choices: impl IntoIterator<Item = T>) -> Parsed<T> {
    choices.into_iter().find(|choice| snake_case(choice) == word).ok_or_else(|| format!("`{word}` is unknown"))
}

fn types() -> impl Iterator<Item = Scalar> {
    Scalar::iter().chain(TileElement::iter().map(Scalar::Tile))
}

/// The number in a word such as `offset(4)`, or else zero.
fn payload(word: &str) -> u64 {
    word.rsplit_once('(').and_then(|(_, rest)| rest.trim_end_matches(')').parse().ok()).unwrap_or(0)
}

fn sources(number: usize) -> impl Iterator<Item = Source> {
    use Source::*;
    let of_slices = [Leaf, ReadBuffer, WriteBuffer, Local, Partials, Length, OpaqueLength];
    let numbered = of_slices.into_iter().chain([Range, Groups, GroupsEach, Launched, FirstGroup]);
    numbered.map(move |source| source(number)).chain([Reversed, FaultFlag, FaultRecord, Log])
}

/// Every operation, with this number and this result type where it has one of its own.
fn operations(number: u64, ty: Scalar) -> Vec<Op> {
    use Op::*;
    let mut ops = vec![MulAdd, Select, Store, AtomicStore, CompareExchange, Ballot, PresenceBarrier];
    ops.extend([FromHalf, ToHalf, FromBfloat, ToBfloat]);
    ops.extend([Convert, Bitcast, Load, AtomicLoad].map(|op| op(ty)));
    ops.extend([Ptx, Fault, Print].map(|op| op(number as u32)));
    ops.extend([AnyAbsent, Offset(number), Visit(number as usize), Atomic(AtomicOp::Swap)]);
    ops.extend([op::Id::Group(number as usize), op::Id::Local, op::Id::SubGroup, op::Id::Lane].map(Id));
    ops.extend(BinaryOp::iter().flat_map(|op| [Binary(op), Overflows(op), Atomic(AtomicOp::Fetch(op))]));
    ops.extend(UnaryOp::iter().map(Unary).chain(CompareOp::iter().map(Compare)));
    ops.extend(Approximation::iter().map(Approximate).chain(op::Shuffle::iter().map(Shuffle)));
    ops.extend(op::Estimate::iter().map(Estimate).chain([false, true].map(Expect)));
    ops.extend(MatrixOp::all().map(Matrix).chain(AsyncOp::iter().map(Async)));
    ops.extend(Scope::iter().flat_map(|scope| [Barrier(scope), Any(scope)]).chain(op::Note::iter().map(Note)));
    ops.extend((0..4).map(|bits| Fence(op::Fence { is_sequential: bits & 1 != 0, is_device_wide: bits & 2 != 0 })));
    ops
}

fn constant(digits: &str, ty: Scalar) -> Option<Value> {
    let bits = match (digits.strip_prefix("0x"), ty) {
        (Some(hex), _) => u64::from_str_radix(hex, 16).ok()?,
        (_, Scalar::F32) => digits.parse::<f32>().ok()?.to_bits().into(),
        (_, Scalar::F64) => digits.parse::<f64>().ok()?.to_bits(),
        _ => digits.parse::<i128>().ok()? as u64,
    };
    Some(Value::constant(ty, bits))
}

impl<'t> Parser<'t> {
    /// Goes on to the next line that is not blank.
    fn line(&mut self) -> Parsed<()> {
        if let Some(word) = self.words.last() {
            return Err(format!("`{word}` is unexpected"));
        }
        while self.words.is_empty() {
            let (index, line) = self.lines.next().ok_or("the text ends too early")?;
            // The PTX between quotes is one word, and may have a `;`.
            let (code, quoted) = line.split_once('"').filter(|(code, _)| !code.contains(';')).unzip();
            let code = code.unwrap_or_else(|| line.split(';').next().unwrap_or_default());
            let words = code.split([' ', ',', ':', '[', ']']).filter(|word| !word.is_empty());
            (self.number, self.words) = (index + 1, words.chain(quoted).rev().collect());
        }
        Ok(())
    }

    fn word(&mut self) -> Parsed<&'t str> {
        self.words.pop().ok_or_else(|| "the line ends too early".into())
    }

    fn take_if(&mut self, test: impl Fn(&str) -> bool) -> Option<&'t str> {
        self.words.pop_if(|word| test(word))
    }

    fn eat(&mut self, expected: &str) -> bool {
        self.take_if(|word| word == expected).is_some()
    }

    fn expect(&mut self, expected: &str) -> Parsed<()> {
        if self.eat(expected) { Ok(()) } else { Err(format!("`{expected}` is missing")) }
    }

    fn number<T: FromStr>(&mut self) -> Parsed<T> {
        let word = self.word()?;
        word.parse().map_err(|_| format!("`{word}` is no number"))
    }

    /// The number after a keyword, if that comes next.
    fn attribute<T: FromStr>(&mut self, keyword: &str) -> Parsed<Option<T>> {
        self.eat(keyword).then(|| self.number()).transpose()
    }

    fn kernel(&mut self) -> Parsed<()> {
        self.line()?;
        self.expect("kernel")?;
        self.kernel.name = self.word()?.into();
        self.kernel.shape.local = [self.number()?, self.number()?, self.number()?];
        self.kernel.shape.width = self.attribute("width")?.ok_or("`width` is missing")?;
        self.kernel.lanes = self.attribute("lanes")?;
        self.kernel.is_plain = self.eat("plain");
        self.kernel.has_tiles = self.eat("tiled");
        self.kernel.spends_registers = self.eat("spends_registers");
        self.kernel.is_provisional = self.eat("provisional");
        self.kernel.split = self.eat("split");
        self.kernel.sanitizer_info = self.eat("sanitized").then(SanitizerInfo::default);
        self.kernel.has_coroutines = self.eat("coroutines");
        self.kernel.never_polls = self.eat("never_polls");
        loop {
            self.line()?;
            match self.words.last().and_then(|word| word.chars().next()) {
                Some('%') => self.param()?,
                Some('@') => self.allocation()?,
                Some('p') => self.assembly()?,
                _ => break,
            }
        }
        self.kernel.body = self.region()?;
        Ok(())
    }

    fn param(&mut self) -> Parsed<()> {
        let [var] = self.definitions()?[..] else { return Err("a parameter has one name".into()) };
        let word = self.word()?;
        let source = named(word, sources(payload(word) as usize))?;
        let (align, stride) = (self.attribute("align")?.unwrap_or(1), self.attribute("stride")?.unwrap_or(0));
        self.kernel.params.push(Param { var, source, align, stride });
        Ok(())
    }

    fn allocation(&mut self) -> Parsed<()> {
        let name = self.word()?;
        self.expect("=")?;
        let (storage, size) = match self.word()? {
            "constant" => {
                let words = std::iter::from_fn(|| self.take_if(|word| word.len() == 2));
                let bytes = words.map(|byte| u8::from_str_radix(byte, 16).map_err(|why| why.to_string()));
                let bytes = bytes.collect::<Parsed<Vec<_>>>()?;
                let size = bytes.len() as u64;
                (Storage::Constant(bytes), size)
            }
            word => (named(word, [Storage::Private, Storage::Local])?, self.number()?),
        };
        self.eat("bytes");
        let mut allocation = Allocation { size, align: self.attribute("align")?.unwrap_or(1), storage, arrays: vec![] };
        while let Some(start) = self.attribute("array")? {
            allocation.arrays.push(start..self.attribute("to")?.ok_or("`to` is missing")?);
        }
        self.names.allocations.insert(name, AllocationId(self.kernel.allocations.len() as u32));
        self.kernel.allocations.push(allocation);
        Ok(())
    }

    fn assembly(&mut self) -> Parsed<()> {
        self.word()?;
        let mut outputs = Vec::new();
        while !self.eat("=") {
            outputs.push((self.number()?, named(self.word()?, Scalar::iter())?));
        }
        let code = unescaper::unescape(self.word()?.strip_suffix('"').ok_or("a quote is missing")?);
        self.kernel.assembly.push(Assembly { code: code.map_err(|why| why.to_string())?, outputs });
        Ok(())
    }

    /// Reads `%a: u32, %b: f32 =`, if that comes next.
    fn definitions(&mut self) -> Parsed<Vec<Var>> {
        let mut vars = Vec::new();
        while let Some(name) = self.take_if(|word| word.starts_with('%')) {
            let ty = named(self.word()?, types())?;
            self.names.vars.insert(name, *vars.push_mut(self.kernel.var(ty)));
        }
        if vars.is_empty() { Ok(vars) } else { self.expect("=").map(|()| vars) }
    }

    fn label(&mut self) -> Parsed<Label> {
        let name = self.word()?;
        Ok(*self.names.labels.entry(name).or_insert_with(|| self.kernel.label()))
    }

    /// `implied` is the type of a number without a suffix.
    fn value(&self, word: &str, implied: Option<Scalar>) -> Option<Value> {
        match word {
            "true" | "false" => Some((word == "true").into()),
            "null" => Some(Value::zero(Scalar::Ptr)),
            _ if word.starts_with('%') => self.names.vars.get(word).map(|&var| var.into()),
            _ if word.starts_with('@') => {
                let (name, offset) = word.split_once('+').unwrap_or((word, "0"));
                Some(Value::Address(*self.names.allocations.get(name)?, offset.parse().ok()?))
            }
            _ => match word.split_once('_') {
                Some((digits, ty)) => constant(digits, named(ty, types()).ok()?),
                None => constant(word, implied?),
            },
        }
    }

    /// Reads operands up to the end of the line, a hint or a brace. `implied` is told what has been read by itself.
    fn values(&mut self, implied: impl Fn(&[Value]) -> Option<Scalar>) -> Parsed<Vec<Value>> {
        let words = Vec::from_iter(std::iter::from_fn(|| self.take_if(|word| !["{", "unroll"].contains(&word))));
        let implied = implied(&Vec::from_iter(words.iter().filter_map(|word| self.value(word, None))));
        words.iter().map(|word| self.value(word, implied).ok_or_else(|| format!("`{word}` is no value"))).collect()
    }

    fn inst(&mut self, result: Option<Var>) -> Parsed<Inst> {
        let word = self.word()?;
        let (name, math) = word.split_once('.').unwrap_or((word, "exact"));
        let ops = operations(payload(name), result.map_or(Scalar::Bool, |result| result.ty));
        let op = ops.into_iter().find(|op| op.to_string() == name).ok_or_else(|| format!("`{name}` is unknown"))?;
        if let Op::Fault(site) | Op::Print(site) = op {
            self.kernel.sites.resize(self.kernel.sites.len().max(site as usize + 1), Site::BLANK);
        }
        let args = self.values(|others| op.implied_type(others))?.into();
        Ok(Inst { result, op, args, math: named(math, Math::iter())?, at: Location::default() })
    }

    /// Reads from a `{` to its `}`.
    fn region(&mut self) -> Parsed<Region> {
        self.expect("{")?;
        let mut stmts = Vec::new();
        let exit = loop {
            self.line()?;
            let results = self.definitions()?;
            if self.eat("if") {
                let [condition] = self.values(|_| None)?[..] else { return Err("an `if` has one condition".into()) };
                stmts.push(Stmt::If(condition, self.region()?));
            } else if self.eat("block") {
                stmts.push(Stmt::Block(Labelled { label: self.label()?, params: results, body: self.region()? }));
            } else if let Some(exit) = self.exit()? {
                break exit;
            } else {
                stmts.push(Stmt::Inst(self.inst(results.first().copied())?));
            }
        };
        self.line()?;
        self.expect("}").map(|()| Region { stmts, exit })
    }

    fn exit(&mut self) -> Parsed<Option<Exit>> {
        Ok(Some(match self.take_if(|word| ["jump", "loop", "return", "abort"].contains(&word)) {
            None => return Ok(None),
            Some("return") => Exit::Return,
            Some("abort") => Exit::Abort,
            Some("jump") => Exit::Jump(self.label()?, self.values(|_| None)?),
            Some(_) => {
                let (label, params, first) = (self.label()?, self.definitions()?, self.values(|_| None)?);
                if self.eat("unroll") {
                    let word = self.word()?;
                    self.kernel.unroll.insert(label, named(word, [Unroll::Fully, Unroll::By(payload(word) as u32)])?);
                }
                Exit::Loop(Box::new(Labelled { label, params, body: self.region()? }), first)
            }
        }))
    }
}
