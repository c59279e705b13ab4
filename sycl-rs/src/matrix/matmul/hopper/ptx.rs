//! Hopper's instructions for bulk copies and for the products of a warp group, which is four sub-groups.
//!
//! An address of the type `u32` is one in local memory. A *box* is rows of 128 bytes, as a rule 64. A copy permutes the pieces of
//! 16 bytes in each of its rows, and `wgmma` undoes that, so that neither has conflicts between banks.

use std::collections::HashSet;
use std::sync::{LazyLock, Mutex, PoisonError};

use sycl_rs_codegen::ir::MatrixType;
use sycl_rs_codegen::quote::Intrinsic;
use sycl_rs_macros::{intrinsic, library};

use crate::matrix::Element;
use crate::{DeviceType, inline_ptx};

pub(super) const BOX_ROWS: usize = 64;
pub(super) const ROW_BYTES: usize = 128;
pub(super) const BOX_BYTES: u32 = (BOX_ROWS * ROW_BYTES) as u32;
/// The bytes of the two barriers of a stage.
pub(super) const BARRIER_PAIR: u32 = 16;

/// What tells the copy engine how some matrices lie in a buffer. Its address is a multiple of its size, and the
/// instructions take that as a reference to the first word.
pub(super) type TensorMap = [u64; 16];

inline_ptx! {
    pub(super) unsafe fn local_address(memory: &mut u8) -> u32 =
        "{ .reg .u64 wide; cvta.to.shared.u64 wide, %1; cvt.u32.u64 %0, wide; }";

    /// Makes a barrier whose phase ends with so many arrivals, and shows it to the copy engine.
    pub(super) unsafe fn init_barrier(barrier: u32, arrivals: u32) =
        "mbarrier.init.shared::cta.b64 [%0], %1; fence.proxy.async.shared::cta;";

    /// Waits for the end of the barrier's phase of this parity. A new barrier has just ended an odd one.
    pub(super) unsafe fn wait(barrier: u32, parity: u32) =
        "{ .reg .pred done; AGAIN: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1; @!done bra AGAIN; }";

    pub(super) unsafe fn arrive(barrier: u32) = "mbarrier.arrive.shared::cta.b64 _, [%0];";

    /// Arrives at a barrier, whose phase then goes on until copies have brought so many bytes.
    pub(super) unsafe fn expect_bytes(barrier: u32, bytes: u32) =
        "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;";

    /// Starts to copy the box at a column, a row and a matrix. What lies outside the matrices comes as zeros.
    pub(super) unsafe fn copy_box(to: u32, map: &u64, corner: [u32; 3], barrier: u32) =
        "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3, %4}], [%5];";

    /// Copies a draft to where this sub-group's copies can use it. All lanes take part.
    pub(super) unsafe fn publish_map(map: &mut u64, draft: u32) =
        "tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned [%0], [%1], 128;
         fence.proxy.tensormap::generic.acquire.gpu [%0], 128;
         cp.async.bulk.commit_group;
         cp.async.bulk.wait_group.read 0;";
}

/// Writes the draft of a map. `shape` has the numbers of columns, rows and matrices, and `strides` the bytes between
/// rows and between matrices. Those and the address of `first` are multiples of 16.
#[intrinsic(Intrinsic::Ptx(interned(draft_code(size_of::<T>())), <()>::__describe))]
pub(super) unsafe fn draft_map<T>(_draft: u32, _first: &T, _shape: [u32; 3], _strides: [u64; 2], _box_rows: u32) {
    unreachable!("only a GPU runs this")
}

fn draft_code(element: usize) -> String {
    // These are the codes of the unsigned integers. The last way to permute is that for rows of 128 bytes.
    let ty = [0, 1, 2, 4][element.ilog2() as usize];
    let constants = format!("rank 2, elemtype {ty}, interleave_layout 0, swizzle_mode 3, fill_mode 0");
    let zeros = (0..size_of::<TensorMap>()).step_by(8).map(|offset| format!("st.shared.b64 [%0+{offset}], 0;\n"));
    let set = |field: &str, bits: u32, value: &str| {
        format!("tensormap.replace.tile.{field}.shared::cta.b1024.b{bits} [%0], {value};\n")
    };
    let mut code = String::from_iter(zeros) + &set("global_address", 64, "%1");
    code.extend(constants.split(", ").filter_map(|it| it.split_once(' ')).map(|(field, value)| set(field, 32, value)));
    for (axis, len) in [&(ROW_BYTES / element).to_string(), "%7", "1"].into_iter().enumerate() {
        code += &set("box_dim", 32, &format!("{axis}, {len}"));
        code += &set("global_dim", 32, &format!("{axis}, %{}", 2 + axis));
        code += &set("element_stride", 32, &format!("{axis}, 1"));
    }
    code + &set("global_stride", 64, "0, %5") + &set("global_stride", 64, "1, %6")
}

/// Describes some boxes, which lie one after another from a multiple of 1024 bytes, to `wgmma`.
#[library]
pub(super) fn descriptor(address: u32) -> u64 {
    let field = |bytes: u32, at: u32| u64::from(bytes >> 4 & 0x3fff) << at;
    field(address, 0) | field(BOX_BYTES, 16) | field(8 * ROW_BYTES as u32, 32) | 1 << 62
}

/// The buffers in local memory that take turns, and the one whose turn it is.
#[library]
#[derive(Clone, Copy)]
pub(super) struct Ring {
    /// The address of the first stage's barriers.
    pub barriers: u32,
    pub stage_bytes: u32,
    pub stages: u32,
    pub stage: u32,
    /// The number of times that the ring has gone round, modulo 2.
    pub parity: u32,
}

