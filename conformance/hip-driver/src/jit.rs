//! Compiles a kernel's IR for the host, without optimising it again.
//!
//! The text loses what only AMDGPU has: the address spaces, the calling convention and the processor. Its intrinsics
//! become the functions of `intrinsics.ll`, and any other fails to compile.

use std::ffi::{CStr, CString, c_char};
use std::ops::RangeInclusive;
use std::ptr;
use std::sync::{LazyLock, Mutex};

use libloading::Library;

use crate::device::{LOCAL_MEMORY, MOST_THREADS};
use crate::{violation, wavefront};

/// The bytes past a launch's local memory that are watched.
pub(crate) const MARGIN: usize = 1024;

pub(crate) struct Param {
    pub size: usize,
    pub is_address: bool,
}

pub(crate) struct Program {
    pub params: Vec<Param>,
    /// The sizes of a block that the kernel was compiled for.
    pub threads: RangeInclusive<u32>,
    /// Runs one item, given a word for each parameter.
    pub entry: extern "C" fn(*const u64),
    /// The address of the kernel's local memory, which one work-group has at a time.
    pub local_memory: Mutex<usize>,
    linker: usize,
}

/// Calls a function of LLVM's C API, with arguments and a result that are words or less.
macro_rules! llvm {
    ($function:ident($($arg:expr),*)) => {{
        let function = *LLVM.get::<unsafe extern "C" fn($(llvm!(@word $arg)),*) -> usize>(stringify!($function)).unwrap();
        function($($arg as usize),*)
    }};
    (@word $arg:expr) => { usize };
}

// SAFETY: the library is the LLVM that the process compiles with.
static LLVM: LazyLock<Library> =
    LazyLock::new(|| unsafe { Library::new(std::env::var("TEST_HIP_LLVM").unwrap()) }.unwrap());

impl Program {
    pub(crate) fn new(ir: &str) -> Self {
        let header = ir.lines().find(|line| line.starts_with("define ") && line.contains("amdgpu_kernel")).unwrap();
        let (name, types) = signature(header);
        let size = |ty: &str| match ty {
            "ptr" | "double" => 8,
            "float" => 4,
            integer => integer[1..].parse::<usize>().unwrap() / 8,
        };
        let params = types.iter().map(|&ty| Param { size: size(ty), is_address: ty == "ptr" }).collect();
        let sizes = ir
            .split_once("\"amdgpu-flat-work-group-size\"=\"")
            .and_then(|(_, it)| it.split_once('"')?.0.split_once(','));
        let threads = sizes.map_or(1..=MOST_THREADS, |(least, most)| least.parse().unwrap()..=most.parse().unwrap());

        let text = [for_host(ir), entry(name, &types), include_str!("intrinsics.ll").into()].concat();
        let callees = [
            ("ID(", wavefront::id as *const ()),
            ("MEET(", wavefront::meet as *const ()),
            ("ATOMIC(", wavefront::atomic as *const ()),
        ];
        let link = |text: String, (name, address): (&str, *const ())| {
            text.replace(&format!(" {name}"), &format!(" inttoptr (i64 {} to ptr)(", address as usize))
        };
        let (linker, [entry, local_memory]) =
            compile(&callees.into_iter().fold(text, link), [c"entry", c"local_memory"]);
        // SAFETY: `entry` has defined the function with that type.
        let entry = unsafe { std::mem::transmute::<usize, extern "C" fn(*const u64)>(entry) };
        Self { params, threads, entry, local_memory: local_memory.into(), linker }
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        // SAFETY: no code of the program is running.
        unsafe { llvm!(LLVMOrcDisposeLLJIT(self.linker)) };
    }
}

/// A function's name and the types of its parameters, from its first line.
fn signature(header: &str) -> (&str, Vec<&str>) {
    let (name, rest) = header.split_once('@').unwrap().1.split_once('(').unwrap();
    let mut depth = 1;
    let ends_param = |letter| {
        depth += i32::from(letter == '(') - i32::from(letter == ')');
        letter == ',' && depth == 1
    };
    let types = rest.split(ends_param).filter_map(|param| param.split_whitespace().next());
    (name, types.filter(|&ty| ty != ")").collect())
}

fn for_host(ir: &str) -> String {
    let mut ir = ir.replace("amdgpu_kernel ", "").replace("addrspacecast", "bitcast").replace("\"=v,0\"", "\"=r,0\"");
    for space in [1, 3, 4, 5] {
        ir = ir.replace(&format!(", addrspace({space})"), "").replace(&format!(" addrspace({space})"), "");
    }
    let mut text =
        format!("@local_memory = global [{} x i8] zeroinitializer, align 16\n", LOCAL_MEMORY as usize + MARGIN);
    for line in ir.replace("@llvm.amdgcn.", "@amdgcn.").lines() {
        if let Some((start, rest)) = line.strip_prefix("declare").and_then(|it| it.split_once(" @amdgcn.readlane.")) {
            text += &read_lane(start.rsplit(' ').next().unwrap(), rest.split('(').next().unwrap());
        }
        let is_replaced = line.starts_with("declare") && line.contains("@amdgcn.") || line.starts_with("@local_memory");
        if is_replaced || line.starts_with("target ") || line.starts_with("source_filename") {
            continue;
        }
        if line.contains("= atomicrmw ") || line.contains("= cmpxchg ") {
            let address = line.split_once(" ptr ").unwrap().1.split(',').next().filter(|it| it.starts_with('%'));
            text += &format!("  call void ATOMIC(ptr {})\n", address.unwrap_or("null"));
        } else if line.contains("= load atomic ") {
            text += "  call void ATOMIC(ptr null)\n";
        }
        match line.split_once(" = ").filter(|_| line.starts_with("attributes ")) {
            Some((group, _)) => text += &format!("{group} = {{ nounwind }}\n"),
            None if is_plain_access(line) => text += &unaligned(line),
            None => text.extend([line, "\n"]),
        }
    }
    text
}

