//! Turns a command into a driver's launches.

use std::sync::Arc;

use smallvec::SmallVec;
use sycl_rs_codegen::ir::Math;
use sycl_rs_codegen::quote::{Indexing, Quoted, Reduction};
use sycl_rs_codegen::types::Ty;

use crate::call::Draft;
use crate::command::{Arguments, Bound};
use crate::driver::Stream;
use crate::failure::Dataflow;
use crate::fit::Fit;
use crate::graph::{self, Step};
use crate::reduction::streaming_range;
use crate::timeline::{Manner, Subject, joined};
use crate::tuning::Trial;
use crate::{Access, Argument, Command, Event, Options, Queue, Range, Region, Result, Slice, log};

/// The totals that a reproducible reducer's groups leave, for a second launch to gather.
struct Partials<'a> {
    slice: usize,
    element: fn() -> Ty,
    gather: Quoted,
    totals: Region,
    target: &'a Region,
}

impl Queue {
    /// Submits a kernel.
    pub fn launch(&self, range: &Range, command: &Command) -> Result<Event> {
        self.timeline.confirm_usable()?;
        let fit = || Fit::new(&self.device, range, command);
        let fit = if self.recording.is_some() { self.hold.during(fit) } else { fit() }?;
        if fit.geometry.groups.contains(&0) {
            return self.depends_on(&Event::default());
        }
        if let Some(recording) = &self.recording {
            fit.confirm_room(&self.device, command)?;
            return recording.add([Step::Launch(graph::Launch::new(fit, command))]);
        }
        // They are filled in place, since moving them would cost as much again.
        let mut slices = SmallVec::<[_; 8]>::new();
        slices.extend(command.slices());
        self.launch_fit(&fit, Arguments { slices: &slices, leaves: &command.leaves }, None)
    }

    /// A fused kernel has a `dataflow`.
    pub(crate) fn launch_fit(&self, fit: &Fit, arguments: Arguments, dataflow: Option<&Dataflow>) -> Result<Event> {
        let (device, place) = (&self.device, self.place());
        let draft = Draft::new(device, fit, arguments)?;
        let kernel = &draft.program.kernel;
        let (manner, most) = (if kernel.split { Manner::Slow } else { Manner::Quick }, draft.largest_part(device));
        let _span = tracing::debug_span!("launch", kernel = kernel.name, device = device.name()).entered();
        let launched = fit.geometry.launched.iter().product();
        let (partials, log) = (Self::partials(arguments, launched), log::new(kernel));

        let buffers = fit.borrows(arguments.slices.iter().copied(), draft.program.can_fail);
        let own = partials.iter().map(|partials| &partials.totals).chain(&log).map(|region| (region, Access::Write));
        let borrows = buffers.chain(own);
        if draft.program.can_fail {
            borrows.clone().for_each(|(region, _)| region.require_zeros());
        }
        let event = self.submit(borrows.map(|borrow| (borrow, place)), |memory, mut after| {
            after.lineage.dataflow = dataflow.cloned();
            let with_partials = Vec::from_iter(partials.iter().map(|partials| partials.slice));
            let call = draft.complete(memory, &with_partials);
            let (program, dimensions) = (call.program.clone(), call.dimensions);
            let Some(search) = draft.search.clone() else {
                let issue = move |stream: &dyn Stream, slot| call.issue(stream, slot, most);
                return self.timeline.submit(
                    Subject::Launch { program, dimensions, chosen: None },
                    manner,
                    after,
                    issue,
                );
            };
            let trial =
                Trial { search, call, params: draft.all_params(memory, &with_partials), chosen: Arc::default() };
            let subject = Subject::Launch { program, dimensions, chosen: Some(trial.chosen.clone()) };
            self.timeline
                .submit(subject, Manner::Slow, after, move |stream: &dyn Stream, slot| trial.issue(stream, slot))
        })?;
        if let Some(log) = log {
            // Waiting keeps the kernel's lines in order with the host's, and on the thread that asked for them.
            log::print(kernel, &log)?;
        }
        partials.into_iter().try_fold(event, |event, partials| Ok(joined(event, self.gather(partials, launched)?)))
    }

    fn partials(arguments: Arguments, groups: usize) -> Vec<Partials> {
        let reproducible = |(slice, &Bound { element, memory, .. })| {
            let Slice::Reduce(target, reduction) = memory else { return None };
            let Reduction::Reproducible { gather, .. } = reduction() else { return None };
            Some(Partials { slice, element, gather, totals: Region::scratch(groups, element().size as usize), target })
        };
        arguments.slices.iter().enumerate().filter_map(reproducible).collect()
    }

    fn gather(&self, Partials { element, gather, totals, target, .. }: Partials, groups: usize) -> Result<Event> {
        let arguments = vec![
            Argument::Slice(element, groups, Slice::Write(&totals)),
            Argument::Slice(element, 1, Slice::Write(target)),
        ];
        let options = Options { sub_group_size: None, work_group_size: &[], math: Math::Exact };
        let range = Range::one_group(Indexing::NdRange(1), [1, 1, streaming_range(&self.device).1]);
        let (leaves, specialized, variables) = Default::default();
        self.launch(&range, &Command { function: gather, options, arguments, leaves, specialized, variables })
    }
}
