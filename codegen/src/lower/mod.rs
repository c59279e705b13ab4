//! Lowers quotations to IR.
//!
//! Lowering walks the syntax tree once for each call, inlining as it goes. Types travel with values, so nothing is
//! inferred here. Every variable and temporary gets private memory and every reference is an address, which leaves SSA
//! construction to [`passes`](crate::passes).

mod aggregate;
mod assembly;
mod call;
mod closure;
mod coarsen;
mod contain;
mod control;
mod entry;
mod expr;
mod generator;
mod int128;
mod intrinsic;
mod limits;
mod matrix;
mod memory;
mod messages;
mod moves;
mod notes;
mod operator;
mod pattern;
mod place;
mod reducer;
mod variants;

use std::any::TypeId;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use call::{Definition, Frame};
use closure::{Capture, Usage};
use control::Join;
use generator::{Consumer, Findings};
pub(crate) use messages::BUILT_IN_MESSAGES;
use moves::Overwrite;
use variants::FieldTypes;

use crate::fault::{Message, Outlet, Site};
use crate::ir::{Builder, Emit, Exit, Kernel, Label, Op, Value};
use crate::quote::{Entry, Indexing};
use crate::{Error, Specialisation};

pub(crate) fn lower(entry: &Entry, specialisation: &Specialisation) -> Result<Kernel, Error> {
    let root = Definition::read(entry.function)?;
    let mut definitions = FxHashMap::from_iter([(entry.function.id, root.clone())]);
    let (mut field_types, mut captures) = (FieldTypes::new(), FxHashMap::default());
    let mut findings = Findings::default();
    loop {
        let mut kernel = Kernel::new(root.tree.name.clone(), specialisation.shape);
        kernel.is_plain = matches!(entry.indexing, Indexing::Range(_));
        kernel.at = root.locate(root.tree.body.at);
        kernel.sanitizer_info = notes::sanitizer_info(entry);
        let mut lowerer = Lowerer {
            ir: Builder::new(&mut kernel),
            entry,
            group: [0_u64.into(); 3],
            visited: [None; 3],
            after_panic: Exit::Abort,
            definitions: &mut definitions,
            field_types: &mut field_types,
            captures: &mut captures,
            findings: &mut findings,
            frames: Vec::new(),
            joins: Vec::new(),
            loops: Vec::new(),
            consumers: Vec::new(),
            overwrites: FxHashMap::default(),
        };
        match lowerer.try_region(|lowerer| lowerer.kernel(entry, specialisation)) {
            Ok(body) => {
                let overwrites = lowerer.overwrites;
                kernel.body = body;
                moves::elide_copies(&mut kernel, &overwrites);
                return Ok(kernel);
            }
            Err(Abandon::Failed(error)) => return Err(error),
            Err(Abandon::Restart) => field_types.restart(),
        }
    }
}

struct Lowerer<'k> {
    ir: Builder<'k>,
    entry: &'k Entry,
    /// The work-group's position in the range.
    group: [Value; 3],
    /// The item's global id along each axis on which that has been [marked](Op::Visit).
    visited: [Option<Value>; 3],
    /// The exit that an item takes after it has panicked.
    after_panic: Exit,
    definitions: &'k mut FxHashMap<TypeId, Rc<Definition>>,
    field_types: &'k mut FieldTypes,
    captures: &'k mut FxHashMap<Capture, Usage>,
    findings: &'k mut Findings,
    /// The calls being inlined, outermost first.
    frames: Vec<Frame>,
    /// The expressions whose paths have yet to meet, outermost first.
    joins: Vec<Join>,
    /// The loops of the source around the current expression, outermost first.
    loops: Vec<Label>,
    /// The loops that are waiting for an item, outermost first.
    consumers: Vec<Consumer>,
    /// The stores that overwrite a whole allocation, by the labels of their blocks.
    overwrites: FxHashMap<Label, Overwrite>,
}

impl<'k> Emit<'k> for Lowerer<'k> {
    fn ir(&mut self) -> &mut Builder<'k> {
        &mut self.ir
    }
}

/// The outcome of lowering something. With `?`, code after a `break`, `return` or panic is never lowered.
type Flow<T> = Result<T, Stop>;

enum Stop {
    /// Control leaves here, and this ends the current region.
    Exit(Exit),
    Abandon(Abandon),
}

enum Abandon {
    /// An assumption about [`FieldTypes`], a [`Capture`] or the [`Findings`] has turned out wrong.
    Restart,
    Failed(Error),
}

impl From<Abandon> for Stop {
    fn from(abandon: Abandon) -> Self {
        Self::Abandon(abandon)
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Abandon(Abandon::Failed(error))
    }
}

impl Lowerer<'_> {
    fn unsupported(&self, what: impl Into<String>) -> Stop {
        Error::unsupported(what, self.ir.at).into()
    }

    /// An internal error, for a case that rustc's own checks should have made impossible.
    fn bug(&self, what: &str) -> Stop {
        Error::Bug(format!("{what}, at {}", self.ir.at)).into()
    }

    /// Emits a `Fault` or a `Print`.
    fn report(&mut self, outlet: Outlet, message: Message, operands: &[Value]) {
        let site = self.ir.kernel.sites.len() as u32;
        self.ir.kernel.sites.push(Site { message, operands: operands.len(), outlet, at: self.ir.at, stage: 0 });
        if outlet == Outlet::Panic {
            self.ir.effect(Op::Fault(site), &[&self.group, operands].concat());
        } else {
            self.ir.effect(Op::Print(site), operands);
        }
    }

    fn panic(&mut self, message: Message, operands: &[Value]) -> Exit {
        self.report(Outlet::Panic, message, operands);
        self.after_panic.clone()
    }

    fn panic_if(&mut self, condition: Value, message: Message, operands: &[Value]) -> Flow<()> {
        self.branch(condition, |this| Ok(this.panic(message, operands)))
    }
}
