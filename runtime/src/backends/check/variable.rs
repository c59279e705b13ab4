//! Reads `SYCL_RS_CHECK`, such as `sub_group_sizes=8+16,without=Fp64,local_memory_size=32K`, in lower case.

use super::CheckOptions;
use crate::base::setting::{bytes, switch};
use crate::base::{Aspect, Result};

const EXPECTED: &str = "expected `name=value` between commas, where the names are `sanitize`, `without`, \
                        `sub_group_sizes`, `max_work_group_size`, `local_memory_size` and `max_buffer_size`";

pub(super) fn parse(text: &str) -> Result<CheckOptions, String> {
    text.split(',').map(str::trim).filter(|setting| !setting.is_empty()).try_fold(CheckOptions::new(), apply)
}

fn apply(options: CheckOptions, setting: &str) -> Result<CheckOptions, String> {
    let unknown = || format!("`{setting}` is no setting; {EXPECTED}");
    let (name, value) = setting.split_once('=').ok_or_else(unknown)?;
    let (value, list) = (value.trim(), value.split('+').map(str::trim));
    Ok(match name.trim() {
        "sanitize" => {
            options.sanitize(switch(value).ok_or_else(|| format!("`{value}` is neither `true` nor `false`"))?)
        }
        "without" => list.map(aspect).try_fold(options, |options, aspect| aspect.map(|it| options.without(it)))?,
        "sub_group_sizes" => options.sub_group_sizes(&list.map(number).collect::<Result<Vec<_>, _>>()?),
        "max_work_group_size" => options.max_work_group_size(number(value)? as usize),
        "local_memory_size" => options.local_memory_size(bytes(value)?),
        "max_buffer_size" => options.max_buffer_size(bytes(value)?),
        _ => return Err(unknown()),
    })
}

fn aspect(text: &str) -> Result<Aspect, String> {
    let found = Aspect::ALL.iter().copied().find(|aspect| format!("{aspect:?}").eq_ignore_ascii_case(text));
    found.ok_or_else(|| format!("`{text}` is no aspect, such as `Fp64`, `Atomic64` or `SubGroups`"))
}

fn number(text: &str) -> Result<u32, String> {
    text.parse().map_err(|_| format!("`{text}` is no number of items"))
}
