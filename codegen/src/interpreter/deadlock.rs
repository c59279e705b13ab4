//! Finds that a work-group which runs alone will never end, because it has come back to an earlier state.
//!
//! This is Brent's cycle detection: each state is compared with the one that was kept at the last power of two.

use super::Buffer;

/// The earlier states of a group. `S` is a state without the buffers.
pub(super) struct History<S> {
    /// The number of states so far.
    count: u64,
    kept: Option<S>,
    /// The writable buffers in that state. They may be large, so they are copied only once the state has come back.
    buffers: Option<Vec<Vec<u8>>>,
}

impl<S: Clone + PartialEq> History<S> {
    pub(super) fn new() -> Self {
        Self { count: 0, kept: None, buffers: None }
    }

    /// Takes the next state.
    pub(super) fn repeats(&mut self, state: &S, buffers: &[Buffer]) -> bool {
        let written = || buffers.iter().filter(|buffer| matches!(buffer, Buffer::Write(_))).map(Buffer::bytes);
        self.count += 1;
        if self.count.is_power_of_two() {
            (self.kept, self.buffers) = (Some(state.clone()), None);
        } else if self.kept.as_ref() == Some(state) {
            match &self.buffers {
                Some(earlier) => return written().eq(earlier.iter().map(Vec::as_slice)),
                None => self.buffers = Some(written().map(Vec::from).collect()),
            }
        }
        false
    }
}
