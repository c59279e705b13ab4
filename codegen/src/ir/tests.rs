//! The text form and the verifier.

use super::*;

/// The verifier's complaint about a body.
fn complaint(body: &str) -> String {
    verify(&format!("kernel test [1, 1, 11] width 4\n{{\n{body}\n}}").parse().unwrap()).unwrap_err()
}

#[test]
fn the_verifier_enforces_each_rule() {
    let cases = [
        ("if true {\n %a: u32 = id(lane)\n return\n }\n %b: u32 = not %a\n return", "out of its scope"),
        ("block 'a {\n jump 'a\n }\n block 'a {\n jump 'a\n }\n return", "label is defined twice"),
        ("jump 'nowhere", "not around it"),
        ("block 'a {\n jump 'a true\n }\n return", "do not fit its label"),
        ("if 1_u32 {\n abort\n }\n return", "not a bool"),
        ("store 1_u64, 1_u32\n return", "[U64, U32] do not fit"),
        ("%a: u64 = id(lane)\n return", "wrong type"),
    ];
    for (body, expected) in cases {
        assert!(complaint(body).contains(expected), "{body}: {}", complaint(body));
    }
}

#[test]
fn the_verifier_finds_what_the_text_cannot_express() {
    let mut kernel: Kernel =
        "kernel test [1, 1, 1] width 1\n@a = local 4\n{\n%a: u32 = load @a\nreturn\n}".parse().unwrap();
    let unallocated = Kernel { allocations: Vec::new(), ..kernel.clone() };
    assert!(verify(&unallocated).unwrap_err().contains("no allocation"));
    kernel.body.stmts.extend_from_within(..);
    assert!(verify(&kernel).unwrap_err().contains("variable is defined twice"));
}

#[test]
fn every_kind_of_line_parses_back() {
    let text = r#"kernel count [1, 1, 11] width 4 lanes 8 plain tiled spends_registers provisional split sanitized coroutines
  %0: ptr = write_buffer(0) align 4 stride 12
  %1: u64 = opaque_length(0)
  @0 = local 8 bytes align 4
  @1 = constant [01, ff] align 2
  @2 = private 16 bytes align 4 array 0 to 8 array 8 to 16
  ptx(0) 0: u32 4: f32 = "mov.b32 $0, 1;\n\"b\""
{
  %2: f32, %3: bool = block '0 {
    loop '1 %4: i32 = 0_i32 unroll by(2) {
      %5: bool = lt %4, -2
      if %5 {
        jump '0 0x7fc00001_f32, true
      }
      %6: i32 = atomic(add) @0+4, %4
      store %0, %6
      jump '1 %6
    }
  }
  %7: f32 = mul_add.contract -0.0, %2, inf
  %8: u16 = load @1
  %9: u32 = id(group(2))
  %10: f64 = shuffle(xor) 1e-310_f64, %9
  %11: ptr = offset(12) null, 3
  fence(seq_cst)(device)
  ptx(0) @2, %7
  if %3 {
    fault(0) %1, %1, %1
    abort
  }
  return
}
"#;
    let kernel: Kernel = text.parse().unwrap();
    assert_eq!((kernel.to_string(), verify(&kernel)), (text.into(), Ok(())));
}

#[test]
fn a_mistake_in_the_text_has_its_line() {
    let error =
        |line| format!("kernel test [1, 1, 1] width 1\n{{\n\n{line}\nreturn\n}}").parse::<Kernel>().unwrap_err();
    assert_eq!(error("%a: u32 = frobnicate"), "line 4: `frobnicate` is unknown");
    assert_eq!(error("store %p, 1_u8"), "line 4: `%p` is no value");
}
