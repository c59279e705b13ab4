//! Memory. A device's has two addresses: one that is handed out and cannot be accessed, and one where the bytes are.

use std::collections::BTreeMap;
use std::ops::Range;
use std::ptr;
use std::sync::Mutex;

use crate::device::{self, GLOBAL_MEMORY};
use crate::stream::{self, Stream};
use crate::{Status, require, status, violation};

const PAGE: usize = 64 << 10;
const ALIGNMENT: usize = 256;
/// What new memory holds, up to so many bytes.
pub(crate) const GARBAGE: (u8, usize) = (0xa5, 16 << 20);

#[derive(Clone)]
pub(crate) struct Allocation {
    address: usize,
    /// The accessible bytes, which end just before a page that is not.
    pub bytes: Range<usize>,
    mapping: Range<usize>,
    /// The host's memory has none.
    pub device: Option<usize>,
}

static ALLOCATIONS: Mutex<BTreeMap<usize, Allocation>> = Mutex::new(BTreeMap::new());

/// The allocation that an address is in or just past, and where the byte of that address is.
pub(crate) fn find(address: usize) -> Option<(Allocation, usize)> {
    let allocation = ALLOCATIONS.lock().unwrap().range(..=address).next_back()?.1.clone();
    let byte = allocation.bytes.start + (address - allocation.address);
    (byte <= allocation.bytes.end).then_some((allocation, byte))
}

/// Where some bytes are, unless HIP does not know them.
fn locate(address: usize, size: usize) -> Result<Option<usize>, Status> {
    let Some((allocation, byte)) = find(address) else { return Ok(None) };
    require(size <= allocation.bytes.end - byte, Status::InvalidValue).map(|()| Some(byte))
}

fn allocate(address: &mut usize, size: usize, device: Option<usize>) -> Result<(), Status> {
    let mut allocations = ALLOCATIONS.lock().unwrap();
    let used: usize = allocations.values().filter(|it| it.device == device).map(|it| it.bytes.len()).sum();
    require(size > 0, Status::InvalidValue).and(require(size <= GLOBAL_MEMORY - used, Status::OutOfMemory))?;
    let half = size.next_multiple_of(PAGE);
    let (length, flags) = (2 * half + PAGE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE);
    // SAFETY: the mapping is new, and only its second half is made accessible and written.
    let allocation = unsafe {
        let start = libc::mmap(ptr::null_mut(), length, libc::PROT_NONE, flags, -1, 0);
        require(start != libc::MAP_FAILED, Status::OutOfMemory)?;
        assert_eq!(libc::mprotect(start.add(half), half, libc::PROT_READ | libc::PROT_WRITE), 0);
        let first = start as usize + 2 * half - size.next_multiple_of(ALIGNMENT);
        (first as *mut u8).write_bytes(GARBAGE.0, size.min(GARBAGE.1));
        let address = if device.is_some() { first - half } else { first };
        Allocation { address, bytes: first..first + size, mapping: start as usize..start as usize + length, device }
    };
    *address = allocation.address;
    allocations.insert(allocation.address, allocation);
    Ok(())
}

#[unsafe(no_mangle)]
extern "C" fn hipMalloc(address: &mut usize, size: usize) -> Status {
    status(|| allocate(address, size, Some(device::current())))
}

#[unsafe(no_mangle)]
extern "C" fn hipMallocManaged(address: &mut usize, size: usize, flags: u32) -> Status {
    status(|| require(matches!(flags, 1 | 2), Status::InvalidValue).and_then(|()| allocate(address, size, None)))
}

#[unsafe(no_mangle)]
extern "C" fn hipHostMalloc(address: &mut usize, size: usize, flags: u32) -> Status {
    const COHERENT: u32 = 0x4000_0000;
    if flags & COHERENT == 0 {
        violation("the host need not see a running kernel's stores to memory that is not coherent");
    }
    status(|| allocate(address, size, None))
}

#[unsafe(no_mangle)]
extern "C" fn hipHostGetDevicePointer(mapped: &mut usize, address: usize, flags: u32) -> Status {
    *mapped = address;
    status(|| require(flags == 0 && find(address).is_some(), Status::InvalidValue))
}

#[unsafe(no_mangle)]
extern "C" fn hipFree(address: usize) -> Status {
    stream::hipDeviceSynchronize();
    let Some(Allocation { mapping, .. }) = ALLOCATIONS.lock().unwrap().remove(&address) else {
        violation("memory that is not allocated is freed");
    };
    // SAFETY: the mapping is the allocation's own. Work of another device that still uses it crashes, as it should.
    assert_eq!(unsafe { libc::munmap(mapping.start as *mut _, mapping.len()) }, 0);
    Status::Success
}

#[unsafe(no_mangle)]
extern "C" fn hipHostFree(address: usize) -> Status {
    hipFree(address)
}

#[unsafe(no_mangle)]
extern "C" fn hipMemcpyAsync(to: usize, from: usize, size: usize, kind: u32, stream: usize) -> Status {
    const BY_ADDRESSES: u32 = 4;
    status(|| {
        require(kind == BY_ADDRESSES && to != 0 && from != 0, Status::InvalidValue)?;
        let (stream, known) = (Stream::get(stream), [locate(to, size)?, locate(from, size)?]);
        let (to, from) = (known[0].unwrap_or(to), known[1].unwrap_or(from));
        // SAFETY: the caller keeps both ends until the copy is done.
        stream.add(move || unsafe { ptr::copy(from as *const u8, to as *mut u8, size) });
        if known.contains(&None) {
            stream.mark().wait();
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipMemsetD8Async(to: usize, byte: u8, size: usize, stream: usize) -> Status {
    status(|| {
        let to = locate(to, size)?.ok_or(Status::InvalidValue)?;
        // SAFETY: the caller keeps the memory until that is done.
        Stream::get(stream).add(move || unsafe { (to as *mut u8).write_bytes(byte, size) });
        Ok(())
    })
}
