//! Translates a [cluster](Cluster) of accesses to one short vector for each lane, and a transposition.
//!
//! A gather or a scatter costs a few cycles for each element. Where a lane accesses neighbouring elements, such as the
//! fields of a struct, one load or store moves several of them for less than that.

use super::Vectoriser;
use super::memory::Access;
use crate::analysis::{Cluster, Member, Space, clusters};
use crate::ir::{Scalar, Stmt, Value};
use crate::llvm::{Operand, built, lanes_of, shaped};

/// The most bytes that a lane moves at once.
const WINDOW: i64 = 16;

impl<'c, 'k> Vectoriser<'c, 'k> {
    /// The clusters among some statements that are better moved lane by lane than member by member.
    pub(super) fn transposed_clusters(&self, stmts: &'k [Stmt]) -> Vec<Cluster<'k>> {
        let mut found = clusters(stmts, &self.addresses, &self.spaces);
        found.retain(|Cluster { anchor, members, .. }| {
            !self.is_uniform(*anchor)
                && !self.spaces.may_be(*anchor, Space::Private)
                && members.iter().all(|member| self.step(member.ty, *anchor).is_none())
                && members.windows(2).any(|pair| pair[1].end() - pair[0].offset <= WINDOW)
        });
        found
    }

    pub(super) fn cluster(&mut self, cluster: &Cluster) {
        let mut rest = &cluster.members[..];
        while let Some(first) = rest.first() {
            // A load may also read the bytes between its members.
            let fits = |(index, member): (usize, &Member)| {
                member.ty.size() == first.ty.size()
                    && member.end() - first.offset <= WINDOW
                    && (!cluster.is_store || member.offset == first.offset + (index as u64 * first.ty.size()) as i64)
            };
            let window = rest.split_off(..rest.iter().enumerate().take_while(|&it| fits(it)).count());
            let window = Window { anchor: cluster.anchor, members: window.expect("the first member fits") };
            if let [alone] = window.members {
                self.alone(window, alone);
            } else if cluster.is_store {
                self.store_window(window);
            } else {
                self.load_window(window);
            }
        }
    }

    /// Gathers or scatters a member that has no neighbour, which is faster than an access for each lane.
    fn alone(&mut self, window: Window, member: &Member) {
        let stored = member.inst.args.get(1).map(|_| self.column(window, member));
        if let Some(loaded) = self.scattered(window, member, stored) {
            self.receive_column(window, member, loaded);
        }
    }

    /// The bits that a member stores.
    fn column(&self, window: Window, member: &Member) -> Operand<'c> {
        self.bitcast(self.vector(member.inst.args[1]), self.vector_type(window.carrier()))
    }

    /// Defines the result of a member from the bits that it loads.
    fn receive_column(&mut self, window: Window, member: &Member, bits: Operand<'c>) {
        let loaded = self.pinned(window.anchor, self.bitcast(bits, self.vector_type(member.ty)));
        self.values.extend(member.inst.result.map(|result| (result.into(), loaded)));
    }

