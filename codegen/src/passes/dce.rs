//! Dead code elimination: removes instructions, label parameters and kernel parameters on which nothing depends.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::Spaces;
use crate::ir::{Exit, Kernel, Label, Op, Operands, Stmt, Value, Var};

pub(super) fn eliminate_dead_code(kernel: &mut Kernel) {
    let live = live_variables(kernel);
    let is_live = |params: &[Var]| params.iter().map(|param| live.contains(param)).collect::<Vec<_>>();
    kernel.params.retain(|param| live.contains(&param.var));
    kernel.body.visit_mut(&mut |region| {
        region.stmts.retain_mut(|stmt| match stmt {
            Stmt::Inst(inst) => inst.op.has_effect() || inst.result.is_some_and(|result| live.contains(&result)),
            Stmt::If(..) => true,
            Stmt::Block(block) => {
                block.retain_params(&is_live(&block.params));
                true
            }
        });
        if let Exit::Loop(node, _) = &region.exit {
            region.exit.retain_params(&is_live(&node.params));
        }
    });
}

/// The sanitizer is to see every read that can race, even one whose value is dropped.
fn watched_loads(kernel: &Kernel) -> Vec<Value> {
    let mut loaded = Vec::new();
    if kernel.sanitizer_info.is_some() {
        let spaces = Spaces::of(kernel);
        kernel.body.for_each_inst(|inst| {
            if matches!(inst.op, Op::Load(_)) && spaces.may_race(inst.args[0]) {
                loaded.extend(inst.result.map(Value::from));
            }
        });
    }
    loaded
}

fn live_variables(kernel: &Kernel) -> FxHashSet<Var> {
    let mut needed = watched_loads(kernel);
    let mut inputs: FxHashMap<Var, Operands> = FxHashMap::default();
    let mut params: FxHashMap<Label, &[Var]> = FxHashMap::default();
    kernel.body.visit(&mut |region| {
        for stmt in &region.stmts {
            match stmt {
                Stmt::Inst(inst) if inst.op.has_effect() => needed.extend(&inst.args),
                Stmt::Inst(inst) => inputs.extend(inst.result.map(|result| (result, inst.args.clone()))),
                Stmt::If(condition, _) => needed.push(*condition),
                Stmt::Block(block) => _ = params.insert(block.label, &block.params),
            }
        }
        let (label, args) = match &region.exit {
            Exit::Jump(label, args) => (*label, args),
            Exit::Loop(node, first) => {
                params.insert(node.label, &node.params);
                (node.label, first)
            }
            Exit::Return | Exit::Abort => return,
        };
        for (&param, &arg) in params[&label].iter().zip(args) {
            inputs.entry(param).or_default().push(arg);
        }
    });

    let mut live = FxHashSet::default();
    while let Some(value) = needed.pop() {
        if let Value::Var(var) = value
            && live.insert(var)
        {
            needed.extend(inputs.remove(&var).unwrap_or_default());
        }
    }
    live
}
