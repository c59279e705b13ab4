//! Runs the file tests in `codegen/filetests`. `UPDATE_EXPECT=1` rewrites what they expect.
//!
//! A file has some settings in comments, a kernel, the line `; after`, and the kernel that is expected then:
//!
//! | setting | gives |
//! |---|---|
//! | `; run: mem2reg dce` | the passes |
//! | `; fuse: read written temporary` | the role of each slice. The file then has several kernels, which are fused first. |
//! | `; target: host` | the target, which is otherwise `ptx` |
//! | `; range: 1 1 100` | the range. The launch has no facts without it. |
//! | `; param 2: 0 9` | the least and the greatest value of the parameter at that position |
//! | `; tile: 1 1 4`, `; group: 1 1 32`, `; repeats: 3`, `; fold: 2` | the plan |
//! | `; with: coalescing registers privatisation speculation staging` | the options of the plan |

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use expect_test::expect_file;

use super::{pass, pipeline};
use crate::analysis::{Interval, ItemChecks, LaunchFacts};
use crate::fusion::fuse;
use crate::ir::{Kernel, verify};
use crate::passes::Context;
use crate::plan::Coalescing;
use crate::quote::Indexing;
use crate::{Assumptions, Plan, Role, Stage, TargetInfo, Tiling};

const SEPARATOR: &str = "; after\n";

struct Case<'t>(&'t str);

impl<'t> Case<'t> {
    fn words(&self, setting: &str) -> Option<impl Iterator<Item = &'t str> + use<'t>> {
        self.0.lines().find_map(|line| line.strip_prefix(&format!("; {setting}:"))).map(str::split_whitespace)
    }

    fn numbers<const N: usize>(&self, setting: &str) -> Option<[u32; N]> {
        let numbers = Vec::from_iter(self.words(setting)?.map(|word| word.parse().unwrap()));
        Some(numbers.try_into().unwrap_or_else(|_| panic!("`{setting}` takes {N} numbers")))
    }

    fn target(&self) -> &'static TargetInfo {
        match self.words("target").and_then(|mut words| words.next()) {
            None | Some("ptx") => &TargetInfo::PTX,
            Some("spirv") => &TargetInfo::SPIRV_GPU,
            Some("host") => &TargetInfo::HOST,
            Some(other) => panic!("no target is called `{other}`"),
        }
    }

    fn assumptions(&self, kernel: &Kernel) -> Option<Assumptions> {
        let range = self.numbers::<3>("range")?;
        let numbers = kernel.params.iter().enumerate().filter_map(|(position, param)| {
            self.numbers(&format!("param {position}")).map(|[low, high]| (param.source, low.into()..=high.into()))
        });
        let groups = [0, 1, 2].map(|axis| range[axis].div_ceil(kernel.shape.local[axis]));
        Some(Assumptions { range, groups, numbers: numbers.collect(), aligned: Vec::new() })
    }

    fn plan(&self) -> Plan {
        let is_with = |option| self.words("with").into_iter().flatten().any(|word| word == option);
        let [repeats] = self.numbers("repeats").unwrap_or([1]);
        let tiling = self.numbers("tile").zip(self.numbers("group"));
        Plan {
            tiling: tiling.map(|(tile, group)| Tiling { tile, group, is_interleaved: false, repeats }),
            fold: self.numbers("fold").map_or(1, |[fold]| fold),
            coalescing: is_with("coalescing").then_some(Coalescing::LoadsAndStores),
            spends_registers: is_with("registers"),
            speculates: is_with("speculation"),
            promotes: is_with("promotion"),
            stages_private: is_with("staging"),
            privatises: is_with("privatisation"),
            ..Plan::PLAIN
        }
    }

    /// The file's kernel, or the one that is fused from its kernels. Those have no leaves, and number their slices alike.
    fn kernel(&self) -> Result<Kernel, String> {
        let Some(words) = self.words("fuse") else { return self.0.parse() };
        let roles = Vec::from_iter(words.map(|word| match word {
            "read" => Role::Read,
            "written" => Role::Written,
            "temporary" => Role::Temporary,
            other => panic!("no role is called `{other}`"),
        }));
        let slices = &Vec::from_iter(0..roles.len());
        let stage = |text| Ok(Stage { kernel: format!("kernel {text}").parse()?, slices, first_leaf: 0 });
        let stages = self.0.split("\nkernel ").skip(1).map(stage).collect::<Result<Vec<_>, String>>()?;
        Ok(fuse(&stages, Indexing::Range(1), &roles))
    }

    /// Returns the kernel after the passes.
    fn run(&self) -> Result<Kernel, String> {
        let mut kernel = self.kernel()?;
        verify(&kernel)?;
        let (assumptions, mut facts) = (self.assumptions(&kernel), LaunchFacts::nothing(kernel.split));
        if let Some(launch) = &assumptions {
            facts = launch.given(launch.groups.map(Interval::below), |given| LaunchFacts::of(&kernel, given));
            ItemChecks::default().extend(&kernel, &mut facts);
        }
        let (assumptions, plan) = (&assumptions.unwrap_or(Assumptions::NOTHING), &self.plan());
        let context = Context { target: self.target(), facts: &facts, assumptions, plan, observer: Some(|_, _| {}) };
        for name in self.words("run").ok_or("`; run:` is missing")? {
            context.run(pass(name), &mut kernel).map_err(|why| why.to_string())?;
        }
        Ok(kernel)
    }
}

#[test]
fn each_pass_gives_the_ir_that_its_files_expect() {
    let mut untested = BTreeSet::from_iter(pipeline().map(|pass| pass.name));
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("filetests")).unwrap() {
        let path = entry.unwrap().path();
        let text = fs::read_to_string(&path).unwrap();
        let case = Case(text.split_once(SEPARATOR).map_or(&text, |(before, _)| before));
        let after = case.run().unwrap_or_else(|why| panic!("{}: {why}", path.display()));
        expect_file![&path].assert_eq(&format!("{}{SEPARATOR}{after}", case.0));
        untested.retain(|&name| case.words("run").into_iter().flatten().all(|run| run != name));
    }
    assert!(untested.is_empty(), "these passes have no file: {untested:?}");
}
