//! Calls, all of which are inlined.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use sycl_rs_syntax::{self as syntax, Expr, Function, Pat, Path};

use super::control::{JoinId, Target};
use super::memory::{Place, Rvalue};
use super::place::Access;
use super::{Flow, Lowerer};
use crate::Error;
use crate::fault::Message;
use crate::ir::{Location, Math, Scalar};
use crate::quote::{Callee, Constant, Fact, Quotation, Quoted, Shape, Witness};

/// A quotation, decoded.
pub(super) struct Definition {
    pub quoted: Quoted,
    pub tree: Function,
    files: &'static [&'static str],
    facts: Vec<Fact>,
}

/// The type of a literal or a cast.
#[derive(Clone, Copy)]
pub(super) enum NumberType {
    Scalar(Scalar),
    /// `u128` or `i128`, by the type of its high half.
    Int128(Scalar),
}

/// The macros put a fact of the right kind behind every index, so these do not fail.
macro_rules! readers {
    ($($name:ident -> $ty:ty: $($pattern:pat => $value:expr),+;)*) => {$(
        pub(super) fn $name(&self, syntax::Fact(index): syntax::Fact) -> $ty {
            match self.facts[index as usize] {
                $($pattern => $value,)+
                _ => unreachable!("fact {index} of `{}` is no {}", self.tree.name, stringify!($name)),
            }
        }
    )*};
}

impl Definition {
    pub(super) fn read(quoted: Quoted) -> Result<Rc<Self>, Error> {
        let Quotation { tree, files, facts } = (quoted.quote)();
        let tree = Function::decode(tree).ok_or_else(|| Error::Bug("a syntax tree cannot be decoded".into()))?;
        Ok(Rc::new(Self { quoted, tree, files, facts }))
    }

    pub(super) fn locate(&self, syntax::Position { file, line, column }: syntax::Position) -> Location {
        Location { file: self.files[file as usize], line, column }
    }

    readers! {
        number_type -> NumberType:
            Fact::Scalar(scalar) => NumberType::Scalar(scalar), Fact::Int128(high) => NumberType::Int128(high);
        witness -> Witness: Fact::Type(witness) => witness;
        shape -> Shape: Fact::Shape(shape) => shape();
        variant -> Option<&'static str>: Fact::Variant(name) => name();
        constant -> Constant: Fact::Constant(constant) => constant();
        callee -> Callee: Fact::Callee(callee) => callee;
        optional_callee -> Option<Callee>: Fact::Callee(callee) => Some(callee), Fact::NoCallee => None;
        number -> usize: Fact::Number(number) => number;
        flag -> bool: Fact::Flag(flag) => flag;
        message -> Message: Fact::Message(message) => message;
    }
}

/// A call that is being inlined.
pub(super) struct Frame {
    pub function: Rc<Definition>,
    /// The places of the call's variables, and of the variables and fields that a closure has captured.
    pub places: FxHashMap<Path, Place>,
    pub targets: FxHashMap<syntax::Label, Target>,
    pub result: JoinId,
    pub overflow_checks: bool,
    /// Whether the frame is a call of one of the function's closures, and not of the function itself.
    is_closure: bool,
}

