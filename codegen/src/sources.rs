//! Identifies a kernel without lowering it, so that a cache can keep the lowered IR from one run to the next.
//!
//! [`Sources`] writes out all that lowering could read: the tree and the facts of every function that the kernel can
//! reach. What differs between two runs of a program, which is its `TypeId`s and the addresses of its messages, is
//! replaced by a number in the order of first appearance.

use std::any::TypeId;
use std::collections::VecDeque;
use std::hash::{Hash, Hasher};
use std::mem::discriminant;

use nanoserde::{DeBin, SerBin};
use rustc_hash::FxHashMap;

use crate::analysis::Need;
use crate::fault::Message;
use crate::ir::{Kernel, Location};
use crate::lower::BUILT_IN_MESSAGES;
use crate::quote::{Callee, Constant, Entry, Fact, Intrinsic, Parameter, Quotation, Quoted, Reduction, Shape, Witness};
use crate::specialisation::Specialisation;
use crate::types::{Kind, Type};

/// All that a lowered kernel depends on. Two kernels whose sources hash alike are lowered to the same IR.
#[derive(Default)]
pub struct Sources {
    transcript: Transcript,
    types: Numbering<TypeId>,
    functions: Numbering<TypeId>,
    /// The functions that have a number, and have yet to be written out.
    pending: VecDeque<Quoted>,
    files: Numbering<&'static str>,
    messages: Numbering<Message>,
}

impl Hash for Sources {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.transcript.0.hash(state);
    }
}

/// The bytes that have been hashed.
#[derive(Default)]
struct Transcript(Vec<u8>);

impl Hasher for Transcript {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend(bytes);
    }

    fn finish(&self) -> u64 {
        unreachable!("only the bytes are read")
    }
}

/// Numbers values in the order of their first appearance.
struct Numbering<T> {
    values: Vec<T>,
    numbers: FxHashMap<T, u32>,
}

impl<T> Default for Numbering<T> {
    fn default() -> Self {
        Self { values: Vec::new(), numbers: FxHashMap::default() }
    }
}

impl<T: Copy + Eq + Hash> Numbering<T> {
    fn add(&mut self, value: T) -> u32 {
        *self.numbers.entry(value).or_insert_with(|| {
            self.values.push(value);
            self.values.len() as u32 - 1
        })
    }
}

/// A prepared kernel as a cache keeps it. The files and the messages are numbers into those of its [`Sources`].
#[derive(SerBin, DeBin)]
struct Image {
    kernel: Kernel,
    needs: Vec<(Need, Location)>,
    files: Vec<u32>,
    messages: Vec<u32>,
}

impl Sources {
    /// Reads all that a kernel can reach, which takes a small part of the time that lowering does.
    pub fn of(entry: &Entry, specialisation: &Specialisation) -> Self {
        let (Entry { function, indexing, params, math, backends, aspects, sanitize }, mut this) =
            (entry, Self::default());
        this.files.add(Location::default().file);
        BUILT_IN_MESSAGES.iter().for_each(|&&message| this.message(message));
        this.note((indexing, math, backends, aspects, sanitize, specialisation));
        this.function(*function);
        this.each(params, Self::parameter);
        while let Some(function) = this.pending.pop_front() {
            let Quotation { tree, files, facts } = (function.quote)();
            this.note((tree, files));
            files.iter().for_each(|file| _ = this.files.add(file));
            this.each(&facts, Self::fact);
        }
        this
    }

    /// Encodes what has been lowered from these sources. That fails if lowering has met another copy of a generic
    /// function than they have, whose messages are at other addresses.
    pub(crate) fn encode(&self, kernel: &Kernel, needs: &[(Need, Location)]) -> Option<Vec<u8>> {
        let (mut kernel, mut files, mut messages) = (kernel.clone(), Vec::new(), Vec::new());
        let mut file = |file: &mut &'static str| files.push(self.files.numbers.get(file).copied());
        kernel.relocate(&mut file, |message| messages.push(self.messages.numbers.get(message).copied()));
        needs.iter().for_each(|&(_, mut at)| file(&mut at.file));
        let [files, messages] = [files, messages].map(Option::<Vec<_>>::from_iter);
        Some(Image { kernel, needs: needs.into(), files: files?, messages: messages? }.serialize_bin())
    }

    /// Reads what [`encode`](Self::encode) has written for sources with the same hash.
    pub(crate) fn decode(&self, bytes: &[u8]) -> Option<(Kernel, Vec<(Need, Location)>)> {
        fn resolve<T: Copy>(numbers: Vec<u32>, known: &Numbering<T>) -> Option<impl FnMut(&mut T) + use<T>> {
            let values = numbers.into_iter().map(|number| known.values.get(number as usize).copied());
            let mut values = values.collect::<Option<Vec<_>>>()?.into_iter();
            Some(move |place: &mut T| *place = values.next().expect("each place has a number"))
        }
        let Image { mut kernel, mut needs, files, messages } = Image::deserialize_bin(bytes).ok()?;
        let mut file = resolve(files, &self.files)?;
        kernel.relocate(&mut file, resolve(messages, &self.messages)?);
        needs.iter_mut().for_each(|(_, at)| file(&mut at.file));
        Some((kernel, needs))
    }

