//! The analyses, on small kernels in the IR's text.

use super::*;
use crate::ir::{Exit, Kernel, Op, Scalar, Value};

fn kernel(params: &str, body: &str) -> Kernel {
    format!("kernel test [1, 1, 11] width 4\n{params}\n{{\n{body}\n}}").parse().unwrap()
}

#[test]
fn a_barrier_needs_a_condition_that_its_group_agrees_on() {
    for (id, agreed) in [("group(2)", [true, true]), ("sub_group", [true, false]), ("lane", [false, false])] {
        for (scope, is_agreed) in ["sub_group", "work_group"].into_iter().zip(agreed) {
            let test = format!("%id: u32 = id({id})\n %first: bool = eq %id, 0\n if %first {{");
            let guarded = format!("{test}\n barrier({scope})\n return\n }}\n return");
            let after_a_panic = format!("{test}\n abort\n }}\n barrier({scope})\n return");
            for body in [guarded, after_a_panic] {
                assert_eq!(
                    Uniformity::of(&kernel("", &body)).divergent_collective(false).is_none(),
                    is_agreed,
                    "{body}"
                );
            }
        }
    }
}

#[test]
fn a_counter_is_uniform_in_a_loop_that_items_leave_at_different_times_but_not_after_it() {
    let body = "%last: u32 = block 'end {
          loop 'again %round: u32 = 0_u32 {
            %lane: u32 = id(lane)
            %done: bool = eq %lane, %round
            if %done {
              jump 'end %round
            }
            %next: u32 = add %round, 1
            jump 'again %next
          }
        }
        return";
    let kernel = kernel("", body);
    let (block, uniformity) = (&kernel.body.stmts[0], Uniformity::of(&kernel));
    let counters = [block.inner().unwrap().looped().unwrap().params[0], block.results()[0]];
    assert_eq!(counters.map(|counter| uniformity.value(counter.into())), [Spread::Uniform, Spread::ByItem]);
}

/// A loop from `first` while the counter is below `end`, whose body has `%i` and gives `%next`.
fn counting(first: &str, end: &str, body: &str) -> Kernel {
    let params = "%x: ptr = read_buffer(0) align 16 stride 4\n %n: u64 = leaf(0)\n %byte: u8 = leaf(1)";
    let body = format!(
        "%small: u64 = convert %byte
        loop 'again %i: u64 = {first} {{
          %done: bool = le {end}, %i
          if %done {{
            return
          }}
          {body}
          jump 'again %next
        }}"
    );
    kernel(params, &body)
}

#[test]
fn a_loop_has_its_steps_and_its_trip_count() {
    let describe = |first, end, step: &str| {
        let kernel = counting(first, end, &format!("%next: u64 = {step}"));
        let (ranges, Exit::Loop(node, _)) = (Ranges::of(&kernel, Given::NOTHING), &kernel.body.exit) else { panic!() };
        let steps = Vec::from_iter(ranges.steps(node.label).map(Affine::as_constant));
        (steps, ranges.counted(node.label).map(|counted| counted.trips.clone()))
    };
    assert_eq!(describe("2_u64", "13", "add %i, 4"), (vec![Some(4)], Some(3..=3)));
    assert_eq!(describe("%small", "300", "add %i, 100"), (vec![Some(100)], Some(1..=3)));
    assert_eq!(describe("0_u64", "%n", "add %i, %n"), (vec![None], None));
    // This step can wrap, and then the loop does not end.
    assert_eq!(describe("0_u64", "%n", "add %i, 2"), (vec![Some(2)], None));
    assert_eq!(describe("1_u64", "%n", "mul %i, 2"), (vec![], None));
}

#[test]
fn alignment_follows_from_steps_and_factors() {
    let alignment = |first, index: &str| {
        let body = format!("{index}\n %at: ptr = offset(4) %x, %index\n %_: f32 = load %at\n %next: u64 = add %i, 4");
        let (kernel, mut address) = (counting(first, "%n", &body), Value::zero(Scalar::Ptr));
        kernel.body.for_each_inst(|inst| address = if matches!(inst.op, Op::Load(_)) { inst.args[0] } else { address });
        Alignments::of(&kernel).access(address, Scalar::F32)
    };
    assert_eq!(alignment("0_u64", "%index: u64 = add %i, 8"), 16);
    assert_eq!(alignment("0_u64", "%index: u64 = add %i, 2"), 8);
    assert_eq!(alignment("%small", "%index: u64 = add %i, 0"), 4);
    assert_eq!(alignment("0_u64", "%even: u64 = mul %n, 2\n %index: u64 = mul %even, %small"), 8);
    let wrapped = "%a: u32 = convert %n\n %b: u32 = shl %a, 2\n %c: u32 = sub %b, 2\n %index: u64 = convert %c";
    assert_eq!(alignment("0_u64", wrapped), 8);
}
