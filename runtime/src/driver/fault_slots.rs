//! Where a stream's launches leave their [faults](sycl_rs_codegen::fault).
//! Each has a slot, which is a flag and a record, and an operation of several kernels has as many slots in a row.

use sycl_rs_codegen::fault::{RECORD_WORDS, Record};

/// The most slots of one operation.
pub(crate) const MAX_ROW: usize = 512;
/// The most slots that a stream has in use. They are used in turn.
pub(crate) const RING: usize = SLOTS - MAX_ROW;
/// The number of slots that a stream has. Those past the ring let a row run over its end.
pub(crate) const SLOTS: usize = 2048;
/// The size of a flag.
pub(crate) const FLAG: usize = size_of::<u32>();
/// The size of a record.
pub(crate) const RECORD: usize = size_of::<Record>();

/// Whether an item has started to write the record in a slot.
///
/// # Safety
/// `records` has one for each slot, and only a driver may be writing this one.
pub(crate) unsafe fn has_record(records: *const Record, slot: usize) -> bool {
    assert!(slot < SLOTS);
    // SAFETY: by the contract. Any value of the word will do, since it only ever changes from zero.
    unsafe { records.add(slot).cast::<u64>().read_volatile() != 0 }
}

/// Takes a record out of its slot, if an item has written it.
///
/// # Safety
/// `records` has one for each slot, and nothing else is using this one.
pub(crate) unsafe fn take_record(records: *mut Record, slot: usize) -> Option<Record> {
    assert!(slot < SLOTS);
    // SAFETY: by the contract.
    let record = unsafe { &mut *records.add(slot) };
    (record[0] != 0).then(|| std::mem::replace(record, [0; RECORD_WORDS]))
}
