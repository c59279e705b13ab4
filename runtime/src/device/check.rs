//! `check` devices that a program configures itself.

use std::sync::Mutex;

use super::{Device, PhysicalDevice};
use crate::backends::check::{self, CheckOptions};
use crate::base::{Error, ErrorKind, Result, lock};

impl Device {
    /// A `check` device with these options, whatever `SYCL_RS_CHECK` says. Equal options give the same device.
    ///
    /// # Errors
    /// [`ErrorKind::NoDevice`], if the options describe a device that cannot exist.
    #[doc(alias = "compute-sanitizer", alias = "racecheck", alias = "initcheck", alias = "synccheck")]
    pub fn check(options: &CheckOptions) -> Result<Self> {
        static MADE: Mutex<Vec<(CheckOptions, &PhysicalDevice)>> = Mutex::new(Vec::new());
        let mut made = lock(&MADE);
        if let Some(&(_, device)) = made.iter().find(|(other, _)| other == options) {
            return Ok(device.into());
        }
        let refuse = |why| Error::new(ErrorKind::NoDevice, format!("no `check` device has these options: {why}"));
        let device: &PhysicalDevice =
            Box::leak(Box::new(PhysicalDevice::new(check::candidate(options).map_err(refuse)?)));
        made.push((options.clone(), device));
        Ok(device.into())
    }
}

impl CheckOptions {
    /// The sanitizer is on, and the other settings are those of `device`, as far as `check` can follow it.
    pub fn like(device: &Device) -> Self {
        Self::imitating(device.description())
    }
}
