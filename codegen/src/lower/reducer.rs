//! The working memory of reducers, and the library's code that runs before and after a kernel that has some.

use std::collections::BTreeMap;

use super::memory::{Place, Rvalue};
use super::{Flow, Lowerer};
use crate::ir::{BinaryOp, Scalar, Source, Storage};
use crate::quote::{Entry, Parameter, Reduction};
use crate::types::{Ty, Type};
use crate::{Placement, Specialisation};

/// The reducers that do not update their buffer directly, by their number among the slices.
pub(super) struct Reducers(BTreeMap<usize, Reducer>);

struct Reducer {
    element: Ty,
    reduction: Reduction,
    placement: Placement,
    /// A slice.
    work: Place,
}

impl Reducers {
    pub(super) fn working_memory(&self, slice: usize) -> Rvalue {
        self.0[&slice].work.clone().borrow()
    }
}

impl Lowerer<'_> {
    pub(super) fn open_reducers(&mut self, entry: &Entry, specialisation: &Specialisation) -> Flow<Reducers> {
        let mut reducers = BTreeMap::new();
        for (slice, param) in entry.params.iter().filter(|param| param.element().is_some()).enumerate() {
            let (&Parameter::Reduce(ref element, reduction), placement) = (param, specialisation.placement(slice))
            else {
                continue;
            };
            self.field_types.learn_all(element)?;
            let (Reduction::Unordered { identity, .. } | Reduction::Reproducible { identity, .. }) = reduction;
            let work = match (placement, reduction) {
                (Placement::Registers(len), _) => {
                    let work = self.working_memory(element, len, Storage::Private);
                    for index in 0..len {
                        let (place, value) = (self.element(&work, index.into()), self.inline(identity, vec![])?);
                        self.store(&place, &value)?;
                    }
                    work
                }
                (Placement::Copies(capacity), Reduction::Unordered { open, .. }) => {
                    let len = self.ir.kernel.param(Source::Length(slice), Scalar::U64);
                    // The length never exceeds the capacity. Saying so lets a target do its arithmetic in 32 bits.
                    let len = Some(self.ir.binary(BinaryOp::Min, len, capacity));
                    let work = Place { len, ..self.working_memory(element, capacity, Storage::Local) };
                    self.inline(open, vec![work.clone().borrow()])?;
                    work
                }
                _ => continue,
            };
            reducers.insert(slice, Reducer { element: element.clone(), reduction, placement, work });
        }
        Ok(Reducers(reducers))
    }

    fn working_memory(&mut self, element: &Ty, len: u64, storage: Storage) -> Place {
        Place { ty: Type::slice(element.clone()), ..self.allocate(&Type::array(element.clone(), len), storage) }
    }

    pub(super) fn close_reducers(&mut self, reducers: &Reducers) -> Flow<()> {
        for (&slice, Reducer { element, reduction, placement, work }) in &reducers.0 {
            let is_reproducible = matches!(reduction, Reduction::Reproducible { .. });
            let source = if is_reproducible { Source::Partials(slice) } else { Source::WriteBuffer(slice) };
            let target = self.slice(element, source, slice)?;
            let (len, step, first) = match (*placement, *reduction) {
                (Placement::Registers(len), Reduction::Unordered { join, .. }) => (len, join, 0_u64.into()),
                (_, Reduction::Reproducible { leave, .. }) => (1, leave, self.launched_id()),
                (_, Reduction::Unordered { close, .. }) => {
                    self.inline(close, vec![work.clone().borrow(), target])?;
                    continue;
                }
            };
            let target = self.referent(&target)?;
            for index in 0..len {
                let (own, position) = (self.element(work, index.into()), self.ir.binary(BinaryOp::Add, first, index));
                let args = vec![self.load(&own), self.element(&target, position).borrow()];
                self.inline(step, args)?;
            }
        }
        Ok(())
    }
}
