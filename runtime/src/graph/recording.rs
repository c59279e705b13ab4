//! Collects a graph's commands.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::{hint, mem, thread};

use super::fusion::{Fused, Temporaries};
use super::gate::Closing;
use super::repetition::{self, Trace};
use super::rotation::Rotation;
use super::{Gate, Graph, Segment, fusion};
use crate::base::{Error, Result, lock};
use crate::command::Command;
use crate::device::Device;
use crate::launch::Launch;
use crate::memory::{Borrow, Holder, Loans, Region, Snapshot, next_serial, premises};
use crate::timeline::{Access, Event};

/// The most calls of the recorded code, and so the longest cycle of buffers.
const MOST_CALLS: usize = 64;

thread_local! {
    /// Whether this thread is inside [`record`].
    static IS_RECORDING: Cell<bool> = const { Cell::new(false) };
}

/// Fails if this thread is recording. A command for another queue would run once, and be missing from the graph.
pub(crate) fn refuse_while_recording() -> Result<()> {
    let text = "a graph is being recorded; submit to the queue that `record` gives its closure";
    if IS_RECORDING.get() { Err(Error::recording(text)) } else { Ok(()) }
}

pub(crate) fn nested_recording() -> Error {
    Error::recording("a graph cannot be recorded while another graph is; replay it there instead")
}

/// The collector of the recorded commands, which is empty once the recording has ended.
pub(crate) struct Recording(Mutex<Option<Collected>>);

struct Collected {
    /// The commands of the current call of the recorded code.
    commands: Vec<Command>,
    /// The loans keep the program from relying on what the commands have not done, and from changing their inputs.
    loans: Loans,
    /// The furthest that the recording thread's stack has grown at a submission.
    deepest: usize,
}

/// An address just below the caller's frame. Stacks grow downwards on all supported systems.
#[inline(never)]
fn stack_pointer() -> usize {
    let marker = 0_u8;
    hint::black_box(&raw const marker).addr()
}

impl Recording {
    /// Adds all the commands, or none.
    pub(crate) fn add(&self, mut commands: Vec<Command>) -> Result<Event> {
        let Some(collected) = &mut *lock(&self.0) else {
            return Err(Error::recording(
                "the queue that `record` gave its closure is used after `record` has returned",
            ));
        };
        // A graph is in order anyway, so only an event from outside the recording is anything to wait for.
        commands.retain(|command| !matches!(command, Command::Barrier(event) if event.point().is_none()));
        for command in &commands {
            if let Command::Launch(launch) = command {
                launch.plan.confirm_local_memory()?;
            }
            command
                .borrows()
                .into_iter()
                .try_for_each(|(region, access)| region.claim(&mut collected.loans, access))?;
        }
        collected.commands.extend(commands);
        if IS_RECORDING.get() {
            collected.deepest = collected.deepest.min(stack_pointer());
        }
        Ok(Event::recorded())
    }

    /// Adds the commands of a graph that the recorded code replays.
    pub(crate) fn add_graph(&self, graph: &Graph) -> Result<Event> {
        graph.premises.pass_on();
        self.add(graph.commands().collect())
    }
}

/// Marks this thread as recording, and ends the recording when it is dropped.
struct Session(Arc<Recording>);

impl Session {
    fn start() -> Result<Self> {
        if IS_RECORDING.replace(true) {
            return Err(nested_recording());
        }
        let loans = Loans::new(Holder::Recording(thread::current().id()));
        Ok(Self(Arc::new(Recording(Mutex::new(Some(Collected { commands: Vec::new(), loans, deepest: usize::MAX }))))))
    }

