//! Tries a device whose back end is untried on hardware before it is listed, and remembers the verdict.

use super::{Device, PhysicalDevice};
use crate::base::Result;
use crate::driver::cache::CacheEntry;
use crate::driver::{Identity, Obstacle};

unsafe extern "Rust" {
    /// The features that a device gets wrong. The probes are kernel Rust, and so `sycl-rs`, which is above this crate,
    /// defines the function. That leaves a program nothing to call first.
    safe fn sycl_rs_wrong_features(device: &Device) -> Result<Vec<&'static str>>;
}

#[cfg(test)]
#[unsafe(export_name = "sycl_rs_wrong_features")]
fn without_probes(_: &Device) -> Result<Vec<&'static str>> {
    Err(crate::base::Error::launch("this crate's own tests have no probes"))
}

/// Fails if the device has to be left out. A failure to run the probes may pass, and is not remembered.
pub(super) fn admit(physical: &'static PhysicalDevice) -> Result<(), Obstacle> {
    if !physical.driver.needs_probing() {
        return Ok(());
    }
    let Identity { name, driver, .. } = &physical.description.identity;
    let entry = CacheEntry::new("probes", (name, driver));
    let wrong = match entry.load(|text| String::from_utf8(text.into()).ok()) {
        Some(wrong) => wrong,
        None => {
            let wrong = sycl_rs_wrong_features(&physical.into()).map_err(|error| {
                Obstacle::new(format!("{name} could not be probed: {error}"), "The next run will try again")
            })?;
            entry.store("the probes", || Some(wrong.join("; ")));
            wrong.join("; ")
        }
    };
    let remedy = "Please report that, with the file from `sycl-info --report`. The probes run again with another \
        driver, or with SYCL_RS_CACHE=off";
    if wrong.is_empty() {
        Ok(())
    } else {
        Err(Obstacle::new(format!("{name} ({driver}) gets this wrong: {wrong}"), remedy))
    }
}
