//! A native graph: a chain of kernel nodes, and after it a small launch that collects their faults.

use super::Function;
use super::blocks::Blocks;
use super::memory::address;
use super::stream::{FINE_GRAINED, GpuStream, pointers, words};
use super::{Address, Context, LaunchConfig, Owned, handle};
use crate::backends::staging;
use crate::base::Result;
use crate::driver::fault_slots::{FLAG, RECORD};
use crate::driver::{Dispatch, MemoryRange, NativeGraph, Param, Stream, own};

const _: () = assert!(FLAG == 4 && RECORD == 256, "the collectors have these numbers");

pub(super) struct GpuGraph {
    context: Context,
    collector: Function,
    graph: Option<Instance>,
    /// The graph's own fault slots, unless no launch can panic.
    reports: Option<Reports>,
    /// The launches, if they go to the stream one by one because one of them needs [copies](staging) around it.
    apart: Vec<Apart>,
}

/// A [`Dispatch`] that owns its parts.
struct Apart {
    function: Function,
    groups: [u32; 3],
    local_memory: usize,
    params: Vec<Param>,
    slot: usize,
    slots: usize,
}

impl Apart {
    fn new(&Dispatch { executable, groups, local_memory, params, slot, slots }: &Dispatch) -> Self {
        Self { function: own::<Function>(executable).clone(), groups, local_memory, params: params.into(), slot, slots }
    }

    fn issue(&self, stream: &dyn Stream, first_slot: usize) -> Result<()> {
        let Self { ref function, groups, local_memory, ref params, slot, slots } = *self;
        stream.launch(&Dispatch { executable: function, groups, local_memory, params, slot: first_slot + slot, slots })
    }
}

fn needs_copies(launch: &Dispatch) -> bool {
    !staging::on_host(FINE_GRAINED, launch.params, &own::<Function>(launch.executable).staged).is_empty()
}

/// A graph's own fault slots.
#[derive(Clone, Copy)]
struct Reports {
    slots: usize,
    flags: Address,
    records: Address,
}

struct Instance {
    executable: Owned<handle::GraphExec>,
    /// Each node's handle, with what that node launches in the executable.
    nodes: Vec<(handle::GraphNode, Node)>,
    /// The graph that the executable was made from. It owns the nodes, which still describe the first launches.
    _template: (Owned<handle::Graph>, Vec<Function>),
    /// How many times a node has been set anew.
    updates: usize,
}

// SAFETY: the driver's handles can be used from any thread, and a graph's from one at a time.
unsafe impl Send for Instance {}

#[derive(PartialEq)]
struct Node {
    function: Function,
    groups: [u32; 3],
    local_memory: usize,
    words: Vec<u64>,
}

impl Node {
    fn new(launch: &Dispatch, Reports { flags, records, .. }: Reports) -> Self {
        let Dispatch { executable, groups, local_memory, params, slot, .. } = *launch;
        let words = words(params, flags + (slot * FLAG) as u64, records + (slot * RECORD) as u64).collect();
        Self { function: own::<Function>(executable).clone(), groups, local_memory, words }
    }

    /// Calls `work` with the node in the driver's form.
    fn describe<T>(&mut self, work: impl FnOnce(&LaunchConfig) -> T) -> T {
        let mut params = Vec::from_iter(pointers(&mut self.words));
        work(&self.function.launch(self.groups, self.local_memory, &mut params))
    }
}

impl Instance {
    fn new(context: Context, launches: impl Iterator<Item = Node>) -> Result<Self> {
        let (api, _entered) = (context.api, context.enter()?);
        // SAFETY: the graph is destroyed by its own function.
        let template = unsafe { Owned::new(context, |graph| (api.create_graph)(graph), api.destroy_graph) }?;
        let mut nodes = Vec::<(handle::GraphNode, Node)>::new();
        for mut node in launches {
            let previous = nodes.last().map(|(previous, _)| previous);
            // SAFETY: the previous node is in the graph, and the driver copies the parameters.
            let handle = node.describe(|launch| unsafe { (api.add_node)(template.handle, previous, launch) })?;
            nodes.push((handle, node));
        }
        // SAFETY: the executable is destroyed by its own function, which lets the launches that are under way finish.
        let executable = unsafe {
            let instantiate = |executable| (api.instantiate)(executable, template.handle);
            Owned::new(context, instantiate, api.destroy_executable)
        }?;
        let functions = nodes.iter().map(|(_, node)| node.function.clone()).collect();
        Ok(Self { executable, nodes, _template: (template, functions), updates: 0 })
    }

    /// Whether the edges suit these launches. An update cannot change them.
    fn has_edges_for(&self, launches: &[Dispatch]) -> bool {
        let starts_early = launches.iter().map(|launch| own::<Function>(launch.executable).starts_early);
        starts_early.eq(self.nodes.iter().map(|(_, node)| node.function.starts_early))
    }

    fn update(&mut self, launches: impl Iterator<Item = Node>) -> Result<()> {
        let (api, executable) = (self.executable.api(), self.executable.enter()?);
        for ((handle, old), mut new) in self.nodes.iter_mut().zip(launches).filter(|((_, old), new)| old != new) {
            // SAFETY: the node is one of the executable's template. What has been launched is not affected.
            new.describe(|new| unsafe { (api.set_node)(*executable, *handle, new) })?;
            *old = new;
            self.updates += 1;
        }
        Ok(())
    }
}

impl GpuGraph {
    pub(super) fn new(context: Context, collector: Function) -> Self {
        Self { context, collector, graph: None, reports: None, apart: Vec::new() }
    }
}

impl NativeGraph for GpuGraph {
    fn set(&mut self, launches: &[Dispatch], reports: MemoryRange) -> Result<()> {
        self.apart.clear();
        if launches.iter().any(needs_copies) {
            self.apart.extend(launches.iter().map(Apart::new));
            return Ok(());
        }
        let (slots, records) = (reports.size / (RECORD + FLAG), address(reports));
        let reports = Reports { slots, flags: records + (slots * RECORD) as u64, records };
        let nodes = launches.iter().map(|launch| Node::new(launch, reports));
        let can_panic = launches.iter().flat_map(|launch| launch.params).any(|it| matches!(it, Param::FaultRecord));
        self.reports = can_panic.then_some(reports);
        self.collector.blocks = Blocks::whole(slots as u32);
        match &mut self.graph {
            Some(graph) if graph.has_edges_for(launches) && graph.updates < self.context.api.most_updates => {
                graph.update(nodes)
            }
            other => Instance::new(self.context, nodes).map(|graph| *other = Some(graph)),
        }
    }

    fn issue(&self, stream: &dyn Stream, slot: usize) -> Result<()> {
        if !self.apart.is_empty() {
            return self.apart.iter().try_for_each(|launch| launch.issue(stream, slot));
        }
        let graph = self.graph.as_ref().expect("it has been set");
        // SAFETY: each node is a launch such as a stream is given, and its memory is kept as a `MemoryRange` has to be.
        unsafe { (self.context.api.launch_graph)(graph.executable.handle, *own::<GpuStream>(stream).enter()?) }?;
        let Some(Reports { slots, flags, records }) = self.reports else { return Ok(()) };
        let params = &[Param::Bits(flags), Param::Bits(records), Param::FaultRecord];
        stream.launch(&Dispatch { executable: &self.collector, groups: [1; 3], local_memory: 0, params, slot, slots })
    }
}
