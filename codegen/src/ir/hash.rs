//! Hashes all of a kernel that its code depends on. Hashing the printed form would be much slower.
//!
//! Source positions are left out, since most targets emit none and any edit above a kernel changes them. Each pattern
//! names every field, so that a new one cannot be forgotten.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};

use super::{Inst, Kernel};

impl Hash for Kernel {
    fn hash<H: Hasher>(&self, state: &mut H) {
        // The code has only the numbers of the sites. Their messages stay on the host, as the sanitizer's information does.
        let Self {
            name,
            at: _,
            shape,
            is_plain,
            has_tiles,
            lanes,
            spends_registers,
            is_provisional,
            params,
            allocations,
            sites: _,
            stages,
            sanitizer_info: _,
            has_coroutines: _,
            never_polls,
            assembly,
            unroll,
            split,
            body,
            names,
        } = self;
        (name, shape, is_plain, has_tiles, lanes, spends_registers, is_provisional, never_polls).hash(state);
        (params, allocations, assembly, BTreeMap::from_iter(unroll), split, stages.len(), body, names).hash(state);
    }
}

impl Hash for Inst {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let Self { result, op, args, math, at: _ } = self;
        (result, op, args, math).hash(state);
    }
}
