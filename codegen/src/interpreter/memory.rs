//! The interpreter's addresses: the number of a segment in the top bits, and an offset in the rest.

use crate::ir::Scalar;

const OFFSET_BITS: u32 = 48;

/// Segment 0 is left empty, so that the null pointer leads nowhere.
pub(super) const PRIVATE: u64 = 1 << OFFSET_BITS;
pub(super) const LOCAL: u64 = 2 << OFFSET_BITS;
pub(super) const CONSTANT: u64 = 3 << OFFSET_BITS;
const FIRST_BUFFER: usize = 4;

pub(super) fn buffer_address(index: usize) -> u64 {
    ((FIRST_BUFFER + index) as u64) << OFFSET_BITS
}

/// The address at which the segment of an address starts.
pub(super) fn segment(address: u64) -> u64 {
    address >> OFFSET_BITS << OFFSET_BITS
}

/// Global memory that a launch can reach.
pub enum Buffer<'a> {
    /// Memory that the launch only reads.
    Read(&'a [u8]),
    /// Memory that the launch may write.
    Write(&'a mut [u8]),
}

impl Buffer<'_> {
    pub(super) fn bytes(&self) -> &[u8] {
        match self {
            Self::Read(bytes) => bytes,
            Self::Write(bytes) => bytes,
        }
    }
}

/// The memory that one item can reach.
pub(super) struct Memory<'a, 'b> {
    pub private: &'a mut [u8],
    pub local: &'a mut [u8],
    pub constant: &'a [u8],
    pub buffers: &'a mut [Buffer<'b>],
}

impl Memory<'_, '_> {
    /// The bytes of a scalar, if they are aligned and all in their segment.
    fn locate(&mut self, address: u64, ty: Scalar) -> Option<Buffer<'_>> {
        let offset = address % PRIVATE;
        let segment = match address - offset {
            PRIVATE => Buffer::Write(self.private),
            LOCAL => Buffer::Write(self.local),
            CONSTANT => Buffer::Read(self.constant),
            _ => match self.buffers.get_mut(((address >> OFFSET_BITS) as usize).checked_sub(FIRST_BUFFER)?)? {
                Buffer::Read(bytes) => Buffer::Read(bytes),
                Buffer::Write(bytes) => Buffer::Write(bytes),
            },
        };
        let range = offset as usize..(offset + ty.size()) as usize;
        match segment {
            _ if !offset.is_multiple_of(ty.size()) => None,
            Buffer::Read(bytes) => bytes.get(range).map(Buffer::Read),
            Buffer::Write(bytes) => bytes.get_mut(range).map(Buffer::Write),
        }
    }

    pub(super) fn load(&mut self, address: u64, ty: Scalar) -> Option<u64> {
        Some(ty.read(self.locate(address, ty)?.bytes()))
    }

    pub(super) fn store(&mut self, address: u64, ty: Scalar, bits: u64) -> Option<()> {
        let Buffer::Write(bytes) = self.locate(address, ty)? else { return None };
        ty.write(bytes, bits);
        Some(())
    }
}
