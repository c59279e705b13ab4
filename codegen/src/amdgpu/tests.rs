//! The instructions that small kernels become, on one processor of each kind. They hold for every supported LLVM.

use inkwell::targets::FileType;

use super::{Processor, emit, emit_as, prepare};
use crate::ir::{Kernel, verify};
use crate::{Error, llvm_version};

/// A kernel for groups of 256 items. `%at` is the address of the item's own 16 bytes in a buffer.
fn kernel(processor: Processor, body: &str) -> Kernel {
    let text = format!(
        "kernel test [1, 1, 256] width {}
           %buffer: ptr = write_buffer(0) align 16 stride 16
         {{
           %id: u32 = id(local)
           %index: u64 = convert %id
           %at: ptr = offset(16) %buffer, %index
           {}
           return
         }}",
        processor.width(),
        body.replace("; ", "\n")
    );
    let mut kernel = text.parse().unwrap();
    prepare(&mut kernel);
    verify(&kernel).unwrap();
    kernel
}

/// A kernel's instructions, one to a line.
#[derive(Debug)]
struct Listing {
    processor: String,
    lines: Vec<String>,
}

impl Listing {
    fn count(&self, part: &str) -> usize {
        self.lines.iter().filter(|line| line.contains(part)).count()
    }

    /// Whether there are instructions with these parts, in this order.
    fn has(&self, parts: &[&str]) -> bool {
        let mut lines = self.lines.iter();
        parts.iter().all(|part| lines.any(|line| line.contains(part)))
    }

    /// Whether there is one atomic update, which is a loop unless it `is_native`. LLVM 19 cannot be told the scope or the
    /// kind of memory, and may take the loop anyway.
    fn updates(&self, is_native: bool) -> bool {
        let is_loop = self.count("cmpswap") > 0;
        self.count("global_atomic") == 1 && (is_loop != is_native || is_loop && llvm_version().unwrap() == 19)
    }

    /// The choice for CDNA 2, CDNA 3, RDNA 2, RDNA 3 or RDNA 4.
    fn pick<T: Copy>(&self, choices: [T; 5]) -> T {
        choices[SAMPLE.iter().position(|&name| name == self.processor).unwrap()]
    }
}

const SAMPLE: [&str; 5] = ["gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1201"];

#[track_caller]
fn holds(body: &str, test: impl Fn(&Listing, Processor) -> bool) {
    for name in SAMPLE {
        let processor = Processor::named(name).unwrap();
        let text = emit_as(FileType::Assembly, &kernel(processor, body), processor, None).unwrap();
        let lines = Vec::from_iter(String::from_utf8_lossy(&text).lines().map(|line| line.trim().to_owned()));
        let lines = lines.into_iter().filter(|line| !line.starts_with(';')).take_while(|it| it != ".end_amdhsa_kernel");
        let listing = Listing { processor: name.into(), lines: lines.collect() };
        assert!(test(&listing, processor), "on {name}:\n{}", listing.lines.join("\n"));
    }
}

#[test]
fn every_processor_gets_an_object_or_a_reason() {
    for processor in Processor::all() {
        match emit(&kernel(processor, "store %at, %id"), processor, None) {
            Ok(object) => assert!(object.starts_with(b"\x7fELF")),
            Err(Error::NoLlvm(why)) => assert!(llvm_version().unwrap() == 19 && why.contains("version 20"), "{why}"),
            Err(error) => panic!("{error}"),
        }
    }
    assert_eq!(Processor::named("gfx90a:sramecc+:xnack-"), Processor::named("gfx90a"));
    assert_eq!(["gfx906", "gfx11-generic", "gfx9", ""].map(Processor::named), [None; 4]);
}

#[test]
fn a_shuffle_is_one_permutation_for_each_word() {
    for kind in ["index", "xor", "down", "up"] {
        let body = |ty| {
            format!(
                "%x: {ty} = load %at; %n: u32 = load %buffer; %m: u32 = xor %n, %id; %y: {ty} = shuffle({kind}) %x, %m"
            )
        };
        holds(&format!("{}; store %at, %y", body("u8")), |code, _| code.count("ds_bpermute_b32") == 1);
        holds(&format!("{}; store %at, %y", body("f64")), |code, _| code.count("ds_bpermute_b32") == 2);
    }
}

#[test]
fn a_ballot_is_a_comparison_as_wide_as_the_wavefront() {
    holds("%x: u32 = load %at; %p: bool = eq %x, 7; %all: u64 = ballot %p; store %at, %all", |code, processor| {
        let is_narrow = code.has(&[".amdhsa_wavefront_size32 1"]);
        code.count("v_cmp_eq_u32") == 1 && is_narrow == (processor.width() == 32)
    });
}

#[test]
fn a_barrier_waits_for_the_stores_before_it() {
    holds("store %at, %id; barrier(work_group); %x: u32 = load %buffer; store %at, %x", |code, _| {
        // A work-group of CDNA has one cache, which sees its accesses in order.
        let rdna = ["global_store", "s_waitcnt_vscnt null, 0x0", "s_barrier", "buffer_gl0_inv", "global_load"];
        let rdna_4 = ["global_store", "s_wait_storecnt", "s_barrier_wait", "global_inv scope:SCOPE_SE", "global_load"];
        let cdna = ["global_store", "s_barrier", "global_load"];
        code.has(code.pick([&cdna[..], &cdna, &rdna, &rdna, &rdna_4])) && code.count("wbl2") == 0
    });
    holds("store %at, %id; barrier(sub_group); %x: u32 = load %buffer; store %at, %x", |code, _| {
        code.has(&["global_store", "global_load"]) && code.count("s_barrier") == 0
    });
}

