//! A launch whose version is picked when it is issued. A program may submit far ahead of its device, and would
//! otherwise have submitted its whole run before any version was ready.

use std::sync::{Arc, OnceLock};

use sycl_rs_codegen::ir::Source;

use super::Search;
use crate::Result;
use crate::call::Call;
use crate::driver::{Param, Stream};
use crate::program::Program;

pub(crate) struct Trial {
    pub search: Arc<Search>,
    /// The launch of the kernel's first version.
    pub call: Call,
    /// All parameters that any version may have.
    pub params: Vec<(Source, Param)>,
    /// Where the operation finds the version that has run, if it was not the first.
    pub chosen: Arc<OnceLock<Arc<Program>>>,
}

impl Trial {
    pub(crate) fn issue(self, stream: &dyn Stream, slot: usize) -> Result<()> {
        let Self { search, mut call, params, chosen } = self;
        search.try_one(|version, is_timed| {
            // The local memory that is sized at launch has been placed after the first version's own.
            if let Some(program) = version.filter(|program| program.local_memory <= call.program.local_memory) {
                let param = |source| params.iter().find(|(other, _)| *other == source).expect("all are there").1;
                call.switch_to(chosen.get_or_init(|| program), param);
            }
            let launch = call.whole(slot);
            if !is_timed {
                return stream.launch(&launch).map(|()| None);
            }
            stream.time(&launch).map(|time| (!stream.has_fault(slot)).then_some(time))
        })
    }
}
