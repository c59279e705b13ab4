//! The little of MSVC's static start-up code that Rust's standard library needs. This is a crate of its own, which
//! `windows.rs` compiles.

#![no_std]

core::arch::global_asm!(
    // The linker sorts the sections of one name by what follows the `$`, so these enclose all the others.
    r#".section .tls,"dw""#,
    "tls_start: .byte 0",
    r#".section .tls$ZZZ,"dw""#,
    "tls_end: .byte 0",
    r#".section .CRT$XLA,"dr""#,
    "tls_callbacks: .quad 0",
    r#".section .CRT$XLZ,"dr""#,
    ".quad 0",
    r#".section .CRT$XCA,"dr""#,
    "constructors_start: .quad 0",
    r#".section .CRT$XCZ,"dr""#,
    "constructors_end: .quad 0",
    // A library has no `main`.
    r#".section .drectve,"yn""#,
    r#".ascii " /alternatename:main=atexit""#,
    ".data",
    r#".globl _tls_index, _tls_used, _fltused, "??_7type_info@@6B@", atexit, mainCRTStartup, _DllMainCRTStartup"#,
    ".p2align 3",
    "_tls_used: .quad tls_start, tls_end, _tls_index, tls_callbacks + 8, 0",
    "_tls_index: .long 0",
    "_fltused: .long 0",
    r#""??_7type_info@@6B@": .quad 0"#,
    ".text",
    "atexit:",
    "    jmp _crt_atexit",
    "_DllMainCRTStartup:",
    "    mov eax, 1",
    "    ret",
    "mainCRTStartup:",
    "    sub rsp, 40",
    "    lea rcx, [rip + constructors_start]",
    "    lea rdx, [rip + constructors_end]",
    "    call _initterm",
    "    xor ecx, ecx",
    "    xor edx, edx",
    "    call main",
    "    mov ecx, eax",
    "    call exit",
);
