//! Prepares a kernel for programmatic dependent launch, by which it may start before the kernel ahead of it has flushed
//! its writes. That saves up to a microsecond between the two.
//!
//! Every thread then first waits for those writes. The wait does not order non-coherent loads (`ld.global.nc`), so they
//! have to become plain ones. The assembler cannot start a plain load ahead of a store or a barrier, and so a kernel
//! that has a non-coherent load behind one of those is left as it is.

use std::collections::HashSet;

use super::Architecture;
use crate::ir::Kernel;

/// The kernel's PTX in the form that may start early, if the GPU allows that and the kernel loses nothing by it.
pub fn starting_early(kernel: &Kernel, ptx: &str, architecture: Architecture) -> Option<String> {
    // Inline PTX may spell its loads in other ways.
    if architecture < Architecture(90) || kernel.has_inline_ptx() || has_late_load(ptx) {
        return None;
    }
    let (head, entry) = ptx.split_at(ptx.find(".entry")?);
    let (signature, body) = entry.split_once("\n{\n")?;
    Some(format!("{head}{signature}\n{{\n\tgriddepcontrol.wait;\n{}", body.replace("ld.global.nc", "ld.global")))
}

/// Whether a path without a backward branch leads from a store, an atomic or a barrier to a non-coherent load.
fn has_late_load(ptx: &str) -> bool {
    let (mut is_late, mut late_labels) = (false, HashSet::new());
    for line in ptx.lines() {
        let mut words = line.split([' ', '\t', ';']).filter(|word| !word.is_empty()).peekable();
        let is_conditional = words.next_if(|word| word.starts_with('@')).is_some();
        let Some(first) = words.next() else { continue };
        if let Some(label) = first.strip_suffix(':') {
            is_late |= late_labels.contains(label);
        }
        match Vec::from_iter(first.split('.'))[..] {
            ["ld", "global", "nc", ..] if is_late => return true,
            ["st" | "atom" | "red", "local" | "shared", ..] | ["bar", "warp", ..] => {}
            ["st" | "atom" | "red" | "bar" | "barrier" | "fence" | "membar", ..] => is_late = true,
            ["bra" | "ret" | "exit", ..] => {
                late_labels.extend(words.next().filter(|_| is_late));
                is_late &= is_conditional;
            }
            _ => {}
        }
    }
    false
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_load_is_late_only_on_a_path_from_a_store_or_a_barrier() {
        for (code, is_late) in [
            ("LOAD | STORE", false),
            ("STORE | LOAD", true),
            ("bar.sync 0; | LOAD", true),
            ("st.shared.b32 [%rd1], 1; | LOAD", false),
            ("@%p1 bra A; | STORE | ret; | A: | LOAD", false),
            ("@%p1 bra A; | STORE | bra.uni B; | A: | ret; | B: | LOAD", true),
            ("STORE | @%p1 bra A; | LOAD | A:", true),
            ("A: | LOAD | STORE | @%p1 bra A;", false),
        ] {
            let ptx =
                code.replace("LOAD", "ld.global.nc.b32 %r1, [%rd1];").replace("STORE", "st.global.b32 [%rd2], 1;");
            assert_eq!(super::has_late_load(&ptx.replace('|', "\n")), is_late, "{code}");
        }
    }
}
