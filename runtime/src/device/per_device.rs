//! State that a higher layer keeps for each device.

use std::ptr;
use std::sync::OnceLock;

use super::PhysicalDevice;

/// One `T` for each device, made on first use. The values form a list that only grows, so a look-up takes no lock.
pub(crate) struct PerDevice<T>(OnceLock<Box<Node<T>>>);

struct Node<T> {
    device: &'static PhysicalDevice,
    value: T,
    next: PerDevice<T>,
}

impl<T: Default> PerDevice<T> {
    pub(crate) const fn new() -> Self {
        Self(OnceLock::new())
    }

    pub(crate) fn of(&self, device: &'static PhysicalDevice) -> &T {
        let node = self.0.get_or_init(|| Box::new(Node { device, value: T::default(), next: Self::new() }));
        if ptr::eq(node.device, device) { &node.value } else { node.next.of(device) }
    }
}