#[library]
impl Ring {
    /// The barrier that tells that the stage has been filled.
    pub(super) fn full(self) -> u32 {
        self.barriers + self.stage * BARRIER_PAIR
    }

    /// The barrier that tells that the stage has been used.
    pub(super) fn empty(self) -> u32 {
        self.full() + BARRIER_PAIR / 2
    }

    pub(super) fn advanced(self, steps: u32) -> Self {
        let (rounds, stage) = ((self.stage + steps) / self.stages, (self.stage + steps) % self.stages);
        Self { stage, parity: (self.parity + rounds) % 2, ..self }
    }
}

/// Loads four elements of 32 bits, or one of 64. The assembler merges the offset if it is a constant.
#[intrinsic(Intrinsic::Ptx(
    if N == 4 {
        "{ .reg .u32 at; add.u32 at, %4, %5; ld.shared.v4.b32 {%0, %1, %2, %3}, [at]; }"
    } else {
        "{ .reg .u32 at; add.u32 at, %1, %2; ld.shared.b64 %0, [at]; }"
    },
    <[T; N]>::__describe
))]
pub(super) unsafe fn load_local<T: DeviceType, const N: usize>(_address: u32, _offset: u32) -> [T; N] {
    unreachable!("only a GPU runs this")
}

/// Gives the lane's sums of the next `steps` stages, of which there is at least one. The descriptors are those of the
/// first stage. A warp group runs this together, and each of its sub-groups tells a stage's barrier when it is done.
///
/// The loop is one piece of PTX, since no compiler may touch the sums while `wgmma` is at work on them.
#[intrinsic(Intrinsic::Ptx(
    interned(product_code(T::__TYPE, SUMS, [A_ALONG_DEPTH, B_ALONG_DEPTH])),
    <[T::Sum; SUMS]>::__describe
))]
pub(super) unsafe fn multiply_stages<
    T: Element,
    const SUMS: usize,
    const A_ALONG_DEPTH: bool,
    const B_ALONG_DEPTH: bool,
>(
    _ring: Ring,
    _descriptors: [u64; 2],
    _steps: u32,
) -> [T::Sum; SUMS] {
    unreachable!("only a GPU runs this")
}

fn product_code(ty: MatrixType, sums: usize, is_along_depth: [bool; 2]) -> String {
    let [barriers, stage_bytes, stages, stage, parity, first_a, first_b, steps] =
        std::array::from_fn(|input| format!("%{}", sums + input));
    let [transpose_a, transpose_b] = is_along_depth.map(|is_along_depth| u8::from(!is_along_depth));
    let (types, options) = match ty {
        MatrixType::F16 => ("k16.f32.f16.f16", format!(", 1, 1, {transpose_a}, {transpose_b}")),
        MatrixType::Bf16 => ("k16.f32.bf16.bf16", format!(", 1, 1, {transpose_a}, {transpose_b}")),
        MatrixType::I8 => ("k32.s32.s8.s8", String::new()),
        // The kernel is never launched for another type.
        _ => ("k8.f32.tf32.tf32", ", 1, 1".into()),
    };
    let registers = Vec::from_iter((0..sums).map(|output| format!("%{output}")));
    let zeros = String::from_iter(registers.iter().map(|register| format!("mov.b32 {register}, 0;\n")));
    // One instruction takes a quarter of a box: of each of its rows, or of their number.
    let [a_step, b_step] = is_along_depth.map(|it| (if it { ROW_BYTES as u32 } else { BOX_BYTES } / 4) >> 4);
    let quarter = format!(
        "wgmma.mma_async.sync.aligned.m64n{}{types} {{{}}}, a, b, 1{options};
         add.u64 a, a, {a_step}; add.u64 b, b, {b_step};\n",
        2 * sums,
        registers.join(", ")
    );
    let products = quarter.repeat(4);
    format!(
        "{{
         .reg .pred p, leads; .reg .b32 lane, stage, parity, left, size, full, previous; .reg .b64 a, b;
         mov.u32 lane, %laneid; setp.eq.u32 leads, lane, 0; shr.u32 size, {stage_bytes}, 4;
         mov.u32 stage, {stage}; mov.u32 parity, {parity}; mov.u32 left, {steps}; mov.u32 previous, 0;
         {zeros}
         STEP:
         mad.lo.u32 full, stage, {BARRIER_PAIR}, {barriers};
         mad.wide.u32 a, stage, size, {first_a}; mad.wide.u32 b, stage, size, {first_b};
         AGAIN: mbarrier.try_wait.parity.shared::cta.b64 p, [full], parity; @!p bra AGAIN;
         wgmma.fence.sync.aligned;
         {products}
         wgmma.commit_group.sync.aligned;
         wgmma.wait_group.sync.aligned 1;
         setp.ne.and.u32 p, previous, 0, leads; @p mbarrier.arrive.shared::cta.b64 _, [previous+8];
         mov.u32 previous, full;
         add.u32 stage, stage, 1; setp.eq.u32 p, stage, {stages}; @p mov.u32 stage, 0; @p xor.b32 parity, parity, 1;
         sub.u32 left, left, 1; setp.ne.u32 p, left, 0; @p bra STEP;
         wgmma.wait_group.sync.aligned 0;
         @leads mbarrier.arrive.shared::cta.b64 _, [previous+8];
         }}"
    )
}

/// Keeps one copy of some code for the rest of the process.
fn interned(code: String) -> &'static str {
    static CODES: LazyLock<Mutex<HashSet<&'static str>>> = LazyLock::new(Mutex::default);
    let mut codes = CODES.lock().unwrap_or_else(PoisonError::into_inner);
    let code = codes.get(&*code).copied().unwrap_or_else(|| code.leak());
    codes.insert(code);
    code
}