    fn load_window(&mut self, window: Window) {
        let by_lanes = |addresses: Vec<Operand<'c>>| {
            let piece = shaped(self.ty(window.carrier()), Some(window.len() as u32));
            let rows = addresses.into_iter().map(|address| self.load(piece, address, window.carrier().size()));
            let all = self.concatenate(rows.collect());
            let column =
                |member| (0..self.lanes).map(move |lane| u64::from(lane) * window.pitch() + window.column(member));
            Vec::from_iter(window.members.iter().map(|it| self.pick(all, self.sequence(Scalar::U32, column(it)))))
        };
        let columns = if self.is_linear(window.anchor) {
            let gathered = || window.members.iter().filter_map(|member| self.scattered(window, member, None)).collect();
            self.either_of(self.all(self.mask), &|| by_lanes(self.lane_addresses(window)), &gathered)
        } else {
            // A lane that is not running repeats the load of one that is.
            let addresses = self.member_addresses(window, &window.members[0]);
            let valid = self.splat(self.element(addresses, self.first_running()), self.lanes);
            by_lanes(self.elements(self.select(self.mask, addresses, valid)))
        };
        for (member, column) in window.members.iter().zip(columns) {
            self.receive_column(window, member, column);
        }
    }

    fn store_window(&self, window: Window) {
        let column = |member: &Member| self.column(window, member);
        let by_lanes = || {
            let (all, lanes) = (self.concatenate(window.members.iter().map(column).collect()), u64::from(self.lanes));
            let by_row =
                (0..lanes).flat_map(|lane| (0..window.pitch()).map(move |at| at % window.len() * lanes + lane));
            let rows = self.pick(all, self.sequence(Scalar::U32, by_row));
            for (start, address) in (0..).step_by(window.pitch() as usize).zip(self.lane_addresses(window)) {
                let row = self.pick(rows, self.sequence(Scalar::U32, start..start + window.len()));
                self.store(address, row, window.carrier().size());
            }
            None
        };
        let scattered =
            || window.members.iter().find_map(|member| self.scattered(window, member, Some(column(member))));
        self.either(self.all(self.mask), &by_lanes, &scattered);
    }

    /// Gathers or scatters one member, as bits.
    fn scattered(&self, window: Window, member: &Member, stored: Option<Operand<'c>>) -> Option<Operand<'c>> {
        let address = self.member_addresses(window, member);
        self.unless_full(Access { ty: window.carrier(), address, stored, mask: self.mask })
    }

    fn member_addresses(&self, window: Window, member: &Member) -> Operand<'c> {
        self.advance(self.vector(window.anchor), self.constant(Scalar::U64, member.offset as u64))
    }

    /// Where the window starts in each lane.
    fn lane_addresses(&self, window: Window) -> Vec<Operand<'c>> {
        let Some(stride) = self.shapes.value(window.anchor).stride() else {
            return self.elements(self.member_addresses(window, &window.members[0]));
        };
        let offsets =
            (0..self.lanes).map(|lane| stride.wrapping_mul(lane.into()).wrapping_add(window.members[0].offset));
        offsets
            .map(|offset| self.advance(self.kept(window.anchor), self.constant(Scalar::U64, offset as u64)))
            .collect()
    }

    fn elements(&self, vector: Operand<'c>) -> Vec<Operand<'c>> {
        (0..self.lanes).map(|lane| self.element(vector, self.kept(lane.into()))).collect()
    }

    /// Joins vectors of one length. Each is first lengthened to a power of two, with copies of its elements.
    fn concatenate(&self, mut parts: Vec<Operand<'c>>) -> Operand<'c> {
        let len = |part: Operand| u64::from(lanes_of(part).expect("it is a vector"));
        let padded = self.sequence(Scalar::U32, (0..len(parts[0]).next_power_of_two()).map(|at| at % len(parts[0])));
        parts.iter_mut().for_each(|part| *part = self.pick(*part, padded));
        while parts.len() > 1 {
            let both = self.sequence(Scalar::U32, 0..2 * len(parts[0])).into_vector_value();
            let join = |pair: &[Operand<'c>]| {
                let [x, y] = [pair[0], pair[pair.len() - 1]].map(Operand::into_vector_value);
                Operand::from(built(self.builder.build_shuffle_vector(x, y, both, "")))
            };
            parts = parts.chunks(2).map(join).collect();
        }
        parts[0]
    }
}

/// Members of one size that a lane moves as one vector.
#[derive(Clone, Copy)]
struct Window<'a> {
    anchor: Value,
    members: &'a [Member<'a>],
}

impl Window<'_> {
    /// The type as which the members' bits are moved.
    fn carrier(self) -> Scalar {
        self.members[0].ty.unsigned()
    }

    /// A member's position in the vector.
    fn column(self, member: &Member) -> u64 {
        (member.offset - self.members[0].offset) as u64 / self.carrier().size()
    }

    /// The number of elements in the vector.
    fn len(self) -> u64 {
        self.column(&self.members[self.members.len() - 1]) + 1
    }

    /// The distance between the lanes' vectors once they are joined.
    fn pitch(self) -> u64 {
        self.len().next_power_of_two()
    }
}
