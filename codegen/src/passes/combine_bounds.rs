//! Tests the indices of neighbouring elements against their length with one comparison.
//!
//! `x[i]`, `x[i + 1]` and `x[i + 9]` are all inside a slice of 100 just when `i < 91`. That also holds if the sums wrap.
//! An interpolation thus pays for one check, and its loads follow each other without a branch.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::wrap;
use crate::ir::{BinaryOp, Builder, CompareOp, Exit, Inst, Kernel, Label, Op, Region, Scalar, Stmt, Value};

pub(super) fn combine_bounds(kernel: &mut Kernel) {
    let mut definitions = Definitions::default();
    kernel.body.for_each_inst(|inst| definitions.0.extend(inst.result.map(|result| (result.into(), inst.clone()))));
    kernel.rewrite(|ir, stmts| {
        let mut tests = definitions.tests(&stmts).into_iter();
        for mut stmt in stmts {
            if let Stmt::If(condition, _) = &mut stmt
                && let Some(test) = tests.next().filter(|test| test.has_changed)
            {
                *condition = test.emit(ir);
            }
            ir.push(stmt);
        }
    });
}

/// A constant length, and an integer near which indices are compared with that. The length has the type that they have.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Bound {
    len: Value,
    root: Value,
}

/// The condition of an `If`, as the reasons of which any suffices.
#[derive(Default)]
struct Test {
    /// For each bound, the least and the greatest offset from its root.
    windows: Vec<(Bound, [i128; 2])>,
    others: Vec<Value>,
    has_changed: bool,
}

impl Test {
    fn emit(self, ir: &mut Builder) -> Value {
        let mut reasons = self.others;
        for (Bound { len, root }, [least, greatest]) in self.windows {
            let [offset, span] = [least, greatest - least].map(|number| Value::constant(len.ty(), number as u64));
            let (root, room) = (ir.convert(root, len.ty()), ir.binary(BinaryOp::Sub, len, span));
            let first = ir.binary(BinaryOp::Add, root, offset);
            reasons.push(ir.compare(CompareOp::Le, room, first));
        }
        ir.any_of(reasons)
    }
}

#[derive(Default)]
struct Definitions(FxHashMap<Value, Inst>);

impl Definitions {
    /// The test of each `If`. One takes over the neighbours of its indices from those after it, while they lead to the
    /// same place and nothing happens between them.
    fn tests(&self, stmts: &[Stmt]) -> Vec<Test> {
        let (mut tests, mut way_out) = (Vec::<Test>::new(), None);
        // The test and the window that each bound may join.
        let mut open = FxHashMap::<Bound, (usize, usize)>::default();
        for stmt in stmts {
            let Stmt::If(condition, body) = stmt else {
                if !stmt.is_pure() && !matches!(stmt, Stmt::Inst(Inst { op: Op::Load(_), .. })) {
                    open.clear();
                }
                continue;
            };
            let own_way = jump(body);
            if std::mem::replace(&mut way_out, own_way) != own_way || own_way.is_none() {
                open.clear();
            }
            let own = tests.len();
            tests.push(Test::default());
            for reason in self.reasons(*condition) {
                let Some((bound, offset)) = self.bound(reason) else {
                    tests[own].others.push(reason);
                    continue;
                };
                if let Some(&(test, window)) = open.get(&bound)
                    && let [least, greatest] = &mut tests[test].windows[window].1
                    && offset.max(*greatest) - offset.min(*least) < bound.len.bits().unwrap_or(0).into()
                {
                    (*least, *greatest) = (offset.min(*least), offset.max(*greatest));
                    (tests[test].has_changed, tests[own].has_changed) = (true, true);
                } else {
                    open.insert(bound, (own, tests[own].windows.len()));
                    tests[own].windows.push((bound, [offset; 2]));
                }
            }
        }
        tests
    }

    /// The leaves of a tree of `Or`s.
    fn reasons(&self, condition: Value) -> Vec<Value> {
        let (mut reasons, mut rest, mut seen) = (Vec::new(), vec![condition], FxHashSet::default());
        while let Some(reason) = rest.pop() {
            match self.0.get(&reason) {
                _ if !seen.insert(reason) => {}
                Some(Inst { op: Op::Binary(BinaryOp::Or), args, .. }) => rest.extend(args),
                _ => reasons.push(reason),
            }
        }
        reasons
    }

    /// Takes `len <= root + offset` apart.
    fn bound(&self, reason: Value) -> Option<(Bound, i128)> {
        let Inst { op: Op::Compare(CompareOp::Le), args, .. } = self.0.get(&reason)? else { return None };
        let (len, ty) = (args[0], args[0].ty());
        // With a greater length, an index could wrap and pass.
        len.bits().filter(|&len| matches!(ty, Scalar::U32 | Scalar::U64) && len <= ty.mask() / 2)?;
        let (mut root, mut offset) = (args[1], 0);
        while let Some(Inst { op, args, .. }) = self.0.get(&root) {
            match (op, args.last().and_then(|last| last.bits())) {
                (Op::Binary(BinaryOp::Add), Some(bits)) => offset += i128::from(bits),
                (Op::Binary(BinaryOp::Sub), Some(bits)) => offset -= i128::from(bits),
                (Op::Convert(_), _) if args[0].ty().is_integer() && args[0].ty().size() >= ty.size() => {}
                _ => break,
            }
            root = args[0];
        }
        Some((Bound { len, root }, wrap(offset, ty)))
    }
}

/// The jump that is all of a region, if that is so.
fn jump(region: &Region) -> Option<(Label, &[Value])> {
    match (&region.stmts[..], &region.exit) {
        ([], Exit::Jump(label, args)) => Some((*label, args)),
        _ => None,
    }
}
