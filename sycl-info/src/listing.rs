//! The devices, and what is left out.

use std::fmt;

use serde_json::{Map, Value, json};
use sycl_rs::matrix::{Combination, combinations};
use sycl_rs::{Aspect, Device, LeftOut};

/// Every device, best first, with the value of `SYCL_RS_DEVICE` that picks it.
pub(crate) fn devices() -> Vec<(String, Device)> {
    let all = Device::all();
    let selector = |index: usize, device: &Device| {
        let number = all[..index].iter().filter(|earlier| earlier.backend() == device.backend()).count();
        format!("{}:{number}", device.backend())
    };
    all.iter().enumerate().map(|(index, device)| (selector(index, device), device.clone())).collect()
}

pub(crate) struct Listing {
    devices: Vec<(String, Device)>,
    left_out: Vec<LeftOut>,
}

fn aspects(device: &Device) -> Vec<String> {
    Aspect::ALL.iter().filter(|&&aspect| device.has(aspect)).map(|aspect| format!("{aspect:?}")).collect()
}

fn advice(device: &Device) -> impl Iterator<Item = (Aspect, &str)> {
    Aspect::ALL.iter().filter_map(|&aspect| Some((aspect, device.advice(aspect)?)))
}

fn combination(Combination { shape, factors, sums, sub_group_size, .. }: Combination) -> Value {
    json!({ "shape": shape, "factors": factors.to_string(), "sums": sums.to_string(), "sub_group_size": sub_group_size })
}

impl Listing {
    pub(crate) fn new() -> Self {
        Self { devices: devices(), left_out: Device::left_out() }
    }

    pub(crate) fn json(&self) -> Value {
        let devices = self.devices.iter().map(|(selector, device)| {
            json!({
                "selector": selector,
                "name": device.name(),
                "backend": device.backend().to_string(),
                "vendor": device.vendor(),
                "driver_version": device.driver_version(),
                "aspects": aspects(device),
                "advice": Map::from_iter(advice(device).map(|(aspect, text)| (format!("{aspect:?}"), text.into()))),
                "sub_group_sizes": device.sub_group_sizes(),
                "sub_group_size": device.sub_group_size(),
                "matrix_combinations": Value::from_iter(combinations(device).into_iter().map(combination)),
                "max_compute_units": device.max_compute_units(),
                "max_work_group_size": device.max_work_group_size(),
                "local_memory_size": device.local_memory_size(),
                "global_memory_size": device.global_memory_size(),
                "max_buffer_size": device.max_buffer_size(),
            })
        });
        let left_out = self.left_out.iter().map(|LeftOut { backend, reason, remedy, .. }| {
            json!({ "backend": backend.to_string(), "reason": reason, "remedy": remedy })
        });
        json!({ "devices": Value::from_iter(devices), "left_out": Value::from_iter(left_out) })
    }
}

impl fmt::Display for Listing {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (selector, device) in &self.devices {
            writeln!(f, "{selector}  {}", device.name())?;
            let widths = Vec::from_iter(device.sub_group_sizes().iter().map(u32::to_string)).join(", ");
            let products = Vec::from_iter(combinations(device).iter().map(Combination::to_string)).join(", ");
            let rows = [
                ("vendor", device.vendor().into()),
                ("driver", device.driver_version().into()),
                ("aspects", aspects(device).join(", ")),
                ("sub-group sizes", format!("{widths} (by default {})", device.sub_group_size())),
                ("matrix unit", if products.is_empty() { "none in use".into() } else { products }),
                ("compute units", device.max_compute_units().to_string()),
                ("work-group size", device.max_work_group_size().to_string()),
                ("local memory", size(device.local_memory_size())),
                ("global memory", size(device.global_memory_size())),
                ("largest buffer", size(device.max_buffer_size())),
            ];
            rows.iter().try_for_each(|(label, value)| row(f, label, value))?;
            advice(device).try_for_each(|(aspect, text)| row(f, &format!("no {aspect:?}"), text))?;
            writeln!(f)?;
        }
        for LeftOut { backend, reason, remedy, .. } in &self.left_out {
            writeln!(f, "{backend}  left out")?;
            row(f, "reason", reason).and_then(|()| row(f, "remedy", remedy)).and_then(|()| writeln!(f))?;
        }
        writeln!(
            f,
            "Devices are listed best first. To choose one, set for example SYCL_RS_DEVICE={}.",
            self.devices[0].0
        )
    }
}

/// A label, and a value that is wrapped beside it.
fn row(f: &mut fmt::Formatter, label: &str, value: &str) -> fmt::Result {
    const COLUMNS: usize = 100;
    let mut line = format!("  {label:16}");
    let margin = line.len();
    for word in value.split_whitespace() {
        if line.len() > margin && line.len() + 1 + word.len() > COLUMNS {
            writeln!(f, "{}", std::mem::replace(&mut line, " ".repeat(margin)))?;
        }
        line.extend([" ", word]);
    }
    writeln!(f, "{line}")
}

fn size(bytes: usize) -> String {
    let (unit, name) =
        [(1 << 30, "GiB"), (1 << 20, "MiB")].into_iter().find(|&(unit, _)| bytes >= unit).unwrap_or((1 << 10, "KiB"));
    let digits = usize::from(!bytes.is_multiple_of(unit));
    format!("{:.digits$} {name}", bytes as f64 / unit as f64)
}
