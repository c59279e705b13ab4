//! The assembly code that stands in for LLVM at link time. This file and `llvm/stubs.rs` use no other, so that they can
//! be assembled alone for any system.

/// The body of a naked function that jumps to the address in a static.
macro_rules! jump_through {
    ($slot:path) => {
        cfg_select! {
            target_arch = "x86_64" => core::arch::naked_asm!("jmp qword ptr [rip + {}]", sym $slot),
            target_os = "macos" => {
                core::arch::naked_asm!("adrp x16, {0}@PAGE", "ldr x16, [x16, {0}@PAGEOFF]", "br x16", sym $slot)
            }
            _ => core::arch::naked_asm!("adrp x16, {0}", "ldr x16, [x16, :lo12:{0}]", "br x16", sym $slot),
        }
    };
}
pub(crate) use jump_through;

// Microsoft's linker wants every symbol that inkwell mentions, even in the code that it then drops, and Apple's makes
// no promise either way. The build script writes a label for each one that has no stub. On Linux there are none, so
// that the linker there reports a function that is reached and has no stub.
#[cfg(windows)]
core::arch::global_asm!(include_str!(concat!(env!("OUT_DIR"), "/unreached.s")), "ud2");
#[cfg(target_os = "macos")]
core::arch::global_asm!(".p2align 2", include_str!(concat!(env!("OUT_DIR"), "/unreached.s")), "brk #1");
