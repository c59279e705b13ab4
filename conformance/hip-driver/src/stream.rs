//! Streams and events.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock, mpsc};
use std::thread;
use std::time::Instant;

use crate::{Handles, Status, device, require, status, violation};

pub(crate) struct Stream {
    pub device: usize,
    work: mpsc::Sender<Box<dyn FnOnce() + Send>>,
}

/// The time at which a stream has got somewhere.
type Mark = Arc<OnceLock<Instant>>;

struct Event {
    device: usize,
    is_timed: bool,
    /// The latest recording, and its stream's handle.
    recorded: Mutex<Option<(Mark, usize)>>,
}

static STREAMS: Handles<Stream> = Handles::new();
static EVENTS: Handles<Event> = Handles::new();

impl Stream {
    fn create() -> usize {
        let (work, queue) = mpsc::channel::<Box<dyn FnOnce() + Send>>();
        thread::spawn(move || queue.into_iter().for_each(|work| work()));
        STREAMS.add(Self { device: device::current(), work })
    }

    pub(crate) fn get(handle: usize) -> Arc<Self> {
        const PER_THREAD: usize = 2;
        struct Own(usize);
        impl Drop for Own {
            fn drop(&mut self) {
                STREAMS.remove(self.0);
            }
        }
        thread_local! {
            static OWN: RefCell<BTreeMap<usize, Own>> = RefCell::default();
        }
        let own = || OWN.with_borrow_mut(|own| own.entry(device::current()).or_insert_with(|| Own(Self::create())).0);
        STREAMS.get(if handle == PER_THREAD { own() } else { handle })
    }

    pub(crate) fn add(&self, work: impl FnOnce() + Send + 'static) {
        self.work.send(Box::new(work)).unwrap();
    }

    pub(crate) fn mark(&self) -> Mark {
        let mark = Mark::default();
        let reached = mark.clone();
        self.add(move || reached.set(Instant::now()).unwrap());
        mark
    }
}

#[unsafe(no_mangle)]
extern "C" fn hipStreamCreateWithFlags(stream: &mut usize, flags: u32) -> Status {
    status(|| require(flags <= 1, Status::InvalidValue).map(|()| *stream = Stream::create()))
}

#[unsafe(no_mangle)]
extern "C" fn hipStreamDestroy(stream: usize) -> Status {
    STREAMS.remove(stream);
    Status::Success
}

#[unsafe(no_mangle)]
extern "C" fn hipStreamSynchronize(stream: usize) -> Status {
    Stream::get(stream).mark().wait();
    Status::Success
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn hipDeviceSynchronize() -> Status {
    let streams = STREAMS.all().into_iter().filter(|stream| stream.device == device::current());
    Vec::from_iter(streams.map(|stream| stream.mark())).iter().for_each(|mark| _ = mark.wait());
    Status::Success
}

#[unsafe(no_mangle)]
extern "C" fn hipStreamWaitEvent(stream: usize, event: usize, flags: u32) -> Status {
    let recorded = EVENTS.get(event).recorded.lock().unwrap().clone();
    match recorded {
        Some((mark, source)) if STREAMS.find(source).is_some() => Stream::get(stream).add(move || _ = mark.wait()),
        Some((mark, _)) if mark.get().is_none() => violation("HIP does not wait for an event whose stream is gone"),
        _ => {}
    }
    status(|| require(flags == 0, Status::InvalidValue))
}

#[unsafe(no_mangle)]
extern "C" fn hipEventCreateWithFlags(event: &mut usize, flags: u32) -> Status {
    const UNTIMED: u32 = 2;
    const RELEASES_TO_SYSTEM: u32 = 0x8000_0000;
    if flags & !UNTIMED != RELEASES_TO_SYSTEM {
        violation("the host need not see what was written before an event that does not release to the system");
    }
    *event =
        EVENTS.add(Event { device: device::current(), is_timed: flags & UNTIMED == 0, recorded: Mutex::default() });
    Status::Success
}

#[unsafe(no_mangle)]
extern "C" fn hipEventDestroy(event: usize) -> Status {
    EVENTS.remove(event);
    Status::Success
}

#[unsafe(no_mangle)]
extern "C" fn hipEventRecord(event: usize, handle: usize) -> Status {
    let (event, stream) = (EVENTS.get(event), Stream::get(handle));
    let record = || *event.recorded.lock().unwrap() = Some((stream.mark(), handle));
    status(|| require(event.device == stream.device, Status::InvalidHandle).map(|()| record()))
}

impl Event {
    fn mark(&self) -> Option<Mark> {
        self.recorded.lock().unwrap().as_ref().map(|(mark, _)| mark.clone())
    }

    fn time(&self) -> Result<Instant, Status> {
        self.mark().filter(|_| self.is_timed).ok_or(Status::InvalidHandle)?.get().copied().ok_or(Status::NotReady)
    }
}

#[unsafe(no_mangle)]
extern "C" fn hipEventQuery(event: usize) -> Status {
    status(|| require(EVENTS.get(event).mark().is_none_or(|mark| mark.get().is_some()), Status::NotReady))
}

#[unsafe(no_mangle)]
extern "C" fn hipEventSynchronize(event: usize) -> Status {
    EVENTS.get(event).mark().inspect(|mark| _ = mark.wait());
    Status::Success
}

#[unsafe(no_mangle)]
extern "C" fn hipEventElapsedTime(milliseconds: &mut f32, start: usize, end: usize) -> Status {
    status(|| {
        let [start, end] = [start, end].map(|event| EVENTS.get(event));
        require(start.device == end.device, Status::InvalidHandle)?;
        let (start, end) = (start.time()?, end.time()?);
        // A difference that would be negative is zero.
        *milliseconds = 1e3 * ((end - start).as_secs_f32() - (start - end).as_secs_f32());
        Ok(())
    })
}
