//! Loop versioning: puts a faster loop in front of one, which hands over to the original wherever it cannot go on.

use crate::ir::{Builder, Emit, Exit, Label, Labelled, Value, values};

/// What a round of the faster loop has to work with.
pub(super) struct FastLoop<'a> {
    pub label: Label,
    /// The values that stand for the original loop's parameters.
    pub args: &'a [Value],
    /// The exit that starts the original loop with those values.
    pub fall_back: Exit,
}

/// Emits the faster loop, which is entered if `is_wanted` holds, and returns the exit to the original. `round` emits
/// the body and returns the arguments of the next round. If it returns `None`, the caller discards what was emitted.
pub(super) fn version_loop(
    ir: &mut Builder,
    original: &Labelled,
    first: &[Value],
    is_wanted: Value,
    round: impl FnOnce(&mut Builder, FastLoop) -> Option<Vec<Value>>,
) -> Option<Exit> {
    let (rest, mut is_versioned) = (ir.kernel.vars_like(&original.params), false);
    ir.block(rest.clone(), |ir, end| {
        if is_wanted != true.into() {
            ir.exit_unless(is_wanted, Exit::Jump(end, first.to_vec()));
        }
        ir.looped(first.to_vec(), |ir, label, args| {
            let next = round(ir, FastLoop { label, args, fall_back: Exit::Jump(end, args.to_vec()) });
            is_versioned = next.is_some();
            Exit::Jump(label, next.unwrap_or_default())
        })
    });
    is_versioned.then(|| Exit::Loop(Box::new(original.clone()), values(&rest)))
}
