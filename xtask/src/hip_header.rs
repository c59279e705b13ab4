//! Compares the HIP back end's declarations with AMD's headers and libraries, by translating them to assertions in C.

use std::fs;
use std::process::Command;

use crate::process::Run;
use crate::{Result, root, tools};

const START: &str = "\
#include <stddef.h>
#include <hip/hip_runtime_api.h>
#include <amd_comgr/amd_comgr.h>
typedef unsigned char u8; typedef unsigned u32; typedef int i32; typedef float f32; typedef unsigned long u64;
typedef size_t usize; typedef char c_char; typedef unsigned long long c_ulonglong; typedef void c_void;
#define HOLDS(condition) _Static_assert(condition, #condition);
int main(void) {}
";

pub(crate) fn compare() -> Result {
    let declarations = fs::read_to_string(root().join("runtime/src/backends/hip/sys.rs"))?;
    let (folder, rocm) = (tempfile::tempdir()?, tools::rocm()?);
    fs::write(folder.path().join("bindings.c"), [START, &assertions(&declarations)?].concat())?;
    let mut cc = Command::new("cc");
    cc.current_dir(&folder).args(["bindings.c", "-D__HIP_PLATFORM_AMD__", "-Wl,--allow-shlib-undefined"]);
    cc.arg("-I").arg(tools::hip_headers()?).arg("-I").arg(rocm.join("include")).arg("-L").arg(rocm.join("lib"));
    cc.args(["-lamdhip64", "-lamd_comgr"]).run()
}

/// A Rust type in C.
fn in_c(ty: &str) -> String {
    match ty.split_once(' ') {
        Some(("*mut", target)) => format!("{}*", in_c(target)),
        Some(("*const", target)) => format!("{} const*", in_c(target)),
        Some((element, length)) => format!("typeof({}[{length})", element.trim_matches(['[', ';'])),
        None if ty.starts_with("handle::") => "void*".into(),
        None => ty.into(),
    }
}

fn assertions(rust: &str) -> Result<String> {
    let code = rust.lines().filter(|line| !["//", "#"].iter().any(|start| line.trim_start().starts_with(start)));
    let code = Vec::from_iter(code.flat_map(str::split_whitespace).filter(|word| !word.starts_with("pub"))).join(" ");
    let after = |keyword: &'static str, end: char| {
        code.split(keyword).skip(1).filter_map(move |rest| Some(rest.split_once(end)?.0))
    };
    let (mut text, mut counts) = (String::new(), [0; 4]);
    let mut add = |kind: usize, assertion: String| {
        counts[kind] += 1;
        text.extend([&assertion, "\n"]);
    };
    for (name, value) in after(" const ", ';').filter_map(|constant| constant.split_once(": u32 = ")) {
        add(0, format!("HOLDS({name} == {value})"));
    }
    for (name, ty) in after(" type ", ';').filter_map(|alias| alias.split_once(" = ")) {
        add(1, format!("HOLDS(sizeof({name}) == sizeof({}))", in_c(ty)));
    }
    for (name, body) in after(" struct ", '}').filter_map(|record| record.split_once(" {")) {
        let members = String::from_iter(typed(body).map(|(field, ty)| format!("{ty} {field}; ")));
        let alike = typed(body).filter(|(field, _)| !field.starts_with('_')).map(|(field, ty)| {
            format!(
                "HOLDS(offsetof({name}, {field}) == offsetof(our_{name}, {field})) \
                 HOLDS(sizeof((({name}*) 0)->{field}) == sizeof({ty}))\n"
            )
        });
        let whole =
            format!("HOLDS(sizeof({name}) == sizeof(our_{name})) HOLDS(_Alignof({name}) == _Alignof(our_{name}))");
        add(2, format!("typedef struct {{ {members}}} our_{name};\n{}{whole}", String::from_iter(alike)));
    }
    for (name, params) in after(" fn ", ')').filter_map(|function| function.split_once('(')) {
        let types = Vec::from_iter(typed(params).map(|(_, ty)| ty)).join(", ");
        let ty = format!("u32({})", if types.is_empty() { "void" } else { &types });
        // Taking the address makes the linker look for the function.
        add(3, format!("HOLDS(__builtin_types_compatible_p(typeof({name}), {ty})) void* our_{name} = {name};"));
    }
    let [constants, types, records, functions] = counts;
    eprintln!("comparing {functions} functions, {constants} constants, {records} structs and {types} other types");
    if counts.contains(&0) { Err("some kind of declaration was not understood".into()) } else { Ok(text) }
}

/// The names in a list of fields or parameters, with their types in C.
fn typed(list: &str) -> impl Iterator<Item = (&str, String)> {
    list.split(',').filter_map(|entry| entry.trim().split_once(": ")).map(|(name, ty)| (name, in_c(ty)))
}
