//! Finds devices, and chooses among them.

use std::fmt;
use std::sync::{Once, OnceLock};

use super::{Device, PhysicalDevice, probing};
use crate::backends;
use crate::base::{Aspect, Error, ErrorKind, Result, exit, setting};
use crate::driver::{Backend, Obstacle};
use crate::os::IS_STATIC;

fn static_linking() -> Obstacle {
    Obstacle::new(
        "the program is linked statically (`crt-static`), and so cannot open LLVM or a driver",
        "Build it with `-C target-feature=-crt-static`, or set SYCL_RS_DEVICE=check for the interpreter",
    )
}

/// A driver or a device that cannot be used.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LeftOut {
    /// The back end that would have driven it.
    pub backend: Backend,
    /// The cause, which names the device if there is one.
    pub reason: String,
    /// What the user can do about the cause.
    pub remedy: String,
}

impl fmt::Display for LeftOut {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: {}. {}", self.backend, self.reason, self.remedy)
    }
}

struct Found {
    /// Discrete GPUs first, and then integrated ones.
    devices: Vec<&'static PhysicalDevice>,
    left_out: Vec<LeftOut>,
}

impl Found {
    fn by(backend: Backend) -> Self {
        let discover = || backends::discover(backend);
        let (mut devices, mut left_out) = (Vec::new(), Vec::new());
        let found =
            if IS_STATIC && backend != Backend::Check { Err(static_linking()) } else { exit::postpone(discover) };
        for candidate in found.unwrap_or_else(|obstacle| vec![Err(obstacle)]) {
            let device = candidate.map(|candidate| &*Box::leak(Box::new(PhysicalDevice::new(candidate))));
            match device.and_then(|device| probing::admit(device).map(|()| device)) {
                Ok(device) => devices.push(device),
                Err(Obstacle { reason, remedy }) => left_out.push(LeftOut { backend, reason, remedy: remedy.into() }),
            }
        }
        devices.sort_by_key(|device| class(&device.description.aspects));
        Self { devices, left_out }
    }
}

/// Devices of one class are alike, and a lower class is the faster.
fn class(aspects: &[Aspect]) -> (bool, bool) {
    (!aspects.contains(&Aspect::Gpu), aspects.contains(&Aspect::IntegratedGpu))
}

/// A driver is opened only once something asks for its devices.
fn found(backend: Backend) -> &'static Found {
    static FOUND: [OnceLock<Found>; Backend::ALL.len()] = [const { OnceLock::new() }; _];
    FOUND[backend as usize].get_or_init(|| Found::by(backend))
}

fn devices(backend: Backend) -> impl Iterator<Item = Device> {
    found(backend).devices.iter().copied().map(Device::from)
}

/// All devices, the best first. A driver is opened only when the iterator gets to its devices.
pub(crate) fn all() -> impl Iterator<Item = Device> {
    let of_kind =
        |gpu| Backend::ALL.iter().copied().flat_map(devices).filter(move |device| device.has(Aspect::Gpu) == gpu);
    of_kind(true).chain(of_kind(false))
}

pub(crate) fn left_out() -> impl Iterator<Item = &'static LeftOut> {
    Backend::ALL.iter().copied().flat_map(|backend| &found(backend).left_out)
}

/// The best device that `suits` accepts, among those that `SYCL_RS_DEVICE` names if it is set.
pub(crate) fn choose(suits: impl Fn(&Device) -> Result<()>) -> Result<Device> {
    let Some((named, prefix)) = chosen()? else {
        if IS_STATIC {
            let Obstacle { reason, remedy } = static_linking();
            return Err(Error::new(ErrorKind::NoDevice, format!("{reason}. {remedy}")));
        }
        let (device, passed_over) = first(all(), suits, "")?;
        if device.backend() == Backend::Check {
            warn(passed_over);
        }
        return Ok(device);
    };
    first(named.into_iter(), suits, &prefix).map(|(device, _)| device)
}

/// Deals out the devices that are like the best: of its back end and its [`class`].
pub(crate) fn deal(rank: usize) -> Result<Device> {
    let best = choose(|_| Ok(()))?;
    let mut alike = chosen()?.map_or_else(|| devices(best.backend()).collect(), |(named, _)| named);
    alike.retain(|device| class(&device.description().aspects) == class(&best.description().aspects));
    Ok(alike.swap_remove(rank % alike.len()))
}

/// The devices that `SYCL_RS_DEVICE` names, if it is set, and the start of a message about them.
fn chosen() -> Result<Option<(Vec<Device>, String)>> {
    let Some(choice) = setting::words("SYCL_RS_DEVICE") else { return Ok(None) };
    let prefix = format!("SYCL_RS_DEVICE={choice}: ");
    let named = named(&choice).map_err(|why| Error::new(ErrorKind::NoDevice, format!("{prefix}{why}")))?;
    Ok(Some((named, prefix)))
}

/// The first device that suits, and why those before it do not.
fn first(
    devices: impl Iterator<Item = Device>,
    suits: impl Fn(&Device) -> Result<()>,
    prefix: &str,
) -> Result<(Device, Vec<String>)> {
    let mut reasons = Vec::new();
    for device in devices {
        match suits(&device) {
            Ok(()) => return Ok((device, reasons)),
            // No other device would do better.
            Err(error) if error.kind() == ErrorKind::Compile => return Err(error),
            Err(error) => reasons.push(error.to_string()),
        }
    }
    if reasons.is_empty() {
        reasons.extend(left_out().map(LeftOut::to_string));
    }
    Err(Error::new(ErrorKind::NoDevice, format!("{prefix}no device will do:\n  {}", reasons.join("\n  "))))
}

fn warn(passed_over: Vec<String>) {
    static WARNING: Once = Once::new();
    WARNING.call_once(|| {
        let reasons = passed_over.into_iter().chain(left_out().map(LeftOut::to_string));
        eprintln!(
            "sycl-rs: no other device can be used, so kernels run on `check`, a slow interpreter \
             (set SYCL_RS_DEVICE=check to choose it without this warning){}",
            reasons.map(|why| format!("\n  {why}")).collect::<String>()
        );
    });
}

/// A back end's devices, or the one with the given number.
fn named(choice: &str) -> Result<Vec<Device>, String> {
    let (name, number) =
        choice.split_once(':').map_or((choice, None), |(name, number)| (name.trim(), Some(number.trim())));
    let backend = Backend::ALL.iter().copied().find(|backend| backend.to_string() == name);
    let (Some(backend), Ok(number)) = (backend, number.map(str::parse::<usize>).transpose()) else {
        let mut names = Vec::from_iter(Backend::ALL.iter().map(|backend| format!("`{backend}`")));
        let last = names.pop().unwrap_or_default();
        return Err(format!("expected {} or {last}, with an optional `:N` for the device's number", names.join(", ")));
    };
    let numbered = devices(backend).enumerate().filter(|&(index, _)| number.is_none_or(|number| number == index));
    let named: Vec<_> = numbered.map(|(_, device)| device).collect();
    if !named.is_empty() {
        return Ok(named);
    }
    let Found { devices, left_out } = found(backend);
    let count = devices.len().checked_sub(1).map(|last| format!("the last `{backend}` device is number {last}"));
    Err(count.into_iter().chain(left_out.iter().map(LeftOut::to_string)).collect::<Vec<_>>().join("; "))
}
