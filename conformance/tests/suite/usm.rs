//! Unified shared memory, and native access.

use sycl_rs::prelude::*;
use sycl_rs::{ErrorKind, Result, Span};
use sycl_rs_conformance::{each_device, slow_copy};

use crate::refused;

type Malloc = fn(&Queue, usize) -> Result<Buffer<u64>>;
const KINDS: [Malloc; 3] = [Queue::malloc_device, Queue::malloc_host, Queue::malloc_shared];

fn address(queue: &Queue, x: &Span<u64>) -> Result<usize> {
    let mut address = 0;
    // SAFETY: no work is added.
    unsafe { queue.native(x, |_, x| address = x.addr()) }.map(|_| address)
}

#[test]
fn each_kind_works_as_any_buffer_and_keeps_its_address() {
    each_device(|queue| {
        let interpreter = Queue::on(&Device::all().pop().expect("`check` is always there"))?;
        for malloc in KINDS {
            let mut x = malloc(queue, 4)?;
            let home = address(queue, &x)?;
            assert_eq!(x.to_vec()?, [0; 4]);
            x.write()?[1] = 10;
            for queue in [queue, &interpreter, queue] {
                queue.parallel_for(4, lambda!(|item: Item| x[item.id()] += item.id() as u64))?;
            }
            assert_eq!(*x.read()?, [0, 13, 6, 9]);
            assert_eq!((address(queue, &x)?, address(queue, &x.slice(3..))?), (home, home + 24));
            assert_eq!(malloc(queue, 0)?.to_vec()?, []);
        }
        Ok(())
    });
}

#[test]
fn copies_go_between_all_kinds() {
    each_device(|queue| {
        let kinds = KINDS.into_iter().chain([(|_, len| Ok(Buffer::zeroed(len))) as Malloc]);
        for (source, target) in crate::pairs(&Vec::from_iter(kinds.clone()), &Vec::from_iter(kinds)) {
            let (mut from, mut to) = (source(queue, 3)?, target(queue, 4)?);
            queue.single_task(slow_copy(100, &Buffer::from([5]), &mut from.slice_mut(1..)))?;
            queue.copy(&from, &mut to.slice_mut(1..))?;
            from.copy_from_slice(&[7, 8, 9])?;
            queue.copy(&from.slice(2..), &mut to.slice_mut(..1))?;
            assert_eq!(to.to_vec()?, [9, 0, 5, 100]);
        }
        Ok(())
    });
}

#[test]
fn the_host_reads_pinned_memory_in_place() {
    each_device(|queue| {
        let mut x = queue.malloc_host(100)?;
        queue.fill(&mut x, 7)?;
        let (home, guard) = (address(queue, &x)?, x.read()?);
        assert_eq!((guard.as_ptr().addr(), &*guard), (home, &[7; 100][..]));
        Ok(())
    });
}

#[test]
fn too_much_of_any_kind_is_an_error() {
    each_device(|queue| {
        for malloc in KINDS {
            refused(malloc(queue, 1 << 57), ErrorKind::OutOfMemory, &["1152921504606846976 bytes"]);
            assert_eq!(malloc(queue, 1)?.to_vec()?, [0]);
        }
        Ok(())
    });
}

/// Sets bytes by the driver's own call, or on a device that has no driver by the host.
///
/// # Safety
/// The handles are of this back end, and the bytes are the caller's to write.
unsafe fn native_fill(backend: Backend, stream: *mut std::ffi::c_void, start: *mut u64, byte: u8, size: usize) {
    use std::mem::transmute;
    use std::ptr::null;

    use sycl_rs_conformance::os;
    type Handle = *mut std::ffi::c_void;
    type CudaFill = extern "C" fn(*mut u64, u8, usize, Handle) -> i32;
    type LevelZeroFill = extern "C" fn(Handle, *mut u64, &u8, usize, usize, *const (), u32, *const ()) -> i32;
    type OpenClFill = extern "C" fn(Handle, *mut u64, &u8, usize, usize, u32, *const (), *const ()) -> i32;
    type OpenClInfo = extern "C" fn(Handle, u32, usize, &mut Handle, *const ()) -> i32;
    type OpenClExtension = extern "C" fn(Handle, *const std::ffi::c_char) -> Handle;
    const QUEUE_DEVICE: u32 = 0x1091;
    const DEVICE_PLATFORM: u32 = 0x1031;

    // SAFETY: the runtime has these libraries open, and each function has the type that it is given here.
    unsafe {
        let find = |library: &str, name: &std::ffi::CStr| {
            *libloading::Library::new(library).unwrap().get::<Handle>(name).unwrap()
        };
        let status = match backend {
            Backend::Cuda => {
                transmute::<Handle, CudaFill>(find(os::CUDA, c"cuMemsetD8Async"))(start, byte, size, stream)
            }
            Backend::Hip => {
                let library = os::HIP.into_iter().find(|&library| libloading::Library::new(library).is_ok()).unwrap();
                transmute::<Handle, CudaFill>(find(library, c"hipMemsetD8Async"))(start, byte, size, stream)
            }
            Backend::LevelZero => {
                let fill = find(os::LEVEL_ZERO, c"zeCommandListAppendMemoryFill");
                transmute::<Handle, LevelZeroFill>(fill)(stream, start, &byte, 1, size, null(), 0, null())
            }
            Backend::OpenCl => {
                let ask = |function, of, what| {
                    let (function, mut answer) = (find(os::OPENCL, function), std::ptr::null_mut());
                    assert_eq!(transmute::<Handle, OpenClInfo>(function)(of, what, 8, &mut answer, null()), 0);
                    answer
                };
                let device = ask(c"clGetCommandQueueInfo", stream, QUEUE_DEVICE);
                let platform = ask(c"clGetDeviceInfo", device, DEVICE_PLATFORM);
                let extension = find(os::OPENCL, c"clGetExtensionFunctionAddressForPlatform");
                let fill = transmute::<Handle, OpenClExtension>(extension)(platform, c"clEnqueueMemFillINTEL".as_ptr());
                transmute::<Handle, OpenClFill>(fill)(stream, start, &byte, 1, size, 0, null(), null())
            }
            _ => return start.cast::<u8>().write_bytes(byte, size),
        };
        assert_eq!(status, 0);
    }
}

#[test]
fn native_work_comes_between_the_commands_around_it() {
    each_device(|queue| {
        let (other, backend) = (Queue::on(queue.device())?, queue.device().backend());
        let mut x = queue.malloc_device(3)?;
        other.single_task(slow_copy(50_000, &Buffer::from([5]), &mut x))?;
        // SAFETY: it writes the first element, through the stream.
        unsafe { queue.native(&mut x, |native, x| native_fill(backend, native.stream, x, 1, 8)) }?;
        other.single_task(lambda!(|| x[2] = x[0] + 1))?;
        assert_eq!(x.to_vec()?, [0x0101_0101_0101_0101, 50_000, 0x0101_0101_0101_0102]);

        match address(queue, &Buffer::zeroed(1)) {
            plain if backend == Backend::OpenCl => drop(refused(plain, ErrorKind::Unsupported, &["malloc_device"])),
            plain => assert_ne!(plain?, 0),
        }
        Ok(())
    });
}
