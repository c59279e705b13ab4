//! Coalesces the accesses of items that each move a *record* of their own, such as a struct or a short row.
//!
//! When the lanes of a GPU's sub-group each access one field, they touch many lines of memory, and each line again for
//! the next field. But neighbouring lanes have neighbouring records, which together are one run of bytes. So the
//! sub-group moves that run in whole lines, through a staging area in local memory, where each lane accesses its own
//! record. The original accesses stay, for a sub-group in which a lane is absent.

use rustc_hash::{FxHashMap, FxHashSet};

use super::may_spin;
use super::poll_faults::waiting_loops;
use crate::analysis::{Addresses, Alignments, Cluster, Member, Shapes, Space, Spaces, clusters};
use crate::ir::{BinaryOp, Builder, CompareOp, Emit, Exit, Id, Inst, Kernel, Op, Scalar, Scope, Stmt, Storage};
use crate::ir::{Value, Var, values};
use crate::plan::Coalescing;

/// The most local memory that a kernel may have with its staging areas, in bytes.
const MAX_LOCAL_MEMORY: u64 = 40 << 10;
/// The sizes of the pieces in which records may be moved, in bytes.
const PIECES: [u64; 3] = [16, 8, 4];

pub(super) fn coalesce(kernel: &mut Kernel, wanted: Coalescing) {
    // A lane that holds a lock must not be made to wait for those that spin on it.
    if kernel.shape.width == 1 || !kernel.shape.items().is_multiple_of(kernel.shape.width) || may_spin(kernel) {
        return;
    }
    let original = kernel.clone();
    let (addresses, spaces) = (Addresses::of(&original), Spaces::of(&original));
    let (shapes, alignments) = (Shapes::of_threads(&original, &spaces), Alignments::of(&original));
    let mut room = MAX_LOCAL_MEMORY.saturating_sub(original.local_memory());
    kernel.rewrite(|ir, stmts| {
        let (mut moved, mut leaders) = (FxHashSet::default(), FxHashMap::default());
        for cluster in clusters(&stmts, &addresses, &spaces) {
            let is_in_buffer =
                spaces.of_address(cluster.anchor).all(|it| matches!(it, Space::ReadGlobal | Space::WriteGlobal));
            if is_in_buffer
                && (cluster.is_store || wanted == Coalescing::LoadsAndStores)
                && let Some(record) = Record::of(&cluster, &shapes, &alignments)
                && let Some(left) = room.checked_sub(record.pitch() * u64::from(original.shape.items()))
            {
                room = left;
                moved.extend(cluster.members.iter().map(|member| member.position));
                leaders.insert(cluster.position(), (cluster, record));
            }
        }
        for (position, stmt) in stmts.iter().enumerate() {
            match leaders.get(&position) {
                Some((cluster, record)) => emit(ir, cluster, *record),
                None if moved.contains(&position) => {}
                None => ir.push(stmt.clone()),
            }
        }
    });
    // A loop that data ends would now seem to wait for other items, and so would give up when one of them panics.
    if waiting_loops(kernel) != waiting_loops(&original) {
        *kernel = original;
    }
}

/// The layout of the bytes that each lane has a cluster in.
#[derive(Clone, Copy)]
struct Record {
    /// The offset of the record from the cluster's anchor.
    start: i64,
    /// The size of a piece, in bytes.
    piece: u64,
    /// The number of pieces from one lane's record to the next.
    pieces: u64,
    /// A bit for each piece that the cluster accesses. It accesses those wholly, and the others not at all.
    used: u64,
}

impl Record {
    /// A cluster has a record if its lanes' accesses are dense enough together, but not in one piece each.
    fn of(cluster: &Cluster, shapes: &Shapes, alignments: &Alignments) -> Option<Self> {
        let size = u64::try_from(shapes.value(cluster.anchor).stride()?).ok()?;
        let (first, last) = (cluster.members.first()?, cluster.members.last()?);
        let bytes = |member: &Member| (member.offset - first.offset) as u64..(member.end() - first.offset) as u64;
        let accessed = FxHashSet::from_iter(cluster.members.iter().flat_map(bytes));
        if bytes(last).end > size || 2 * (accessed.len() as u64) < size {
            return None;
        }
        let alignment = u64::from(alignments.access(first.inst.args[0], first.ty));
        let with_pieces = |piece: u64| {
            let count = |number: u64| (number * piece..(number + 1) * piece).filter(|it| accessed.contains(it)).count();
            let pieces = Some(size / piece).filter(|&pieces| pieces <= 64 && size.is_multiple_of(piece))?;
            let fits = piece <= alignment
                && cluster.members.iter().all(|member| member.ty.size() <= piece)
                && (0..pieces).all(|number| (count(number) as u64).is_multiple_of(piece));
            let used = (0..pieces).map(|number| u64::from(count(number) > 0) << number).sum();
            fits.then_some(Self { start: first.offset, piece, pieces, used })
        };
        PIECES.into_iter().find_map(with_pieces).filter(|record| record.used.count_ones() > 1)
    }

    /// Whether the staging area has a spare piece after each record, without which many lanes would meet in one bank.
    fn is_padded(self) -> bool {
        self.pieces.is_multiple_of(4)
    }

    /// The bytes from one lane's record to the next in the staging area.
    fn pitch(self) -> u64 {
        (self.pieces + u64::from(self.is_padded())) * self.piece
    }
}

