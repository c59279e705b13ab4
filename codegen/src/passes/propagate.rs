//! Value range propagation: replaces what [`Ranges`] has found to be a constant, or equal to an earlier value.

use rustc_hash::FxHashMap;

use crate::analysis::{Affine, Given, Ranges};
use crate::ir::{Exit, Kernel, Region, Scalar, Stmt, Value, Var};

/// The result is right only for launches of which `given` is true.
pub(super) fn propagate_ranges(kernel: &mut Kernel, given: Given) {
    let ranges = Ranges::of(kernel, given);
    let mut pass = Propagate { ranges, numbered: FxHashMap::default(), replaced: FxHashMap::default() };
    for param in &kernel.params {
        pass.define(param.var);
    }
    pass.region(&mut kernel.body);
    kernel.body.substitute(&pass.replaced);
}

type Number = (Affine, Scalar);

struct Propagate {
    ranges: Ranges,
    /// The integers that dominate the current statement, by their forms.
    numbered: FxHashMap<Number, Var>,
    replaced: FxHashMap<Var, Value>,
}

impl Propagate {
    /// Returns the variable's number if it is the first to have it.
    fn define(&mut self, var: Var) -> Option<Number> {
        if let Some(constant) = self.ranges.interval(var.into()).only() {
            self.replaced.insert(var, Value::constant(var.ty, constant as u64));
            return None;
        }
        let number = var.ty.is_integer().then(|| (self.ranges.affine(var.into()), var.ty))?;
        if let Some(&earlier) = self.numbered.get(&number) {
            self.replaced.insert(var, earlier.into());
            return None;
        }
        self.numbered.insert(number.clone(), var);
        Some(number)
    }

    fn region(&mut self, region: &mut Region) {
        let mut numbers = Vec::new();
        for stmt in &mut region.stmts {
            match stmt {
                Stmt::If(condition, body) => {
                    *condition = self.ranges.decided(body).map_or(*condition, Value::from);
                    self.region(body);
                }
                Stmt::Block(block) => self.region(&mut block.body),
                Stmt::Inst(_) => {}
            }
            numbers.extend(stmt.results().iter().filter_map(|&result| self.define(result)));
        }
        if let Exit::Loop(node, _) = &mut region.exit {
            numbers.extend(node.params.iter().filter_map(|&param| self.define(param)));
            self.region(&mut node.body);
        }
        for number in &numbers {
            self.numbered.remove(number);
        }
    }
}