fn is_plain_access(line: &str) -> bool {
    ["= load ", "  store ", "@llvm.mem"].iter().any(|part| line.contains(part)) && !line.contains(" atomic ")
}

/// The GPU takes any alignment. So versions of a kernel that differ only in what they assume of it have one code object,
/// and the IR of either has to do for both.
fn unaligned(line: &str) -> String {
    let parts = line.split("align ").map(|part| part.trim_start_matches(|letter: char| letter.is_ascii_digit()));
    Vec::from_iter(parts).join("align 1") + "\n"
}

/// The intrinsic that LLVM makes of a shuffle from a constant lane, for a type of 64 bits or less.
fn read_lane(ty: &str, suffix: &str) -> String {
    format!(
        "define {ty} @amdgcn.readlane.{suffix}({ty} %x, i32 %lane) {{
           %site = call ptr @llvm.returnaddress(i32 0)
           %slot = alloca i64
           store {ty} %x, ptr %slot
           %word = load i64, ptr %slot
           %moved = call i64 MEET(ptr %site, i32 2, i32 %lane, i64 %word)
           store i64 %moved, ptr %slot
           %y = load {ty}, ptr %slot
           ret {ty} %y
         }}\n"
    )
}

fn entry(kernel: &str, types: &[&str]) -> String {
    let load =
        |(n, ty)| format!("%at{n} = getelementptr i64, ptr %words, i64 {n}\n%param{n} = load {ty}, ptr %at{n}\n");
    let loads = String::from_iter(types.iter().enumerate().map(load));
    let params = Vec::from_iter(types.iter().enumerate().map(|(n, ty)| format!("{ty} %param{n}"))).join(", ");
    format!("define void @entry(ptr %words) {{\n{loads}call void @{kernel}({params})\nret void\n}}\n")
}

/// Returns the linker that owns the code, and the addresses of some symbols.
fn compile<const N: usize>(ir: &str, symbols: [&CStr; N]) -> (usize, [usize; N]) {
    const POSITION_INDEPENDENT: usize = 2;
    const OBJECT_FILE: usize = 1;
    static HOST: LazyLock<[usize; 4]> = LazyLock::new(|| {
        let target = if cfg!(target_arch = "x86_64") { "X86" } else { "AArch64" };
        // SAFETY: each function has these parameters. What they return is kept for good.
        unsafe {
            for part in ["TargetInfo", "Target", "TargetMC", "AsmPrinter"] {
                LLVM.get::<extern "C" fn()>(format!("LLVMInitialize{target}{part}")).unwrap()();
            }
            let (triple, mut target) = (llvm!(LLVMGetDefaultTargetTriple()), 0_usize);
            llvm!(LLVMGetTargetFromTriple(triple, &raw mut target, 0));
            [target, triple, llvm!(LLVMGetHostCPUName()), llvm!(LLVMGetHostCPUFeatures())]
        }
    });
    let (text, [target, triple, cpu, features]) = (CString::new(ir).unwrap(), *HOST);
    let (mut module, mut object, mut linker, mut message) = (0_usize, 0_usize, 0_usize, ptr::null::<c_char>());
    // SAFETY: each function has these parameters. The parser and the linker take their buffers over.
    unsafe {
        let (context, name) = (llvm!(LLVMContextCreate()), c"kernel".as_ptr());
        let buffer = llvm!(LLVMCreateMemoryBufferWithMemoryRangeCopy(text.as_ptr(), ir.len(), name));
        if llvm!(LLVMParseIRInContext(context, buffer, &raw mut module, &raw mut message)) as u32 != 0 {
            violation(CStr::from_ptr(message).to_string_lossy());
        }
        let machine = llvm!(LLVMCreateTargetMachine(target, triple, cpu, features, 0, POSITION_INDEPENDENT, 0));
        let failed =
            llvm!(LLVMTargetMachineEmitToMemoryBuffer(machine, module, OBJECT_FILE, &raw mut message, &raw mut object));
        assert_eq!(failed as u32, 0);
        llvm!(LLVMDisposeTargetMachine(machine));
        llvm!(LLVMContextDispose(context));

        assert_eq!(llvm!(LLVMOrcCreateLLJIT(&raw mut linker, 0)), 0);
        assert_eq!(llvm!(LLVMOrcLLJITAddObjectFile(linker, llvm!(LLVMOrcLLJITGetMainJITDylib(linker)), object)), 0);
        let find = |symbol: &CStr| {
            let mut address = 0_usize;
            assert_eq!(llvm!(LLVMOrcLLJITLookup(linker, &raw mut address, symbol.as_ptr())), 0);
            address
        };
        (linker, symbols.map(find))
    }
}