impl Lowerer<'_> {
    pub(super) fn frame(&self) -> &Frame {
        self.frames.last().expect("expressions are inside functions")
    }

    pub(super) fn frame_mut(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("expressions are inside functions")
    }

    /// Runs `lower` with new instructions attributed to a position in the current function.
    pub(super) fn at<T>(&mut self, position: syntax::Position, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.ir.at;
        let function = &self.frame().function;
        if !function.tree.track_caller {
            self.ir.at = function.locate(position);
        }
        let result = lower(self);
        self.ir.at = outer;
        result
    }

    pub(super) fn definition(&mut self, function: Quoted) -> Flow<Rc<Definition>> {
        if let Some(definition) = self.definitions.get(&function.id) {
            return Ok(definition.clone());
        }
        let definition = Definition::read(function)?;
        self.definitions.insert(function.id, definition.clone());
        Ok(definition)
    }

    pub(super) fn call(&mut self, callee: Callee, args: Vec<Rvalue>) -> Flow<Rvalue> {
        match callee {
            Callee::Function(function) | Callee::Emulated(function) => self.inline(function, args),
            Callee::Intrinsic(intrinsic) => self.intrinsic(intrinsic, args),
            Callee::Unmarked(name) => Err(self.unsupported(format!("`{name}`, which has no #[device],"))),
            Callee::Builtin => Err(self.bug("a built-in operator is called as a function")),
        }
    }

    /// Borrows the receiver if the method takes more references than it has. The call follows any surplus.
    pub(super) fn method_call(&mut self, callee: syntax::Fact, receiver: &Expr, args: &[Expr]) -> Flow<Rvalue> {
        let callee = self.frame().function.callee(callee);
        let (Callee::Function(method) | Callee::Emulated(method)) = callee else {
            // `into` and `into_iter` may be primitives. They take the receiver as it is, and nothing else.
            return self.value(receiver).and_then(|receiver| self.call(callee, vec![receiver]));
        };
        let definition = self.definition(method)?;
        let this = definition.witness(definition.tree.params[0].1);
        let place = self.locate(receiver, if this.is_mutable_reference() { Access::Write } else { Access::Read })?;
        let borrows = place.ty.peel().0 < this.peel().0;
        if borrows && this.is_mutable_reference() {
            self.note_write(&place)?;
        } else if this.peel().0 == 0 && place.ty.peel().0 == 0 {
            self.note_use(&place, self.path(receiver))?;
        }
        let receiver = if borrows { place.borrow() } else { self.load(&place) };
        let mut all = vec![self.coerce(receiver, this)?];
        all.extend(self.values(args)?);
        self.inline(method, all)
    }

    pub(super) fn inline(&mut self, function: Quoted, args: Vec<Rvalue>) -> Flow<Rvalue> {
        let function = self.definition(function)?;
        let tree = &function.tree;
        if let Some(first) =
            self.frames.iter().position(|frame| !frame.is_closure && frame.function.quoted.id == function.quoted.id)
        {
            let chain: Vec<_> = self.frames[first..].iter().map(|frame| &*frame.function.tree.name).collect();
            return Err(self.unsupported(format!("recursion ({} -> {})", chain.join(" -> "), tree.name)));
        }

        // The library's own arithmetic wraps, so what it inherits comes from the nearest function of the user's.
        let inherited = self.frames.iter().rev().find(|frame| !frame.function.tree.library);
        let inherited = inherited.is_some_and(|frame| frame.overflow_checks);
        let overflow_checks = tree.overflow_checks.map_or(inherited, |flag| function.flag(flag));
        let result = self.enter(&function, None, overflow_checks, (&tree.params, &tree.body), args)?;
        self.coerce(result, function.witness(tree.output))
    }

    /// Lowers the body of a function or, given what it has captured, of one of its closures.
    pub(super) fn enter(
        &mut self,
        function: &Rc<Definition>,
        captured: Option<FxHashMap<Path, Place>>,
        overflow_checks: bool,
        (params, body): (&[(Pat, syntax::Fact)], &Expr),
        args: Vec<Rvalue>,
    ) -> Flow<Rvalue> {
        self.limit_inlining()?;
        let math = if function.tree.library { Math::Exact } else { self.entry.math };
        let outer_math = std::mem::replace(&mut self.ir.math, math);
        let result = self.join(|this, result| {
            let (is_closure, places, targets) =
                (captured.is_some(), captured.unwrap_or_default(), FxHashMap::default());
            this.frames.push(Frame {
                function: function.clone(),
                places,
                targets,
                result,
                overflow_checks,
                is_closure,
            });
            for ((pat, ty), arg) in params.iter().zip(args) {
                let arg = this.coerce(arg, function.witness(*ty))?;
                this.bind(pat, arg)?;
            }
            this.arrive_with(result, Some(body))
        });
        self.frames.pop();
        self.ir.math = outer_math;
        result
    }
}
