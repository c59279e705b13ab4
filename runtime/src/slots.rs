//! Where a stream's launches leave their [faults](sycl_rs_codegen::fault).
//! Each has a slot, which is a flag and a record.

use sycl_rs_codegen::fault::{RECORD_WORDS, Record};

/// The number of operations that a stream can have under way.
pub(crate) const SLOTS: usize = 1024;
/// The size of a flag.
pub(crate) const FLAG: usize = size_of::<u32>();
/// The size of a record.
pub(crate) const RECORD: usize = size_of::<Record>();
/// The size of a flag and a record that follows it.
pub(crate) const REPORT: usize = FLAG.next_multiple_of(align_of::<Record>()) + RECORD;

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
