//! Finds the loads, and the stores, that are at constant distances from each other and can be made at one moment.
//!
//! The fields of a struct and the unrolled rounds of a loop along a row are such clusters. A target moves a cluster as
//! a few wide pieces, where it would otherwise gather or scatter each member.

use super::{Addresses, MemoryLocation, Spaces};
use crate::ir::{Inst, Op, Scalar, Stmt, Value};

/// Accesses of one kind, to bytes that do not overlap.
pub(crate) struct Cluster<'r> {
    /// The address from which the members' offsets count. It is defined before the first member.
    pub anchor: Value,
    pub is_store: bool,
    /// The members, in the order of their offsets.
    pub members: Vec<Member<'r>>,
    /// Where the first member is, which stands for all in questions of aliasing.
    location: MemoryLocation,
}

#[derive(Clone, Copy)]
pub(crate) struct Member<'r> {
    pub inst: &'r Inst,
    /// The instruction's position among the statements of its region.
    pub position: usize,
    pub offset: i64,
    pub ty: Scalar,
}

impl Member<'_> {
    /// The offset of the byte after the member.
    pub(crate) fn end(&self) -> i64 {
        self.offset + self.ty.size() as i64
    }
}

impl Cluster<'_> {
    /// The position at which all members can be made: that of the first load, or of the last store.
    pub(crate) fn position(&self) -> usize {
        let positions = self.members.iter().map(|member| member.position);
        if self.is_store { positions.max() } else { positions.min() }.expect("a cluster has members")
    }

    fn overlaps(&self, location: &MemoryLocation) -> bool {
        self.members.iter().any(|member| member.offset < location.end() && location.offset < member.end())
    }
}

/// The most members of a cluster, and the most clusters that can grow at once. They keep the time linear.
const MAX_MEMBERS: usize = 256;
const MAX_OPEN: usize = 64;

/// The clusters among a region's own statements. Every plain load and store of a number is in exactly one.
pub(crate) fn clusters<'r>(stmts: &'r [Stmt], addresses: &Addresses, spaces: &Spaces) -> Vec<Cluster<'r>> {
    let (mut open, mut closed) = (Vec::<Cluster>::new(), Vec::new());
    for (position, stmt) in stmts.iter().enumerate() {
        let (inst, location) = match stmt {
            Stmt::Inst(inst) if let Some(location) = MemoryLocation::of(inst, addresses) => (inst, location),
            _ if stmt.is_pure() => continue,
            _ => {
                closed.append(&mut open);
                continue;
            }
        };
        let is_store = inst.op == Op::Store;
        let is_sibling = |cluster: &Cluster| cluster.anchor == location.anchor && cluster.is_store == is_store;
        let is_in_the_way = |cluster: &mut Cluster| match (cluster.is_store, is_store) {
            _ if is_sibling(cluster) => cluster.overlaps(&location) || cluster.members.len() == MAX_MEMBERS,
            (false, false) => false,
            // A later load of the cluster would be made before this store, whatever its offset is.
            (false, true) => !spaces.is_read_only(cluster.anchor) && cluster.location.shares_memory(&location),
            (true, _) if cluster.anchor == location.anchor => cluster.overlaps(&location),
            (true, _) => !spaces.is_read_only(location.anchor) && cluster.location.shares_memory(&location),
        };
        closed.extend(open.extract_if(.., is_in_the_way));

        // A pointer or a flag has no bits that a target could move in a wide piece.
        if matches!(location.ty, Scalar::Ptr | Scalar::Bool) {
            closed.append(&mut open);
            continue;
        }
        let member = Member { inst, position, offset: location.offset, ty: location.ty };
        match open.iter_mut().find(|cluster| is_sibling(cluster)) {
            Some(cluster) => cluster.members.push(member),
            None => open.push(Cluster { anchor: location.anchor, is_store, members: vec![member], location }),
        }
        if open.len() > MAX_OPEN {
            closed.push(open.remove(0));
        }
    }
    closed.append(&mut open);
    closed.iter_mut().for_each(|cluster| cluster.members.sort_by_key(|member| member.offset));
    closed
}