    /// Calls the recorded code once.
    fn trace(&self, code: &mut dyn FnMut(&Arc<Recording>) -> Result<()>) -> Result<Trace> {
        let (start, top) = (next_serial(), stack_pointer());
        // The code must not be inlined, since its variables would then lie above `top`.
        hint::black_box(code)(&self.0)?;
        let mut collected = lock(&self.0.0);
        let collected = collected.as_mut().expect("the session has not ended");
        Ok(Trace { start, commands: mem::take(&mut collected.commands), locals: collected.deepest..top })
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        *lock(&self.0.0) = None;
        IS_RECORDING.set(false);
        premises::stop_noting();
    }
}

/// Calls `code` twice, or as often as it takes to bring the buffers that it rotates back to where they began. If it has
/// added the same commands each time, fuses and compiles them.
pub(crate) fn record(
    device: &Device,
    gate: &Arc<Gate>,
    mut code: impl FnMut(&Arc<Recording>) -> Result<()>,
) -> Result<Graph> {
    let (session, closing) = (Session::start()?, Closing::new(gate));
    let mut call = || session.trace(&mut code).and_then(|trace| closing.confirm().map(|()| trace));
    let mut trace = call()?;
    let (mut rotation, mut calls) = (Rotation::new(trace.start), 1);
    premises::start_noting();
    // The last call has used the buffers as they were one step before the start. So a replay rotates them first.
    let mut commands = loop {
        let earlier = mem::replace(&mut trace, call()?);
        calls += 1;
        confirm_variables(&earlier).and_then(|()| confirm_variables(&trace))?;
        repetition::confirm(&earlier, &trace, &mut rotation)?;
        if let Some(cycles) = rotation.closed_after(calls) {
            break cycles;
        }
        if calls == MOST_CALLS {
            let what = format!("had still not put its buffers back where they began, after {MOST_CALLS} calls");
            return repetition::refuse(&what, "rotate fewer buffers");
        }
    };
    drop(closing);
    let premises = premises::stop_noting();
    premises.confirm()?;
    commands.extend(replayable(trace)?);

    let mut uses = BTreeMap::new();
    for command in &commands {
        if let Command::Launch(launch) = command {
            launch.plan.first_version(&launch.leaves)?;
        }
        for (region, access) in command.borrows() {
            uses.entry((region.identity(), access == Access::Read)).or_insert_with(|| (region.recorded(), access));
        }
    }
    let segments = Segment::of(device, commands)?;
    Ok(Graph { device: device.clone(), segments, uses: uses.into_values().collect(), premises })
}

/// Fails if a variable has been set since a command used it.
fn confirm_variables(trace: &Trace) -> Result<()> {
    let is_current = |launch: &Launch| launch.leaves_at(&mut Snapshot::default()) == launch.leaves;
    let text = "a variable is set while a graph that has used it is being recorded; a replay has one value";
    if trace.launches().all(is_current) { Ok(()) } else { Err(Error::recording(text)) }
}

/// The fused commands of a call, after those that reset the buffers which another call would make anew.
fn replayable(trace: Trace) -> Result<Vec<Command>> {
    let mut buffers = trace.own_buffers();
    let is_unseen = |uses: &[Borrow]| repetition::is_dropped(uses) && uses.iter().all(|(region, _)| region.is_blank());
    let unseen = buffers.iter().filter(|(_, uses)| is_unseen(uses)).map(|(&serial, uses)| (serial, uses.len()));
    let unseen = Temporaries::from_iter(unseen);
    buffers.values_mut().for_each(|uses| uses.retain(|&(_, access)| access != Access::Read));
    let mut written =
        Vec::from_iter(buffers.values().flat_map(|uses| repetition::distinct(uses)).map(Region::recorded));

    let Fused { commands, dropped } = fusion::fuse(trace.commands, &unseen);
    written.retain(|region| !dropped.contains(&region.serial()));
    written.into_iter().map(restoring).chain(commands.into_iter().map(Ok)).collect()
}

/// A command that puts back what a region holds now.
fn restoring(region: Region) -> Result<Command> {
    Ok(if region.is_blank() {
        Command::Clear(region)
    } else {
        Command::Copy { from: region.snapshot()?.recorded(), to: region }
    })
}
