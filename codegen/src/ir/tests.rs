//! The printer, the verifier and uniformity, on small kernels built by hand.

use super::*;
use crate::analysis::{Spread, Uniformity};

const SHAPE: GroupShape = GroupShape { local: [1, 1, 11], width: 4 };

fn kernel(build: impl FnOnce(&mut Builder)) -> Kernel {
    let mut kernel = Kernel::new("test".into(), SHAPE);
    kernel.body = Builder::new(&mut kernel).region(|ir| {
        build(ir);
        Exit::Return
    });
    kernel
}

fn is_first(ir: &mut Builder, id: Id) -> Value {
    let id = ir.id(id);
    ir.compare(CompareOp::Eq, id, 0_u32)
}

#[test]
fn the_verifier_enforces_each_rule() {
    let complaint = |build: fn(&mut Builder)| verify_converged(&kernel(build)).unwrap_err();
    let out_of_scope = complaint(|ir| {
        let mut inner = false.into();
        ir.when(true.into(), |ir| inner = is_first(ir, Id::Lane));
        ir.not(inner);
    });
    assert!(out_of_scope.contains("out of its scope"));
    let twice = complaint(|ir| {
        let var = ir.kernel.var(Scalar::U32);
        (0..2).for_each(|_| ir.inst(Some(var), Op::Id(Id::Lane), &[]));
    });
    assert!(twice.contains("defined twice"));
    assert!(complaint(|ir| ir.exit_if(true.into(), Exit::jump(Label(9)))).contains("not around it"));
    assert!(
        complaint(|ir| ir.block(vec![], |_, end| Exit::Jump(end, vec![true.into()]))).contains("do not fit its label")
    );
    assert!(complaint(|ir| ir.exit_if(1_u32.into(), Exit::Abort)).contains("not a bool"));
    assert!(complaint(|ir| ir.store(1_u64.into(), 1_u32)).contains("[U64, U32] do not fit"));
    assert!(complaint(|ir| ir.store(Value::Address(AllocationId(0), 0), true)).contains("no allocation"));
    assert!(complaint(|ir| ir.effect(Op::Muster, &[Value::zero(Scalar::Ptr)])).contains("not expanded"));
}

#[test]
fn a_barrier_needs_a_condition_that_its_group_agrees_on() {
    for (id, widest) in
        [(Id::Group(2), Some(Scope::WorkGroup)), (Id::SubGroup, Some(Scope::SubGroup)), (Id::Lane, None)]
    {
        for scope in [Scope::SubGroup, Scope::WorkGroup] {
            let guarded = kernel(|ir| {
                let condition = is_first(ir, id);
                ir.when(condition, |ir| ir.effect(Op::Barrier(scope), &[]));
            });
            let after_a_panic = kernel(|ir| {
                let condition = is_first(ir, id);
                ir.exit_if(condition, Exit::Abort);
                ir.effect(Op::Barrier(scope), &[]);
            });
            assert_eq!(
                [guarded, after_a_panic].map(|kernel| verify_converged(&kernel).is_ok()),
                [Some(scope) <= widest; 2]
            );
        }
    }
}

#[test]
fn a_counter_is_uniform_in_a_loop_that_items_leave_at_different_times_but_not_after_it() {
    let mut counters = Vec::new();
    let kernel = kernel(|ir| {
        let (label, [round, last]) = (ir.kernel.label(), [(); 2].map(|()| ir.kernel.var(Scalar::U32)));
        ir.block(vec![last], |ir, end| {
            let body = ir.region(|ir| {
                let lane = ir.id(Id::Lane);
                let done = ir.compare(CompareOp::Eq, lane, round);
                ir.exit_if(done, Exit::Jump(end, vec![round.into()]));
                Exit::Jump(label, vec![ir.binary(BinaryOp::Add, round.into(), 1_u32)])
            });
            Exit::Loop(Box::new(Labelled { label, params: vec![round], body }), vec![0_u32.into()])
        });
        counters.extend([round, last]);
    });
    let uniformity = Uniformity::of(&kernel);
    assert_eq!([0, 1].map(|index| uniformity.value(counters[index].into())), [Spread::Uniform, Spread::ByItem]);
}

#[test]
fn the_printer_shows_a_whole_kernel() {
    let mut kernel = Kernel::new("count".into(), SHAPE);
    let (out, cell) = (kernel.param(Source::WriteBuffer(0), Scalar::Ptr), kernel.allocate(8, 4, Storage::Local));
    let (round, label) = (kernel.var(Scalar::I32), kernel.label());
    kernel.body = Builder::new(&mut kernel).region(|ir| {
        ir.block(vec![], |ir, end| {
            let body = ir.region(|ir| {
                let done = ir.compare(CompareOp::Lt, round, Value::constant(Scalar::I32, -2_i64 as u64));
                ir.exit_if(done, Exit::jump(end));
                let second = ir.advance(cell, 4);
                let old = ir.value(Op::Atomic(AtomicOp::Fetch(BinaryOp::Add)), &[second, round.into()]);
                ir.at = Location { file: "count.rs", line: 3, column: 5 };
                ir.store(out, old);
                Exit::Jump(label, vec![old])
            });
            Exit::Loop(Box::new(Labelled { label, params: vec![round], body }), vec![Value::zero(Scalar::I32)])
        });
        Exit::Return
    });
    let expected = "\
kernel count [1, 1, 11] width 4
  %0: ptr = write_buffer(0)
  @0 = local 8 bytes align 4
{
  block '0 {
    loop '1 %1: i32 = 0 {
      %2: bool = lt %1, -2
      if %2 {
        jump '0
      }
      %3: i32 = atomic(add) @0+4, %1
      store %0, %3                                       ; count.rs:3:5
      jump '1 %3
    }
  }
  return
}
";
    assert_eq!(kernel.to_string(), expected);
}
