//! How a panic gets from the device to the host.
//!
//! The first item to panic raises the fault flag and fills the fault record, which is zero until then:
//!
//! | word | holds |
//! |---|---|
//! | 0 | the index of the site, plus one |
//! | 1 | the item's linear local id |
//! | 2 to 4 | its work-group's id |
//! | 5 onwards | the leaves of the values in the message |
//!
//! A fused kernel has a flag and a record for each of its stages, one after another.

pub(crate) use crate::ir::Site;
use crate::ir::{Kernel, Location};
pub use crate::ir::{Message, Outlet};

/// The size of a fault record, in 64-bit words.
pub const RECORD_WORDS: usize = 32;
/// The most scalars that one message can show.
pub(crate) const MAX_OPERANDS: usize = RECORD_WORDS - 5;

/// The most stages of a fused kernel. More would take long to compile, and save little that these have not.
pub const MAX_STAGES: usize = 16;

/// A fault record.
pub type Record = [u64; RECORD_WORDS];

/// A panic that has happened. Its message is written on demand, because that can run the user's `Display` code.
#[derive(Clone, Debug)]
pub struct Fault {
    site: Site,
    operands: Vec<u64>,
    /// The name of the kernel in whose source the panic is.
    pub kernel: String,
    /// The global id of the item that panicked.
    pub item: [u64; 3],
}

impl Fault {
    /// Reads the record that a launch of `kernel` has left.
    pub fn read(kernel: &Kernel, record: &Record) -> Option<Self> {
        let &[site, local, x, y, z, ref operands @ ..] = record;
        let number = site.checked_sub(1)? as usize;
        let site = *kernel.sites.get(number)?;
        let name = kernel.stages.get(site.stage).unwrap_or(&kernel.name);
        let [a, b, c] = if kernel.has_tiles { [1; 3] } else { kernel.shape.local.map(u64::from) };
        let item = [x * a + local / (b * c) % a, y * b + local / c % b, z * c + local % c];
        Some(Self { site, operands: operands.to_vec(), kernel: name.clone(), item })
    }

    /// What the panic says.
    pub fn message(&self) -> String {
        (self.site.message)(&self.operands)
    }

    /// Where the panic is in the source.
    pub fn location(&self) -> Location {
        self.site.at
    }
}
