//! Copies between the device and pageable memory.
//!
//! The driver moves such memory through a pinned buffer of its own on one thread, and is held up by that thread's
//! `memcpy` and page faults. Here several threads each move a share, in pieces, and fill or empty one piece of pinned
//! memory while the bus carries another.
//!
//! A small copy to the host goes through one pinned block, since the driver's own way takes longer to start.

use std::ffi::c_void;
use std::sync::Mutex;
use std::thread;

use super::memory::{self, address};
use super::stream::new_stream;
use super::{Context, Owned, handle};
use crate::base::{Error, Result, lock};
use crate::driver::{MemoryKind, MemoryRange};

/// The size of a piece. It is that of a huge page, and fits a core's cache.
const PIECE: usize = 2 << 20;
/// A thread has to have this much to move to make up for starting it.
const SMALLEST_SHARE: usize = 4 << 20;
/// More threads than this would only wait for the bus.
const MOST_THREADS: usize = 8;

/// The size of the block for a small download.
const BLOCK: usize = 64 << 10;

/// Pinned memory, with a stream for its copies.
struct Piece {
    pinned: Owned<*mut c_void>,
    stream: Owned<handle::Stream>,
}

/// The pinned memory of a device. It is allocated when a copy first needs it, and kept.
#[derive(Default)]
pub(super) struct Staging {
    pieces: Mutex<Vec<[Piece; 2]>>,
    blocks: Mutex<Vec<Owned<*mut c_void>>>,
}

impl Piece {
    fn new(context: Context) -> Result<Self> {
        Ok(Self { pinned: memory::pinned(context, PIECE)?, stream: new_stream(context)? })
    }

    fn range(&self, size: usize) -> MemoryRange {
        MemoryRange::on_host(self.pinned.handle.cast(), size)
    }

    fn start_copy(&self, to: MemoryRange, from: MemoryRange) -> Result<()> {
        // SAFETY: one end is this piece, and the other is kept as a `MemoryRange` has to be. Both have one size.
        unsafe { (self.stream.api().copy)(address(to), address(from), to.size, *self.stream.enter()?) }
    }

    fn finish(&self) -> Result<()> {
        // SAFETY: the stream is alive.
        unsafe { (self.stream.api().finish_stream)(*self.stream.enter()?) }
    }
}

fn is_on_device(end: MemoryRange) -> bool {
    matches!(end.kind, MemoryKind::Device | MemoryKind::Buffer)
}

/// The number of threads for a copy, if it is one that gains from them.
pub(super) fn threads_for(to: MemoryRange, from: MemoryRange) -> Option<usize> {
    let crosses = |host: MemoryRange, device| host.kind == MemoryKind::Pageable && is_on_device(device);
    let shares = (to.size >= 2 * SMALLEST_SHARE && (crosses(to, from) || crosses(from, to)))
        .then_some(to.size / SMALLEST_SHARE)?;
    Some(shares.min(MOST_THREADS).min(thread::available_parallelism().ok()?.get())).filter(|&threads| threads > 1)
}

impl Staging {
    /// Copies after the work on a stream of the context, and returns when that is done. Returns `None`, having done
    /// nothing, unless the copy is a small one from the device to pageable memory.
    pub(super) fn download_small(
        &self,
        context: Context,
        stream: handle::Stream,
        to: MemoryRange,
        from: MemoryRange,
    ) -> Option<Result<()>> {
        if to.size > BLOCK || to.kind != MemoryKind::Pageable || !is_on_device(from) {
            return None;
        }
        let spare = lock(&self.blocks).pop();
        let block = spare.or_else(|| memory::pinned(context, BLOCK).ok())?;
        let fetched = memory::copy_on(context, stream, MemoryRange::on_host(block.handle.cast(), to.size), from);
        Some(fetched.map(|()| {
            // SAFETY: the bus has filled the block, and the target is kept as a `MemoryRange` has to be.
            unsafe { to.start().copy_from_nonoverlapping(block.handle, to.size) };
            lock(&self.blocks).push(block);
        }))
    }

    /// Copies on up to so many threads, and returns when that is done. No stream is using either end.
    pub(super) fn copy(&self, context: Context, to: MemoryRange, from: MemoryRange, threads: usize) -> Result<()> {
        let size = to.size.div_ceil(threads).next_multiple_of(PIECE);
        let copy_share = |start: usize| {
            let [to, from] = [to, from].map(|end| end.part(start, size.min(end.size - start)));
            let spare = lock(&self.pieces).pop();
            let Ok(pieces) = spare.map_or_else(|| Ok::<_, Error>([Piece::new(context)?, Piece::new(context)?]), Ok)
            else {
                // The system may limit how much memory is pinned.
                return memory::copy(context, to, from);
            };
            let moved =
                if to.kind == MemoryKind::Pageable { download(&pieces, to, from) } else { upload(&pieces, to, from) };
            // Even after a failure, no copy may outlive this call.
            let finished = pieces.each_ref().map(Piece::finish).into_iter().collect();
            lock(&self.pieces).push(pieces);
            moved.and(finished)
        };
        thread::scope(|scope| {
            let spawn = |start| {
                let builder = thread::Builder::new().name("sycl-rs copy".into());
                builder.spawn_scoped(scope, move || copy_share(start)).map_err(|_| start)
            };
            let helpers = Vec::from_iter((size..to.size).step_by(size).map(spawn));
            // This thread has the first share, and those of the threads that could not be started.
            let mut outcomes = [Err(0)].into_iter().chain(helpers);
            outcomes
                .try_for_each(|it| it.map_or_else(copy_share, |helper| helper.join().expect("a copy does not panic")))
        })
    }
}

/// The parts of a share, each with the piece that carries it.
fn parts(pieces: &[Piece; 2], to: MemoryRange, from: MemoryRange) -> impl Iterator<Item = (&Piece, [MemoryRange; 2])> {
    let starts = (0..to.size).step_by(PIECE);
    pieces
        .iter()
        .cycle()
        .zip(starts.map(move |start| [to, from].map(|end| end.part(start, PIECE.min(end.size - start)))))
}

fn upload(pieces: &[Piece; 2], to: MemoryRange, from: MemoryRange) -> Result<()> {
    parts(pieces, to, from).try_for_each(|(piece, [to, from])| {
        piece.finish()?;
        // SAFETY: the bus has finished with the piece, and the source is kept as a `MemoryRange` has to be.
        unsafe { piece.pinned.handle.copy_from_nonoverlapping(from.start(), from.size) };
        piece.start_copy(to, piece.range(from.size))
    })
}

fn download(pieces: &[Piece; 2], to: MemoryRange, from: MemoryRange) -> Result<()> {
    let mut fetches = parts(pieces, to, from).map(|(piece, [_, from])| piece.start_copy(piece.range(from.size), from));
    fetches.next().transpose()?;
    parts(pieces, to, from).try_for_each(|(piece, [to, _])| {
        fetches.next().transpose()?;
        piece.finish()?;
        // SAFETY: the bus has filled the piece, and the target is kept as a `MemoryRange` has to be.
        unsafe { to.start().copy_from_nonoverlapping(piece.pinned.handle, to.size) };
        Ok(())
    })
}