    fn note(&mut self, value: impl Hash) {
        value.hash(&mut self.transcript);
    }

    fn each<T>(&mut self, values: &[T], mut write: impl FnMut(&mut Self, &T)) {
        self.note(values.len());
        values.iter().for_each(|value| write(self, value));
    }

    fn function(&mut self, function: Quoted) {
        if !self.functions.numbers.contains_key(&function.id) {
            self.pending.push_back(function);
        }
        let number = self.functions.add(function.id);
        self.note(number);
    }

    fn message(&mut self, message: Message) {
        let number = self.messages.add(message);
        self.note(number);
    }

    fn witness(&mut self, Witness { id, name }: &Witness) {
        let is_new = !self.types.numbers.contains_key(id);
        let number = self.types.add(*id);
        self.note((number, is_new.then_some(name)));
    }

    fn parameter(&mut self, parameter: &Parameter) {
        self.note(discriminant(parameter));
        match parameter {
            Parameter::Value(ty) | Parameter::Read(ty) | Parameter::Write(ty) => self.ty(ty),
            Parameter::Reduce(ty, reduction) => {
                self.ty(ty);
                let steps = match *reduction {
                    Reduction::Unordered { identity, join, open, close } => vec![identity, join, open, close],
                    Reduction::Reproducible { identity, leave, gather } => vec![identity, leave, gather],
                };
                self.each(&steps, |this, &step| this.function(step));
            }
            Parameter::Function(function, bound) => {
                self.function(*function);
                self.note(bound);
            }
            Parameter::Bundle(ty, parts) => {
                self.ty(ty);
                self.note(parts);
            }
        }
    }

    fn fact(&mut self, fact: &Fact) {
        self.note(discriminant(fact));
        match *fact {
            Fact::Scalar(scalar) | Fact::Int128(scalar) => self.note(scalar),
            Fact::Type(witness) => self.witness(&witness),
            Fact::Shape(shape) => self.shape(&shape()),
            Fact::Variant(name) => self.note(name()),
            Fact::Constant(constant) => self.constant(&constant()),
            Fact::Callee(callee) => self.callee(&callee),
            Fact::NoCallee => {}
            Fact::Number(number) => self.note(number),
            Fact::Flag(flag) => self.note(flag),
            Fact::Message(message) => self.message(message),
        }
    }

    fn constant(&mut self, constant: &Constant) {
        self.note(discriminant(constant));
        let (Constant::Data(ty, _) | Constant::Bundle(ty, _)) = constant;
        self.ty(ty);
        match constant {
            Constant::Data(_, leaves) => self.note(leaves),
            Constant::Bundle(_, parts) => self.each(parts, Self::constant),
        }
    }

    fn callee(&mut self, callee: &Callee) {
        self.note(discriminant(callee));
        match *callee {
            Callee::Function(function) | Callee::Emulated(function) => self.function(function),
            Callee::Intrinsic(intrinsic) => self.intrinsic(intrinsic),
            Callee::Builtin => {}
            Callee::Unmarked(name) => self.note(name),
        }
    }

    fn intrinsic(&mut self, intrinsic: Intrinsic) {
        use Intrinsic::*;
        self.note(discriminant(&intrinsic));
        match intrinsic {
            Inst(op) => self.note(op),
            Shuffle(kind) => self.note(kind),
            Matrix(op) => self.note(op),
            Unroll(count) | Chunks(count) | Repeat(count) => self.note(count),
            Generate(generator) => self.each(generator.as_slice(), |this, generator| this.callee(&generator())),
            Yield(witness) | Mark(witness) | IsMarked(witness) => self.witness(&witness),
            Ptx(code, ty) => {
                self.note(code);
                self.ty(&ty());
            }
            IsPlain(ty) | Transmute(ty) | Zeroed(ty) | Local(ty) | Scratch(ty) => self.ty(&ty()),
            Call | Contain | MapWords | Backends | Aspects | Same | VariantRank | Len | SubSlice => {}
            GroupId | GlobalId | LocalId | LocalRange | GlobalRange | Width => {}
        }
    }

    fn shape(&mut self, Shape { this, host, variants }: &Shape) {
        self.each(this.as_slice(), Self::witness);
        self.note(host);
        self.each(variants, |this, variant| {
            this.note((variant.name, variant.discriminant));
            this.each(&variant.fields, |this, (name, witness)| {
                this.note(name);
                this.witness(witness);
            });
        });
    }

    /// The layout is left out, since it follows from the rest.
    fn ty(&mut self, Type { kind, .. }: &Type) {
        self.note(discriminant(kind));
        match kind {
            Kind::Scalar(scalar) => self.note(scalar),
            Kind::Array(element, len) => {
                self.ty(element);
                self.note(len);
            }
            Kind::Slice(inner) | Kind::Ref(inner) => self.ty(inner),
            Kind::Unknown(witness) => self.witness(witness),
            Kind::Record(record) => {
                self.each(record.shape.as_slice(), |this, shape| this.shape(shape));
                self.each(&record.variants, |this, fields| this.each(fields, |this, field| this.ty(&field.ty)));
                assert!(record.code.is_none(), "only lowering makes callable values");
            }
        }
    }
}
