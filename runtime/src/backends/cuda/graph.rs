//! A native graph: a chain of kernel nodes, and after it a small launch that collects their faults.

use std::ptr;

use super::api::{Context, Owned, call};
use super::blocks::Blocks;
use super::memory::address;
use super::module::Function;
use super::stream::{CudaStream, pointers, words};
use super::sys::{self, CUDA_KERNEL_NODE_PARAMS, CUdeviceptr};
use crate::base::Result;
use crate::driver::fault_slots::{FLAG, RECORD};
use crate::driver::{Dispatch, MemoryRange, NativeGraph, Param, Stream, own};

pub(super) fn collector(context: Context) -> Result<Function> {
    const { assert!(FLAG == 4 && RECORD == 256, "the PTX has these numbers") };
    Function::assemble(context, include_str!("collect.ptx"), "collect", 1, 0)
}

pub(super) struct CudaGraph {
    context: Context,
    collector: Function,
    graph: Option<Instance>,
    /// The graph's own fault slots, unless no launch can panic.
    reports: Option<Reports>,
}

/// A graph's own fault slots.
#[derive(Clone, Copy)]
struct Reports {
    slots: usize,
    flags: CUdeviceptr,
    records: CUdeviceptr,
}

struct Instance {
    executable: Owned<sys::CUgraphExec>,
    /// Each node's handle, with what that node launches in the executable.
    nodes: Vec<(sys::CUgraphNode, Node)>,
    /// The graph that the executable was made from. It owns the nodes, which still describe the first launches.
    _template: (Owned<sys::CUgraph>, Vec<Function>),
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
    fn describe<T>(&mut self, work: impl FnOnce(&CUDA_KERNEL_NODE_PARAMS) -> T) -> T {
        let ([x, y, z], threads) = self.function.blocks.grid(self.groups);
        let mut params = Vec::from_iter(pointers(&mut self.words));
        work(&CUDA_KERNEL_NODE_PARAMS {
            func: self.function.handle,
            gridDimX: x,
            gridDimY: y,
            gridDimZ: z,
            blockDimX: threads,
            blockDimY: 1,
            blockDimZ: 1,
            sharedMemBytes: self.local_memory as u32,
            kernelParams: params.as_mut_ptr(),
            extra: ptr::null_mut(),
            kern: ptr::null_mut(),
            ctx: ptr::null_mut(),
        })
    }
}

impl Instance {
    fn new(context: Context, launches: impl Iterator<Item = Node>) -> Result<Self> {
        let _entered = context.enter()?;
        // SAFETY: the graph is destroyed by its own function.
        let template = unsafe { Owned::new(context, |graph| call!(cuGraphCreate(graph, 0)), sys::cuGraphDestroy) }?;
        let mut nodes = Vec::<(sys::CUgraphNode, Node)>::new();
        for mut node in launches {
            let (mut handle, previous) = (ptr::null_mut(), nodes.last().map(|(previous, _)| previous));
            let (overlapped, awaited) = if node.function.starts_early { (previous, None) } else { (None, previous) };
            let (after, count) = awaited.map_or((ptr::null(), 0), |previous| (ptr::from_ref(previous), 1));
            // SAFETY: the previous node is in the graph, and the driver copies the parameters.
            node.describe(|node| unsafe {
                call!(cuGraphAddKernelNode_v2(&raw mut handle, template.handle, after, count, node))
            })?;
            if let Some(previous) = overlapped {
                let edge = sys::CUgraphEdgeData {
                    from_port: sys::CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC as u8,
                    to_port: 0,
                    type_: sys::CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC as u8,
                    reserved: [0; 5],
                };
                // SAFETY: both nodes are in the graph, and the later one waits for the earlier by itself.
                unsafe {
                    call!(cuGraphAddDependencies_v2(template.handle, previous, &raw const handle, &raw const edge, 1))
                }?;
            }
            nodes.push((handle, node));
        }
        // SAFETY: the executable is destroyed by its own function, which lets the launches that are under way finish.
        let executable = unsafe {
            let instantiate = |executable| call!(cuGraphInstantiateWithFlags(executable, template.handle, 0));
            Owned::new(context, instantiate, sys::cuGraphExecDestroy)
        }?;
        let functions = nodes.iter().map(|(_, node)| node.function.clone()).collect();
        Ok(Self { executable, nodes, _template: (template, functions) })
    }

    /// Whether the edges suit these launches. An update cannot change them.
    fn has_edges_for(&self, launches: &[Dispatch]) -> bool {
        let starts_early = launches.iter().map(|launch| own::<Function>(launch.executable).starts_early);
        starts_early.eq(self.nodes.iter().map(|(_, node)| node.function.starts_early))
    }

    fn update(&mut self, launches: impl Iterator<Item = Node>) -> Result<()> {
        let executable = self.executable.enter()?;
        for ((handle, old), mut new) in self.nodes.iter_mut().zip(launches).filter(|((_, old), new)| old != new) {
            // SAFETY: the node is one of the executable's template. What has been launched is not affected.
            new.describe(|new| unsafe { call!(cuGraphExecKernelNodeSetParams_v2(*executable, *handle, new)) })?;
            *old = new;
        }
        Ok(())
    }
}

impl CudaGraph {
    pub(super) fn new(context: Context, collector: Function) -> Self {
        Self { context, collector, graph: None, reports: None }
    }
}

impl NativeGraph for CudaGraph {
    fn set(&mut self, launches: &[Dispatch], reports: MemoryRange) -> Result<()> {
        let (slots, records) = (reports.size / (RECORD + FLAG), address(reports));
        let reports = Reports { slots, flags: records + (slots * RECORD) as u64, records };
        let nodes = launches.iter().map(|launch| Node::new(launch, reports));
        let can_panic = launches.iter().flat_map(|launch| launch.params).any(|it| matches!(it, Param::FaultRecord));
        self.reports = can_panic.then_some(reports);
        self.collector.blocks = Blocks::whole(slots as u32);
        match &mut self.graph {
            Some(graph) if graph.has_edges_for(launches) => graph.update(nodes),
            other => Instance::new(self.context, nodes).map(|graph| *other = Some(graph)),
        }
    }

    fn issue(&self, stream: &dyn Stream, slot: usize) -> Result<()> {
        let graph = self.graph.as_ref().expect("it has been set");
        // SAFETY: each node is a launch such as a stream is given, and its memory is kept as a `MemoryRange` has to be.
        unsafe { call!(cuGraphLaunch(graph.executable.handle, *own::<CudaStream>(stream).enter()?)) }?;
        let Some(Reports { slots, flags, records }) = self.reports else { return Ok(()) };
        let params = &[Param::Bits(flags), Param::Bits(records), Param::FaultRecord];
        stream.launch(&Dispatch { executable: &self.collector, groups: [1; 3], local_memory: 0, params, slot, slots })
    }
}
