//! What a kernel is compiled for.

use crate::ir::GroupShape;

/// What is fixed when a kernel is compiled, beyond its source.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Specialisation {
    /// The work-group's shape.
    pub shape: GroupShape,
    /// Where the slice arguments are, by their number, unless that is a buffer.
    pub placements: Vec<(usize, Placement)>,
    /// The bits of some leaves, by their number in ascending order.
    pub constants: Vec<(usize, u64)>,
}

/// The memory behind a slice argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Placement {
    /// The buffer itself.
    Buffer,
    /// Local memory that is sized at launch.
    Local,
    /// A reducer works on this many variables of each item, which is the buffer's length.
    Registers(u64),
    /// A reducer works on a copy in the local memory of each group, with room for this many elements.
    Copies(u64),
}

impl Placement {
    /// Whether the placement makes each launched group stand in for many of the range's.
    pub fn is_coarse(self) -> bool {
        matches!(self, Self::Registers(_) | Self::Copies(_))
    }
}

impl Specialisation {
    pub(crate) fn placement(&self, slice: usize) -> Placement {
        self.placements
            .iter()
            .find(|&&(number, _)| number == slice)
            .map_or(Placement::Buffer, |&(_, placement)| placement)
    }

    pub(crate) fn constant(&self, leaf: usize) -> Option<u64> {
        self.constants.binary_search_by_key(&leaf, |&(number, _)| number).ok().map(|index| self.constants[index].1)
    }

    pub(crate) fn is_coarse(&self) -> bool {
        self.placements.iter().any(|(_, placement)| placement.is_coarse())
    }
}