#[test]
fn a_vote_of_a_work_group_goes_through_local_memory() {
    holds("%x: bool = load %at; %any: bool = any(work_group) %x; store %at, %any", |code, _| {
        let [store, load] = if code.count("ds_store") > 0 { ["ds_store", "ds_load"] } else { ["ds_write", "ds_read"] };
        code.has(&[store, "s_barrier", store, "s_wait", "s_barrier", load, "s_wait", "s_barrier"])
    });
}

#[test]
fn only_a_fence_for_the_device_empties_the_caches() {
    let invalidation = |code: &Listing| {
        code.pick(["buffer_wbinvl1_vol", "buffer_inv sc1", "buffer_gl1_inv", "buffer_gl1_inv", "inv scope:SCOPE_DEV"])
    };
    for order in ["acq_rel", "seq_cst"] {
        let body =
            |scope| format!("store %at, %id; fence({order})({scope}); %x: u32 = atomic_load %buffer; store %at, %x");
        holds(&body("device"), |code, _| code.has(&["global_store", "s_wait", invalidation(code), "global_load"]));
        holds(&body("work_group"), |code, _| code.count(invalidation(code)) == 0);
    }
}

#[test]
fn an_atomic_update_of_an_integer_is_one_instruction() {
    for (op, ty) in [("add", "u32"), ("min", "i32"), ("max", "u64"), ("or", "u32"), ("xor", "u64"), ("swap", "u64")] {
        holds(
            &format!("%x: {ty} = load %buffer; %old: {ty} = atomic({op}) %at, %x; store %buffer, %old"),
            |code, _| code.updates(true),
        );
    }
}

#[test]
fn an_atomic_addition_of_floats_is_one_instruction_where_that_keeps_subnormals() {
    let body = |ty| format!("%x: {ty} = load %buffer; %old: {ty} = atomic(add) %at, %x; store %buffer, %old");
    holds(&body("f32"), |code, processor| code.updates(processor.adds_f32_atomically()));
    holds(&body("f64"), |code, processor| code.updates(processor.adds_f64_atomically()));
}

/// Loads `%x`, `%y` and `%z`, and stores `%result`.
fn computing(ty: &str, steps: &str) -> String {
    let loads = format!("%x: {ty} = load %at; %next: ptr = offset(1) %at, 8; %y: {ty} = load %next");
    format!("{loads}; %z: {ty} = load %buffer; {steps}; store %at, %result")
}

#[test]
fn a_multiplication_and_an_addition_stay_apart() {
    for ty in ["f32", "f64"] {
        let [product, sum] = ["v_mul_", "v_add_"].map(|op| format!("{op}{ty}"));
        holds(&computing(ty, &format!("%p: {ty} = mul %x, %y; %result: {ty} = add %p, %z")), |code, _| {
            code.has(&[&product, &sum]) && ["v_fma", "v_mad_f", "v_mac"].iter().all(|fused| code.count(fused) == 0)
        });
        holds(&computing(ty, &format!("%result: {ty} = mul_add %x, %y, %z")), |code, _| code.count("v_fma") == 1);
    }
    holds(&computing("f32", "%p: f32 = mul %x, %y; %result: u16 = to_half %p"), |code, _| {
        code.has(&["v_mul_f32", "v_cvt_f16_f32"])
    });
}

#[test]
fn quotients_and_roots_are_corrected_and_keep_subnormals() {
    let keeps = [".amdhsa_float_denorm_mode_32 3", ".amdhsa_float_denorm_mode_16_64 3"];
    for (ty, estimate) in [("f32", "v_sqrt_f32"), ("f64", "v_rsq_f64")] {
        holds(&computing(ty, &format!("%result: {ty} = div %x, %y")), |code, _| {
            code.has(&["v_div_scale", "v_div_fmas", "v_div_fixup"]) && code.has(&keeps)
        });
        holds(&computing(ty, &format!("%result: {ty} = sqrt %x")), |code, _| code.has(&[estimate, "v_fma", "v_fma"]));
    }
}

#[test]
fn integers_of_24_bits_are_not_divided_as_floats() {
    for (ty, divisor) in [("u32", "%b"), ("i32", "%b"), ("u64", "%b"), ("u64", "3122")] {
        let narrow = format!("%a: {ty} = and %x, 8388607; %b: {ty} = and %y, 8388607");
        holds(&computing(ty, &format!("{narrow}; %result: {ty} = div %a, {divisor}")), |code, _| {
            code.count("v_mul_hi_u32") + code.count("64_u32") > 0
        });
    }
}

#[test]
fn an_approximation_is_one_instruction() {
    let names =
        [("recip", "rcp"), ("sqrt", "sqrt"), ("rsqrt", "rsq"), ("exp2", "exp"), ("log2", "log"), ("sin", "sin")];
    for (function, name) in names {
        holds(&computing("f32", &format!("%result: f32 = approximate({function}) %x")), |code, _| {
            code.count(&format!("v_{name}_f32")) == 1 && code.count("v_fma") + code.count("v_cndmask") == 0
        });
    }
}