/// Emits a cluster, both staged and as it was.
fn emit(ir: &mut Builder, cluster: &Cluster, record: Record) {
    ir.at = cluster.members[0].inst.at;
    let results = Vec::from_iter(cluster.members.iter().filter_map(|member| member.inst.result));
    // Emits the members, at their offsets from some address. Returns the values that they load.
    let members = |ir: &mut Builder, anchor: Value, origin: i64| {
        let loaded = cluster.members.iter().filter_map(|member| {
            let mut inst = Inst { result: member.inst.result.map(|it| ir.kernel.var(it.ty)), ..member.inst.clone() };
            inst.args[0] = ir.advance(anchor, (member.offset - origin) as u64);
            let result = inst.result;
            ir.push(Stmt::Inst(inst));
            result
        });
        values(&loaded.collect::<Vec<Var>>())
    };
    ir.block(results, |ir, end| {
        let present = ir.value(Op::Ballot, &[true.into()]);
        let is_partial = ir.compare(CompareOp::Ne, present, u64::MAX >> (64 - ir.kernel.shape.width));
        let as_it_was = ir.region(|ir| Exit::Jump(end, members(ir, cluster.anchor, 0)));
        ir.push(Stmt::If(is_partial, as_it_was));

        let staging = Staging::new(ir, cluster.anchor, record);
        let barrier = |ir: &mut Builder| ir.effect(Op::Barrier(Scope::SubGroup), &[]);
        if cluster.is_store {
            members(ir, staging.own, record.start);
            barrier(ir);
            staging.copy(ir, Direction::Out);
            barrier(ir);
            return Exit::jump(end);
        }
        barrier(ir);
        staging.copy(ir, Direction::In);
        barrier(ir);
        Exit::Jump(end, members(ir, staging.own, record.start))
    });
}

#[derive(PartialEq)]
enum Direction {
    /// From the buffer to the staging area.
    In,
    Out,
}

/// A sub-group's staging area, and its run of records in the buffer.
struct Staging {
    record: Record,
    lane: Value,
    /// The start of lane 0's record in the buffer.
    run: Value,
    /// The start of lane 0's record in local memory.
    area: Value,
    /// The start of this lane's record in local memory.
    own: Value,
}

impl Staging {
    fn new(ir: &mut Builder, anchor: Value, record: Record) -> Self {
        let (shape, pitch) = (ir.kernel.shape, record.pitch());
        let memory = ir.kernel.allocate(pitch * u64::from(shape.items()), record.piece, Storage::Local);
        let [lane, sub_group] = [Id::Lane, Id::SubGroup].map(|id| ir.id(id));
        let [wide_lane, sub_group] = [lane, sub_group].map(|id| ir.convert(id, Scalar::U64));
        let area = ir.value(Op::Offset(pitch * u64::from(shape.width)), &[memory, sub_group]);
        let (start, back) =
            (ir.advance(anchor, record.start as u64), ir.binary(BinaryOp::Sub, 0_u64.into(), wide_lane));
        let run = ir.value(Op::Offset(record.pieces * record.piece), &[start, back]);
        Self { record, lane, run, area, own: ir.value(Op::Offset(pitch), &[area, wide_lane]) }
    }

    /// Emits the sub-group's copy of its run. In each round, neighbouring lanes move neighbouring pieces.
    fn copy(&self, ir: &mut Builder, direction: Direction) {
        let Record { piece, pieces, used, .. } = self.record;
        let word = Scalar::unsigned_of(piece);
        let words = move |ir: &mut Builder, start| {
            Vec::from_iter((0..piece / word.size()).map(|n| ir.advance(start, n * word.size())))
        };
        // All loads come before the first store, so that they wait for memory together.
        let rounds = Vec::from_iter((0..pieces as u32).map(|round| {
            let number = ir.binary(BinaryOp::Add, self.lane, round * ir.kernel.shape.width);
            let padding =
                if self.record.is_padded() { ir.binary(BinaryOp::Div, number, pieces as u32) } else { 0_u32.into() };
            let padded = ir.binary(BinaryOp::Add, number, padding);
            let [in_buffer, staged] = [(self.run, number), (self.area, padded)].map(|(start, index)| {
                let index = ir.convert(index, Scalar::U64);
                ir.value(Op::Offset(piece), &[start, index])
            });
            let width = u64::from(ir.kernel.shape.width);
            let idle = (0..width).map(|lane| (!used >> ((u64::from(round) * width + lane) % pieces) & 1) << lane).sum();
            let is_used = lacks_bit(ir, idle, self.lane);
            let (from, to) = if direction == Direction::In { (in_buffer, staged) } else { (staged, in_buffer) };
            let loaded = Vec::from_iter((0..piece / word.size()).map(|_| ir.kernel.var(word)));
            ir.block(loaded.clone(), |ir, end| {
                ir.exit_unless(is_used, Exit::Jump(end, vec![Value::zero(word); loaded.len()]));
                Exit::Jump(end, words(ir, from).into_iter().map(|address| ir.load(word, address)).collect())
            });
            (is_used, to, loaded)
        }));
        for (is_used, to, loaded) in rounds {
            ir.when(is_used, |ir| {
                words(ir, to).into_iter().zip(loaded).for_each(|(address, it)| ir.store(address, it))
            });
        }
    }
}

/// Emits the test whether a mask lacks a lane's bit.
fn lacks_bit(ir: &mut Builder, mask: u64, lane: Value) -> Value {
    let ty = if ir.kernel.shape.width <= 32 { Scalar::U32 } else { Scalar::U64 };
    let amount = ir.convert(lane, ty);
    let own = ir.binary(BinaryOp::Shl, Value::constant(ty, 1), amount);
    let bit = ir.binary(BinaryOp::And, own, Value::constant(ty, mask));
    ir.compare(CompareOp::Eq, bit, Value::zero(ty))
}
