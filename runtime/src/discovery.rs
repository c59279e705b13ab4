//! Finds devices, and chooses among them.

use std::env;
use std::sync::{LazyLock, Once};

use crate::device::Physical;
use crate::{Backend, Device, Error, ErrorKind, Result, check, cuda};

/// Best first.
const BACKENDS: [Backend; 2] = [Backend::Cuda, Backend::Check];

/// What a back end has found.
#[derive(Default)]
pub(crate) struct Found {
    pub devices: Vec<Physical>,
    /// Why a driver or a device cannot be used, each with the remedy.
    pub left_out: Vec<String>,
}

/// A driver is opened only once something asks for its devices.
fn found(backend: Backend) -> &'static Found {
    static CUDA: LazyLock<Found> = LazyLock::new(cuda::discover);
    static CHECK: LazyLock<Found> = LazyLock::new(check::discover);
    match backend {
        Backend::Cuda => &CUDA,
        Backend::Check => &CHECK,
    }
}

pub(crate) fn all() -> Vec<Device> {
    BACKENDS.into_iter().flat_map(|backend| &found(backend).devices).map(Device::from).collect()
}

/// The device that `SYCL_RS_DEVICE` names, or else the best.
pub(crate) fn default_device() -> Result<Device> {
    if let Some(choice) = env::var_os("SYCL_RS_DEVICE").filter(|choice| !choice.is_empty()) {
        let choice = choice.to_string_lossy();
        return named(&choice)
            .map_err(|why| Error::new(ErrorKind::NoDevice, format!("SYCL_RS_DEVICE={choice}: {why}")));
    }
    let best = all().swap_remove(0);
    if best.backend() == Backend::Check {
        static WARNING: Once = Once::new();
        WARNING.call_once(|| {
            let reasons: String =
                BACKENDS.iter().flat_map(|&b| &found(b).left_out).map(|why| format!("\n  {why}")).collect();
            eprintln!(
                "sycl-rs: no GPU can be used, so kernels run on `check`, a slow interpreter \
                 (set SYCL_RS_DEVICE=check to choose it without this warning){reasons}"
            );
        });
    }
    Ok(best)
}

fn named(choice: &str) -> Result<Device, String> {
    let (name, number) = choice.split_once(':').unwrap_or((choice, "0"));
    let backend = BACKENDS.into_iter().find(|backend| backend.to_string() == name);
    let (Some(backend), Ok(number)) = (backend, number.parse::<usize>()) else {
        let names = BACKENDS.map(|backend| format!("`{backend}`")).join(" or ");
        return Err(format!("expected {names}, with an optional `:N` for the device's number"));
    };
    let Found { devices, left_out } = found(backend);
    devices.get(number).map(Device::from).ok_or_else(|| {
        let count =
            (!devices.is_empty()).then(|| format!("the last `{backend}` device is number {}", devices.len() - 1));
        count.into_iter().chain(left_out.iter().cloned()).collect::<Vec<_>>().join("; ")
    })
}
