//! Partial evaluation: runs a kernel on the values that are known, and down both ways of any other branch.

use crate::ir::{Exit, GroupShape, Inst, Kernel, Label, Labelled, Op, Region, Stmt, Value, evaluate};

/// The bits of some values, where those are known.
pub(super) type Values = Vec<Option<u64>>;

/// What is known whichever of two paths is taken.
pub(super) fn agreed(one: Values, other: Values) -> Values {
    one.into_iter().zip(other).map(|(x, y)| x.filter(|_| x == y)).collect()
}

/// The result of arithmetic whose operands are all known.
pub(super) fn computed(inst: &Inst, known: impl Fn(Value) -> Option<u64>) -> Option<u64> {
    let ty = inst.args.first().filter(|_| inst.op.is_arithmetic())?.ty();
    let mut bits = [0; 3];
    for (bits, &arg) in bits.iter_mut().zip(&inst.args) {
        *bits = known(arg)?;
    }
    evaluate(inst.op, ty, bits)
}

/// What an evaluation has found so far.
pub(super) struct State {
    shape: GroupShape,
    /// The linear local id of the item that is run, if the evaluation is for one item.
    item: Option<u32>,
    /// The value of each variable, by its id.
    known: Values,
    /// The jumps that may have been taken, and whose label has not been reached yet.
    pub jumps: Vec<(Label, Values)>,
    /// The number of returns that may have been taken.
    pub returns: usize,
}

impl State {
    pub(super) fn new(kernel: &Kernel, item: Option<u32>) -> Self {
        Self { shape: kernel.shape, item, known: vec![None; kernel.names as usize], jumps: Vec::new(), returns: 0 }
    }

    fn value(&self, value: Value) -> Option<u64> {
        if let Value::Var(var) = value { self.known[var.id as usize] } else { value.bits() }
    }

    pub(super) fn values(&self, values: &[Value]) -> Values {
        values.iter().map(|&value| self.value(value)).collect()
    }

    fn define(&mut self, node: &Labelled, values: Values) {
        node.params.iter().zip(values).for_each(|(param, value)| self.known[param.id as usize] = value);
    }

    fn run(&mut self, inst: &Inst) {
        let Some(result) = inst.result else { return };
        self.known[result.id as usize] = match (inst.op, self.item) {
            (Op::Id(id), Some(item)) => self.shape.id(id, item).map(u64::from),
            // What is found of an item has to hold on every device, and a device may round floats in its own way.
            (_, Some(_)) if inst.args.first().is_some_and(|first| first.ty().is_float()) => None,
            _ => computed(inst, |arg| self.value(arg)),
        };
    }
}

/// An analysis that evaluates a kernel. It decides how far to follow checks and loops, and when to stop.
pub(super) trait PartialEvaluator {
    /// Why an evaluation ends early.
    type Stop;

    fn state(&mut self) -> &mut State;

    /// Accounts for one instruction that has been run.
    fn spend(&mut self) -> Result<(), Self::Stop>;

    /// Handles the body of a check that may fail.
    fn check(&mut self, site: u32, body: &Region) -> Result<(), Self::Stop>;

    /// Runs a loop, by calling [`round`](Self::round).
    fn looped(&mut self, node: &Labelled, first: Values) -> Result<(), Self::Stop>;

    fn region(&mut self, region: &Region) -> Result<(), Self::Stop> {
        for stmt in &region.stmts {
            match stmt {
                Stmt::Inst(inst) => {
                    self.state().run(inst);
                    self.spend()?;
                }
                Stmt::If(condition, body) => {
                    let taken = self.state().value(*condition).map(|bits| bits != 0);
                    match stmt.check_site() {
                        _ if taken == Some(false) => {}
                        Some(site) => self.check(site, body)?,
                        None => self.region(body)?,
                    }
                    if taken == Some(true) {
                        return Ok(());
                    }
                }
                Stmt::Block(block) => match self.arrivals(block)? {
                    Some(results) => self.state().define(block, results),
                    None => return Ok(()),
                },
            }
        }
        let state = self.state();
        match &region.exit {
            Exit::Jump(label, args) => state.jumps.push((*label, state.values(args))),
            Exit::Loop(node, first) => {
                let first = state.values(first);
                self.looped(node, first)?;
            }
            Exit::Return => state.returns += 1,
            Exit::Abort => {}
        }
        Ok(())
    }

    /// Runs the body of a block or a loop. Returns what the jumps to its label agree on, if there may be any.
    fn arrivals(&mut self, node: &Labelled) -> Result<Option<Values>, Self::Stop> {
        let start = self.state().jumps.len();
        self.region(&node.body)?;
        let arrivals = self.state().jumps.extract_if(start.., |(label, _)| *label == node.label);
        Ok(arrivals.map(|(_, args)| args).reduce(agreed))
    }

    /// Runs one round of a loop. Returns the arguments of the next, if there may be one.
    fn round(&mut self, node: &Labelled, args: Values) -> Result<Option<Values>, Self::Stop> {
        self.state().define(node, args);
        self.arrivals(node)
    }
}
