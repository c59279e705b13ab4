//! Checks that the code which a graph stands for would submit the same again.
//!
//! A replay repeats commands, and nothing that was done on the host between them, such as counting the steps. Rust does
//! not show that such a thing has happened. So the code is called more than once, and what it has submitted is
//! compared.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;

use super::rotation::Rotation;
use crate::base::{Error, Result};
use crate::command::Command;
use crate::launch::Launch;
use crate::memory::{Borrow, Region, Variable};

/// The commands that one call of the recorded code has submitted.
#[derive(Default)]
pub(super) struct Trace {
    /// The buffers and variables that the call has made have serial numbers above this.
    pub start: u64,
    pub commands: Vec<Command>,
    /// The part of the stack that has held the call's own variables.
    pub locals: Range<usize>,
}

impl Trace {
    pub(super) fn launches(&self) -> impl Iterator<Item = &Launch> {
        self.commands
            .iter()
            .filter_map(|command| if let Command::Launch(launch) = command { Some(launch) } else { None })
    }

    /// The buffers that the call has made and used, by their serial numbers, with their uses.
    pub(super) fn own_buffers(&self) -> BTreeMap<u64, Vec<Borrow<'_>>> {
        let mut buffers = BTreeMap::<_, Vec<_>>::new();
        let uses = self.commands.iter().flat_map(Command::borrows).filter(|(region, _)| region.serial() > self.start);
        uses.for_each(|(region, access)| buffers.entry(region.serial()).or_default().push((region, access)));
        buffers
    }
}

/// Whether the program has dropped the buffer of which these are all the uses.
pub(super) fn is_dropped(uses: &[Borrow]) -> bool {
    uses[0].0.sharers() == uses.len()
}

/// The error for code whose later call has done `what`.
pub(super) fn refuse<T>(what: &str, remedy: &str) -> Result<T> {
    let rule = "`record` calls its closure more than once, since a replay has to do what another call would";
    Err(Error::recording(format!("{rule}, and a later call {what}; {remedy}")))
}

/// Fails unless the second call has repeated the first, apart from the buffers that `rotation` can account for.
pub(super) fn confirm(first: &Trace, second: &Trace, rotation: &mut Rotation) -> Result<()> {
    // Each run's own buffers stand for each other, in the order in which they were made.
    let mut own = [first, second].map(Trace::own_buffers);
    // A buffer that the first call has made and the second uses again stands for itself.
    second.commands.iter().flat_map(Command::borrows).for_each(|(region, _)| _ = own[0].remove(&region.serial()));
    let ranks = own.each_ref().map(|own| Vec::from_iter(own.keys().copied()));
    let mut is_same_use = |((old, old_access), (new, new_access)): (Borrow, Borrow)| {
        let [old_rank, new_rank] = [(0, old), (1, new)].map(|(call, it)| ranks[call].binary_search(&it.serial()).ok());
        (old_rank, old.position(), old_access) == (new_rank, new.position(), new_access)
            && (old_rank.is_some() || rotation.observe(old, new, &second.locals))
    };
    let is_same_variable = |((_, old), (_, new)): (&(_, Variable), &(_, Variable))| {
        old.serial == new.serial || old.serial > first.start && new.serial > second.start
    };

    for (index, (old, new)) in first.commands.iter().zip(&second.commands).enumerate() {
        let command = || format!("command {}, `{}`,", index + 1, new.name());
        if let (Command::Launch(old), Command::Launch(new)) = (old, new)
            && (old.leaves != new.leaves || !old.variables.iter().zip(&new.variables).all(is_same_variable))
        {
            let remedy = "pass what changes as a `Variable`, and set that between replays";
            return refuse(&format!("gave {} other values", command()), remedy);
        }
        let (old_uses, new_uses) = (old.borrows(), new.borrows());
        if old_uses.len() != new_uses.len() || !old_uses.into_iter().zip(new_uses).all(&mut is_same_use) {
            let remedy = "a replay can only swap or rotate whole buffers of one size that were made before recording, \
                as `mem::swap(&mut a, &mut b)` does; otherwise record two steps, one from `a` to `b` and one back";
            return refuse(&format!("gave {} other buffers", command()), remedy);
        }
        if let (Command::Barrier(old), Command::Barrier(new)) = (old, new)
            && !old.is_same(new)
        {
            return refuse(&format!("gave {} another event", command()), "depend on it before each replay instead");
        }
        if !is_same_work(old, new) {
            return refuse(&format!("had {} with another kernel or range", command()), "record a graph for each");
        }
    }
    if first.commands.len() != second.commands.len() {
        let what = format!("submitted {} commands after {} in the first", second.commands.len(), first.commands.len());
        return refuse(&what, "do what is needed only once before recording");
    }
    for (old, new) in own[0].values().zip(own[1].values()) {
        if !is_dropped(old) {
            return refuse("made a buffer beside one that the first has kept", "make it before recording");
        }
        if contents(old)? != contents(new)? {
            return refuse(
                "made a buffer with other contents",
                "make it before recording, and write it between replays",
            );
        }
    }
    Ok(())
}

fn is_same_work(old: &Command, new: &Command) -> bool {
    // A device forgets the versions of a kernel that has many.
    let hash = |launch: &Launch| {
        let mut hasher = DefaultHasher::new();
        launch.plan.variants.prepared.kernel().hash(&mut hasher);
        hasher.finish()
    };
    let lengths = |launch: &Launch| Vec::from_iter(launch.plan.slices.iter().map(|slice| slice.len));
    match (old, new) {
        (Command::Launch(old), Command::Launch(new)) => {
            (old.plan.range.global, lengths(old)) == (new.plan.range.global, lengths(new))
                && (Arc::ptr_eq(&old.plan.variants, &new.plan.variants) || hash(old) == hash(new))
        }
        _ => std::mem::discriminant(old) == std::mem::discriminant(new),
    }
}

/// The bytes that some uses of a buffer find in it, if the buffer has been given any.
fn contents(uses: &[Borrow]) -> Result<Vec<Vec<u8>>> {
    distinct(uses).filter(|region| !region.is_blank()).map(Region::contents).collect()
}

pub(super) fn distinct<'a>(uses: &[Borrow<'a>]) -> impl Iterator<Item = &'a Region> + use<'a> {
    BTreeMap::from_iter(uses.iter().map(|&(region, _)| (region.position(), region))).into_values()
}
