//! Which elements of each buffer an item touches, in one launch.
//!
//! The analysis reads a kernel whose work-groups have been [dissolved](crate::passes::dissolve_groups), so that an
//! item's position is the only id, or a reduction, whose [marks](super::visits) give that position. An index whose affine
//! form has no other atoms is followed exactly.

use std::array;

use rustc_hash::FxHashMap;

use super::visits;
use crate::analysis::{Addresses, Affine, Given, Interval, Ranges, Step};
use crate::ir::{Exit, Id, Kernel, Op, Param, Scalar, Source, Value, Var};

/// The elements of a buffer that the items of a launch touch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Footprint {
    /// No item touches any element.
    Nothing,
    /// The item at the origin touches elements from `first` to `last`, and each other item has them further on.
    Tiles {
        /// How many elements further on they are, for one step along each axis.
        steps: [i128; 3],
        /// The least index.
        first: i128,
        /// The greatest index.
        last: i128,
    },
    /// Any item may touch any element.
    Unknown,
}

impl Footprint {
    /// The footprint of two kernels together.
    pub fn join(self, other: Self) -> Self {
        match (self, other) {
            (Self::Nothing, one) | (one, Self::Nothing) => one,
            (Self::Tiles { steps, first, last }, Self::Tiles { steps: others, first: a, last: b })
                if steps == others =>
            {
                Self::Tiles { steps, first: first.min(a), last: last.max(b) }
            }
            _ => Self::Unknown,
        }
    }

    /// Whether each item of a range touches one element, which no other does.
    pub fn is_own_element(self, range: [usize; 3]) -> bool {
        matches!(self, Self::Tiles { first, last, .. } if first == last) && self.is_own(range)
    }

    /// Whether no two items of a range touch the same element.
    pub fn is_own(self, range: [usize; 3]) -> bool {
        let Self::Tiles { steps, first, last } = self else { return self == Self::Nothing };
        let mut axes: [_; 3] = array::from_fn(|axis| (steps[axis].abs(), range[axis] as i128));
        axes.sort_unstable();
        // Each step has to clear all that the shorter ones reach.
        let reach = |reach: i128, (step, count): (i128, i128)| {
            (count <= 1 || step > reach).then_some(reach.saturating_add(step.saturating_mul(count - 1)))
        };
        axes.into_iter().try_fold(last - first, reach).is_some()
    }
}

/// What is known of a launch.
pub struct LaunchInfo<'a> {
    /// The number of items along each axis.
    pub range: [usize; 3],
    /// The size of an element, for each slice argument.
    pub elements: &'a [u64],
    /// The bits of a parameter that is a number, unless they can change.
    pub number: &'a dyn Fn(Source) -> Option<u64>,
}

impl LaunchInfo<'_> {
    /// Lends the launch's numbers to an analysis of a kernel with at most so many work-groups along each axis.
    pub(crate) fn given<T>(&self, groups: [u32; 3], work: impl FnOnce(Given) -> T) -> T {
        let param = &|source, ty| (self.number)(source).map_or(Interval::of_type(ty), |it| Interval::of_bits(ty, it));
        work(Given { groups: groups.map(Interval::below), param })
    }

    /// The range, if an item's position in it fits 32 bits along each axis.
    pub(crate) fn narrow_range(&self) -> Option<[u32; 3]> {
        let [a, b, c] = self.range.map(|count| u32::try_from(count).ok());
        Some([a?, b?, c?])
    }
}

/// The footprint in each slice argument.
pub(crate) fn footprints(kernel: &Kernel, launch: &LaunchInfo) -> Vec<Footprint> {
    let Some(range) = launch.narrow_range() else { return vec![Footprint::Unknown; launch.elements.len()] };
    let (is_reduction, mut axes) = (visits::count(kernel) > 0, FxHashMap::default());
    kernel.body.for_each_inst(|inst| match (inst.op, inst.result, is_reduction) {
        (Op::Visit(axis), Some(index), true) | (Op::Id(Id::Group(axis)), Some(index), false) => {
            axes.insert(index, axis);
        }
        _ => {}
    });
    // A reduction has no more work-groups than items.
    let ranges = launch.given(range, |given| Ranges::of(kernel, given));
    let (indices, addresses) = (Indices { ranges, axes, range: launch.range }, Addresses::of(kernel));

    // An address that is used in any other way than by an access is not followed further.
    let mut footprints = vec![Footprint::Nothing; launch.elements.len()];
    let mut visit = |values: &[Value], is_access: bool| {
        for (position, &address) in values.iter().enumerate().filter(|(_, value)| value.ty() == Scalar::Ptr) {
            let path = addresses.path(address);
            if let Some(Param { source: Source::ReadBuffer(slice) | Source::WriteBuffer(slice), .. }) = path.param {
                let touched = (is_access && position == 0).then(|| indices.tiles(&path.steps, launch.elements[slice]));
                footprints[slice] = footprints[slice].join(touched.flatten().unwrap_or(Footprint::Unknown));
            }
        }
    };
    kernel.body.visit(&mut |region| {
        for inst in region.insts().filter(|inst| !matches!(inst.op, Op::Offset(_))) {
            visit(&inst.args, inst.op.is_access());
        }
        if let Exit::Jump(_, args) | Exit::Loop(_, args) = &region.exit {
            visit(args, false);
        }
    });
    footprints
}

struct Indices {
    ranges: Ranges,
    /// The axis of each variable that is the item's position.
    axes: FxHashMap<Var, usize>,
    range: [usize; 3],
}

impl Indices {
    /// The footprint of one access, in a buffer with elements of this size.
    fn tiles(&self, path: &[Step], element: u64) -> Option<Footprint> {
        let element = Some(i128::from(element)).filter(|&size| size > 0)?;
        // What follows from the position is added up exactly. Any other index adds the interval that it has there.
        let (mut exact, mut spread) = (Affine::default(), Interval::exactly(0));
        for step in path {
            let (index, stride) = (self.ranges.affine(step.index), i128::from(step.stride));
            if index.terms.iter().all(|(atom, _)| self.axes.contains_key(atom)) {
                exact = exact.plus(stride, &index)?;
            } else {
                let Interval { low, high } = self.ranges.offset_index(step.result?);
                let high = spread.high.checked_add(high.checked_mul(stride)?)?;
                spread = Interval { low: spread.low + low * stride, high };
            }
        }
        let [index, rest] = exact.split(element);
        let mut steps = [0; 3];
        index.terms.iter().for_each(|(atom, factor)| steps[self.axes[atom]] += i128::from(*factor));
        let [first, last] = [spread.low, spread.high].map(|end| index.constant + (rest.constant + end) / element);

        // The forms hold modulo 2⁶⁴, and so tell addresses apart only while they stay well below that.
        let reach = (0..3).map(|axis| steps[axis].abs() * self.range[axis] as i128).sum::<i128>();
        let is_small = (reach + first.abs() + last.abs()).checked_mul(element)? < 1 << 62;
        (rest.terms.is_empty() && is_small).then_some(Footprint::Tiles { steps, first, last })
    }
}
