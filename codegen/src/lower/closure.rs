//! Closures, and functions as values.
//!
//! A closure is a tuple of what it captures, and its type names its code. It holds a reference to what it changes and
//! does not consume. Of anything else a copy serves, and stays valid if the closure outlives the call that made it: the
//! original either cannot change while the closure lives, or has been moved into it.
//!
//! What a closure does with a capture depends on types, and is seen only when its body is lowered. Lowering then starts
//! again, knowing better.

use std::any::TypeId;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use sycl_rs_syntax::{Expr, Path};

use super::memory::{MAX_LEAVES, Place, Rvalue};
use super::place::Access;
use super::{Abandon, Flow, Lowerer};
use crate::types::{Code, Kind, Type};

/// Identifies a captured variable by the enclosing function, the closure's index in that function, and the variable's
/// index among the closure's captures.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Capture(TypeId, usize, usize);

/// The uses of a capture that lowering has seen in a closure without `move`.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Usage {
    is_written: bool,
    is_moved: bool,
    /// Whether a use may move the capture, depending on a type that no fact gives.
    is_perhaps_moved: bool,
}

impl Lowerer<'_> {
    pub(super) fn closure(&mut self, index: usize) -> Flow<Rvalue> {
        let function = self.frame().function.clone();
        let closure = &function.tree.closures[index];
        let (mut fields, mut captured) = (Vec::new(), Vec::new());
        for (position, capture) in closure.captures.iter().enumerate() {
            let (path, place) = self.follow(&capture.path);
            let usage = self.captures.get(&Capture(function.quoted.id, index, position)).copied().unwrap_or_default();
            if usage.is_written && (usage.is_perhaps_moved || usage.is_moved && capture.is_only_matched) {
                let what = "a closure without `move` that changes a variable, and also takes it apart or passes it on \
                    as a `&mut`,";
                return Err(self.unsupported(what));
            }
            if usage.is_moved || usage.is_perhaps_moved {
                self.note_usage(&place, Usage { is_written: false, ..usage })?;
            } else if usage.is_written {
                self.note_write(&place)?;
            } else if closure.by_move {
                self.note_use(&place, Some(path.clone()))?;
            }
            let borrows = !usage.is_moved && (usage.is_written || !closure.by_move && is_large_table(&place.ty));
            fields.push(if borrows { place.borrow() } else { self.load(&place) });
            captured.push((path, borrows));
        }
        let overflow_checks = self.frame().overflow_checks;
        self.callable(Code::Closure { function: function.quoted, index, captured, overflow_checks }, &fields)
    }

    /// The place of a path, cut short at the first reference in it.
    fn follow(&mut self, path: &Path) -> (Path, Place) {
        let known = self.frame().places.iter().find(|(known, _)| known.contains(path));
        // A closure lists every variable of a spelling that it uses, and some may have no value yet.
        let Some((mut reached, mut place)) = known.map(|(path, place)| (path.clone(), place.clone())) else {
            return (path.clone(), self.spill(Rvalue::unit()));
        };
        for name in &path.fields[reached.fields.len()..] {
            let Ok(field) = self.named_field(&place, 0, name) else { break };
            place = field;
            reached.fields.push(name.clone());
        }
        (reached, place)
    }

    pub(super) fn callable(&mut self, code: Code, captured: &[Rvalue]) -> Flow<Rvalue> {
        let types = captured.iter().map(|value| value.ty.clone()).collect();
        self.record(Type::callable(Arc::new(code), types), 0, captured)
    }

    /// To be called for a place that is about to be assigned to or borrowed mutably.
    pub(super) fn note_write(&mut self, place: &Place) -> Flow<()> {
        self.note_usage(place, Usage { is_written: true, ..Usage::default() })
    }

    /// To be called for a place whose value is taken, with a path that has its type.
    pub(super) fn note_use(&mut self, place: &Place, path: Option<Path>) -> Flow<()> {
        if self.is_copy(path) {
            return Ok(());
        }
        // A `&mut` may be borrowed anew instead.
        let is_reference = place.ty.peel().0 > 0;
        self.note_usage(place, Usage { is_moved: !is_reference, is_perhaps_moved: is_reference, is_written: false })
    }

    /// Notes the use of a field of `whole` that the source does not name, as in `..whole`.
    pub(super) fn note_implicit_use(&mut self, field: &Place, whole: Option<Path>) -> Flow<()> {
        let is_perhaps_moved = !self.is_copy(whole) && !matches!(field.ty.kind, Kind::Scalar(_));
        self.note_usage(field, Usage { is_perhaps_moved, ..Usage::default() })
    }

    /// The tree has no flag for what no closure can change, for which the answer does not matter.
    fn is_copy(&self, path: Option<Path>) -> bool {
        let function = &self.frame().function;
        let flag = function.tree.copies.iter().find(|(known, _)| Some(known) == path.as_ref());
        flag.is_none_or(|&(_, flag)| function.flag(flag))
    }

    fn note_usage(&mut self, place: &Place, more: Usage) -> Flow<()> {
        let Some(capture) = place.capture else { return Ok(()) };
        let usage = self.captures.entry(capture).or_default();
        let all = Usage {
            is_written: usage.is_written || more.is_written,
            is_moved: usage.is_moved || more.is_moved,
            is_perhaps_moved: usage.is_perhaps_moved || more.is_perhaps_moved,
        };
        if std::mem::replace(usage, all) == all {
            return Ok(());
        }
        self.field_types.forget();
        Err(Abandon::Restart.into())
    }

    /// `callable(args)`
    pub(super) fn call_value(&mut self, callable: &Expr, args: &[Expr]) -> Flow<Rvalue> {
        let callable = self.locate(callable, Access::Read)?;
        let (callable, args) = (self.innermost(callable)?, self.values(args)?);
        self.call_place(&callable, args)
    }

    pub(super) fn call_place(&mut self, callable: &Place, mut args: Vec<Rvalue>) -> Flow<Rvalue> {
        let record = callable.ty.as_record().ok_or_else(|| self.no_deref())?;
        let (function, index, captured, overflow_checks) = match record.code.as_deref() {
            Some(Code::Closure { function, index, captured, overflow_checks }) => {
                (function, *index, captured, *overflow_checks)
            }
            Some(&Code::Bound(function)) => {
                for field in &record.variants[0] {
                    let place = self.field(callable, field);
                    args.push(self.load(&place));
                }
                return self.inline(function, args);
            }
            Some(Code::Function(callee)) => return self.call(*callee, args),
            Some(Code::Constructor(shape, variant)) => return self.variant_of(shape.clone(), *variant, args),
            None => return Err(self.no_deref()),
        };

        let function = self.definition(*function)?;
        let (closure, mut places) = (&function.tree.closures[index], FxHashMap::default());
        for (position, ((path, borrowed), field)) in captured.iter().zip(&record.variants[0]).enumerate() {
            let mut place = self.field(callable, field);
            if *borrowed {
                let reference = self.load(&place);
                place = self.referent(&reference)?;
            }
            if !closure.by_move {
                place.capture = Some(Capture(function.quoted.id, index, position));
            }
            places.insert(path.clone(), place);
        }
        self.enter(&function, Some(places), overflow_checks, (&closure.params, &closure.body), args)
    }
}

/// Whether a type is an array of numbers that is too large to copy. No closure can consume such an array.
fn is_large_table(mut ty: &Type) -> bool {
    let is_large = ty.leaves > MAX_LEAVES;
    while let Some(element) = ty.element() {
        ty = element;
    }
    is_large && matches!(ty.kind, Kind::Scalar(_))
}
