//! Runs a kernel on a queue, as the function that `#[kernel]` writes would.

use std::sync::{Arc, Mutex, PoisonError};

use sycl_rs::__private::{Binder, Math, Options, quoted};
use sycl_rs::{Buffer, DeviceType, Local, NdItem, NdRange, Queue, Result};

use crate::kernel::{Kernel, Memory, Object};
use crate::library::with_type;
use crate::quote::quote;

/// The kernel that is being launched. A quoting closure can capture nothing, so it looks here.
static CURRENT: Mutex<Option<Arc<Kernel>>> = Mutex::new(None);
/// Held from setting [`CURRENT`] until the launch is over.
static TURN: Mutex<()> = Mutex::new(());

/// Returns each buffer with its contents after the launch.
pub(crate) fn launch(queue: &Queue, kernel: &Arc<Kernel>, seed: u64) -> Result<Vec<(Object, Vec<i128>)>> {
    let objects = kernel.objects.iter().filter(|(object, _)| object.memory.is_argument());
    let mut arguments = Vec::from_iter(
        objects.map(|&(object, ref contents)| (object, with_type!(object.ty, T => argument::<T>(object, contents)))),
    );
    let mut binder = Binder::default();
    // All kernels have one quoting closure, so the runtime can tell them apart only by this.
    binder.specialize(seed);
    arguments.iter_mut().for_each(|(object, argument)| argument.bind(object.memory, &mut binder));

    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    *CURRENT.lock().unwrap() = Some(kernel.clone());
    let function = quoted(|| quote(CURRENT.lock().unwrap().as_ref().expect("it has been set")));
    let options = Options { sub_group_size: None, work_group_size: &[], math: Math::Exact };
    let range = NdRange::new([kernel.shape[0], kernel.shape[1] * kernel.groups], kernel.shape);
    queue.parallel_for(range, binder.finish::<NdItem<2>>(function, options))?;
    queue.wait()?;

    let buffers = arguments.iter().filter(|(object, _)| object.memory == Memory::Buffer);
    buffers.map(|(object, argument)| Ok((*object, argument.contents()?))).collect()
}

/// A buffer or local memory, of any element type.
trait Argument {
    fn bind<'a>(&'a mut self, memory: Memory, binder: &mut Binder<'a>);
    fn contents(&self) -> Result<Vec<i128>>;
}

fn argument<T>(object: Object, contents: &[i128]) -> Box<dyn Argument>
where
    T: DeviceType + TryFrom<i128> + Into<i128> + 'static,
{
    if object.memory.is_local() {
        return Box::new(Local::<T>::new(object.len));
    }
    Box::new(Buffer::from_iter(contents.iter().map(|&x| T::try_from(x).ok().expect("it is within the type"))))
}

impl<T: DeviceType + Into<i128>> Argument for Buffer<T> {
    fn bind<'a>(&'a mut self, memory: Memory, binder: &mut Binder<'a>) {
        if memory == Memory::Input { binder.read::<T>(self) } else { binder.write::<T>(self) }
    }

    fn contents(&self) -> Result<Vec<i128>> {
        Ok(self.to_vec()?.into_iter().map(T::into).collect())
    }
}

impl<T: DeviceType> Argument for Local<T> {
    fn bind<'a>(&'a mut self, _: Memory, binder: &mut Binder<'a>) {
        binder.write::<T>(self);
    }

    fn contents(&self) -> Result<Vec<i128>> {
        unreachable!("the host cannot read local memory")
    }
}
