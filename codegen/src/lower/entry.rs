//! The start of a kernel: from a launch's parameters to the arguments of its function.

use std::ops::RangeFrom;

use super::memory::Rvalue;
use super::reducer::Reducers;
use super::{Flow, Lowerer};
use crate::ir::{Exit, Note, Scalar, Source, Value};
use crate::quote::{Entry, Indexing, Parameter};
use crate::types::{Code, Ty, Type};
use crate::{Placement, Specialisation};

/// The launch's leaves and slices that earlier parameters have not taken.
struct Supply<'a> {
    specialisation: &'a Specialisation,
    reducers: &'a Reducers,
    leaves: RangeFrom<usize>,
    slices: RangeFrom<usize>,
}

impl Lowerer<'_> {
    pub(super) fn kernel(&mut self, entry: &Entry, specialisation: &Specialisation) -> Flow<Exit> {
        for axis in entry.indexing.axes() {
            self.group[axis] = self.ir.group_id(axis);
        }
        let reducers = self.open_reducers(entry, specialisation)?;
        let one_group = |this: &mut Self| {
            this.one_group(entry, &mut Supply { specialisation, reducers: &reducers, leaves: 0.., slices: 0.. })
        };
        if specialisation.is_coarse() {
            self.many_groups(entry.indexing.axes(), &|this| this.round(&one_group))?;
            self.close_reducers(&reducers)?;
        } else {
            one_group(self)?;
        }
        Ok(Exit::Return)
    }

    fn one_group(&mut self, entry: &Entry, supply: &mut Supply) -> Flow<()> {
        // An item holds nothing: its methods are intrinsics.
        let mut args = Vec::from_iter((entry.indexing != Indexing::Single).then(Rvalue::unit));
        args.extend(self.arguments(&entry.params, supply)?);
        self.skippable(|this, end| {
            this.ir.exit_if_surplus(entry.indexing.axes(), this.group, Exit::jump(end));
            // A lane that stands in for many items goes on to the next, and then does its share of the joining.
            if supply.specialisation.is_coarse() {
                this.after_panic = Exit::jump(end);
                this.mark_visit(entry.indexing);
            }
            let outcome = this.inline(entry.function, args);
            (this.after_panic, this.visited) = (Exit::Abort, [None; 3]);
            outcome?;
            this.note(Note::Live);
            Ok(Exit::jump(end))
        })
    }

    fn arguments(&mut self, mut params: &[Parameter], supply: &mut Supply) -> Flow<Vec<Rvalue>> {
        let mut args = Vec::new();
        while let Some(param) = params.split_off_first() {
            args.push(match param {
                Parameter::Value(ty) => {
                    self.limit_leaves(ty, "takes")?;
                    self.field_types.learn_all(ty)?;
                    let layout = ty.layout().0.into_iter().zip(&mut supply.leaves);
                    let values = layout.map(|((_, scalar), leaf)| match supply.specialisation.constant(leaf) {
                        Some(bits) => Value::constant(scalar, bits),
                        None => self.ir.kernel.param(Source::Leaf(leaf), scalar),
                    });
                    let values = values.collect();
                    self.assemble(ty.clone(), values)
                }
                &Parameter::Function(function, count) => {
                    let bound = self.arguments(params.split_off(..count).expect("they follow it"), supply)?;
                    self.callable(Code::Bound(function), &bound)?
                }
                Parameter::Bundle(ty, count) => {
                    let parts = self.arguments(params.split_off(..*count).expect("they follow it"), supply)?;
                    self.bundle(ty, &parts)?
                }
                Parameter::Read(ty) | Parameter::Write(ty) | Parameter::Reduce(ty, _) => {
                    let slice = supply.slices.next().expect("the range is endless");
                    match (param, supply.specialisation.placement(slice)) {
                        (Parameter::Read(_), _) => self.slice(ty, Source::ReadBuffer(slice), slice)?,
                        (_, Placement::Buffer) => self.slice(ty, Source::WriteBuffer(slice), slice)?,
                        (_, Placement::Local) => self.slice(ty, Source::Local(slice), slice)?,
                        _ => supply.reducers.working_memory(slice),
                    }
                }
            });
        }
        Ok(args)
    }

    /// A reference to the n-th slice argument.
    pub(super) fn slice(&mut self, element: &Ty, source: Source, n: usize) -> Flow<Rvalue> {
        self.field_types.learn_all(element)?;
        let address = self.ir.kernel.slice_param(source, Scalar::Ptr, element.slice_align(), element.size);
        self.note_array(address, element);
        let len = self.ir.kernel.param(Source::Length(n), Scalar::U64);
        Ok(self.assemble(Type::reference(Type::slice(element.clone())), vec![address, len]))
    }
}
