//! Code objects. Each is checked as a loader would, and its kernel is then built from the IR that it was made of.

use std::ffi::{CStr, c_char};
use std::sync::{Arc, Mutex};
use std::{env, fs, slice};

use elf::ElfBytes;
use elf::abi::{EM_AMDGPU, ET_DYN, PT_LOAD};
use elf::endian::LittleEndian;

use crate::jit::Program;
use crate::{Handles, Status, device, require, status, violation};

struct Module {
    device: usize,
    /// The address of the caller's image, which HIP goes on using, and what was there at first.
    image: (usize, Vec<u8>),
    functions: Mutex<Vec<usize>>,
}

pub(crate) struct Function {
    pub device: usize,
    /// The bytes of local memory that the kernel has besides those of a launch.
    pub fixed_local_memory: u32,
    pub program: Program,
}

/// The number by which the header of a code object names each processor that can be posed as.
const PROCESSORS: [(&str, u32); 6] =
    [("gfx90a", 0x3f), ("gfx942", 0x4c), ("gfx950", 0x4f), ("gfx1030", 0x36), ("gfx1100", 0x41), ("gfx1201", 0x4e)];

static MODULES: Handles<Module> = Handles::new();
pub(crate) static FUNCTIONS: Handles<Function> = Handles::new();

fn number<const N: usize>(bytes: &[u8], offset: usize) -> usize {
    bytes[offset..][..N].iter().rev().fold(0, |number, &byte| number << 8 | usize::from(byte))
}

fn parse(image: &[u8]) -> Result<ElfBytes<'_, LittleEndian>, Status> {
    ElfBytes::minimal_parse(image).or(Err(Status::InvalidImage))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hipModuleLoadData(module: &mut usize, start: *const u8) -> Status {
    const HSA: u8 = 64;
    const CODE_OBJECT_5: u8 = 3;
    status(|| {
        // SAFETY: an image starts with a header, and ends with the table of sections that this describes.
        let image = unsafe {
            let header = slice::from_raw_parts(start, 64);
            require(header.starts_with(b"\x7fELF"), Status::InvalidImage)?;
            slice::from_raw_parts(start, number::<8>(header, 40) + number::<2>(header, 58) * number::<2>(header, 60))
        };
        let (elf, device) = (parse(image)?, device::current());
        let kind = (elf.ehdr.e_type, elf.ehdr.e_machine, elf.ehdr.osabi, elf.ehdr.abiversion);
        require(kind == (ET_DYN, EM_AMDGPU, HSA, CODE_OBJECT_5), Status::InvalidImage)?;
        let processor = (device::processor(device), elf.ehdr.e_flags & 0xff);
        require(PROCESSORS.contains(&processor), Status::NoBinaryForGpu)?;
        *module = MODULES.add(Module { device, image: (start as usize, image.into()), functions: Mutex::default() });
        Ok(())
    })
}

/// The 64 bytes that tell the hardware how to start a kernel.
fn descriptor<'i>(image: &'i [u8], name: &str) -> Result<&'i [u8], Status> {
    let elf = parse(image)?;
    let (symbols, names) = elf.dynamic_symbol_table().unwrap().ok_or(Status::InvalidImage)?;
    require(symbols.iter().skip(1).all(|symbol| !symbol.is_undefined()), Status::InvalidImage)?;
    let symbol = symbols.iter().find(|symbol| names.get(symbol.st_name as usize).unwrap() == format!("{name}.kd"));
    let address = symbol.ok_or(Status::NotFound)?.st_value;
    let mut loaded = elf.segments().into_iter().flatten().filter(|segment| segment.p_type == PT_LOAD);
    let segment = loaded.find(|it| (it.p_vaddr..it.p_vaddr + it.p_filesz).contains(&address)).unwrap();
    Ok(&image[(segment.p_offset + address - segment.p_vaddr) as usize..][..64])
}

/// The IR that has been dumped beside a code object with these very bytes.
fn source(image: &[u8]) -> String {
    for entry in fs::read_dir(env::var_os("TEST_HIP_DUMP").unwrap()).unwrap().flatten() {
        let is_as_long = || entry.metadata().is_ok_and(|file| file.len() == image.len() as u64);
        let path = entry.path();
        if path.extension().is_some_and(|it| it == "hsaco") && is_as_long() && fs::read(&path).unwrap() == image {
            return fs::read_to_string(path.with_extension("ll")).unwrap();
        }
    }
    violation("the dump lacks a code object that is being loaded")
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hipModuleGetFunction(function: &mut usize, module: usize, name: *const c_char) -> Status {
    status(|| {
        // SAFETY: the name ends in a zero.
        let (module, name) = (MODULES.get(module), unsafe { CStr::from_ptr(name) }.to_str().unwrap());
        require(module.device == device::current(), Status::InvalidDevice)?;
        let (device, descriptor) = (module.device, descriptor(&module.image.1, name)?);
        let (float_modes, properties) = (number::<4>(descriptor, 48) >> 12 & 0xff, number::<2>(descriptor, 56));
        if float_modes != 0xf0 {
            violation(format!("`{name}` does not round to nearest and keep subnormals, as the host that runs it does"));
        }
        if [64, 32][properties >> 10 & 1] != device::width(device) || properties >> 11 & 1 != 0 {
            violation(format!("`{name}` has another wavefront size, or a stack of unknown size"));
        }
        let (fixed_local_memory, program) = (number::<4>(descriptor, 0) as u32, Program::new(&source(&module.image.1)));
        *function = FUNCTIONS.add(Function { device, fixed_local_memory, program });
        module.functions.lock().unwrap().push(*function);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipFuncGetAttribute(value: &mut u32, attribute: u32, function: usize) -> Status {
    const FIXED_LOCAL_MEMORY: u32 = 1;
    *value = FUNCTIONS.get(function).fixed_local_memory;
    status(|| require(attribute == FIXED_LOCAL_MEMORY, Status::InvalidValue))
}

#[unsafe(no_mangle)]
extern "C" fn hipModuleUnload(module: usize) -> Status {
    let module = MODULES.remove(module);
    let (address, image) = &module.image;
    // SAFETY: the caller has kept the image. If it has not, the allocator has most likely written to it.
    if unsafe { slice::from_raw_parts(*address as *const u8, image.len()) } != image {
        violation("a module's image has not outlived it");
    }
    if module.functions.lock().unwrap().iter().any(|&function| Arc::into_inner(FUNCTIONS.remove(function)).is_none()) {
        violation("a module is unloaded before its launches have ended");
    }
    Status::Success
}
