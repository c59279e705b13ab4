//! Writes random programs for `tests/programs`: `SYCL_RS_PROGRAMS` of them, from the seed `SYCL_RS_FIRST_SEED` on.
//!
//! A program is some types, some helpers and an `entry`. It is built from the type that each expression must have, so
//! it compiles; `scope` keeps it within the borrow rules; and every loop has a bound, so it ends. It shows what it has
//! computed by mixing values into a `trace`. It uses nothing whose result Rust leaves open.

mod control;
mod expression;
mod function;
mod pattern;
mod place;
mod random;
mod scalar;
mod scope;
mod statement;
mod types;

use std::fmt::Write;
use std::path::PathBuf;
use std::{env, fs};

use function::Helper;
use random::Random;
use scope::Scope;
use types::Definition;

/// Makes one program, as text.
struct Generator {
    random: Random,
    definitions: Vec<Definition>,
    helpers: Vec<Helper>,
    scope: Scope,
    /// How many names have been given out.
    names: u32,
    /// How many more constructs the present outermost one may have, beyond the leaves that finish it.
    fuel: u32,
    /// How many constructs enclose the present one.
    depth: u32,
    /// The percentage of operations that are left free to panic. If it were high, few runs would get far.
    risk: u64,
    /// The percentage of operands that show when they are evaluated. If it were always high, little could be optimised.
    effects: u64,
}

/// A way to write an expression of a type, with its weight. The function gives `None` where the rule does not apply.
type Rule<T> = (u64, fn(&mut Generator, &T) -> Option<String>);

impl Generator {
    fn new(seed: u64) -> Self {
        let mut random = Random::new(seed);
        let (risk, effects) = (random.pick(&[0, 5, 15, 40]), random.pick(&[0, 0, 5, 40]));
        Self {
            random,
            definitions: vec![],
            helpers: vec![],
            scope: Scope::default(),
            names: 0,
            fuel: 0,
            depth: 0,
            risk,
            effects,
        }
    }

    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn takes_risk(&mut self) -> bool {
        self.random.percent(self.risk)
    }

    /// Whether only leaves may be written here.
    fn is_spent(&self) -> bool {
        self.depth > 0 && self.fuel == 0 || self.depth >= 6
    }

    /// Tries rules at random until one applies.
    fn apply<T>(&mut self, rules: &[Rule<T>], to: &T) -> String {
        self.fuel = if self.depth == 0 { self.random.pick(&[3, 6, 12]) } else { self.fuel.saturating_sub(1) };
        self.depth += 1;
        let text = loop {
            if let Some(text) = self.random.weighted(rules)(self, to) {
                break text;
            }
        };
        self.depth -= 1;
        text
    }
}

/// Lines between braces, indented.
fn braced(lines: impl IntoIterator<Item = String>) -> String {
    let body: String = lines.into_iter().map(|line| format!("\n{line}").replace('\n', "\n    ")).collect();
    format!("{{{body}\n}}")
}

fn listed(items: impl IntoIterator<Item = String>) -> String {
    Vec::from_iter(items).join(", ")
}

fn setting(name: &str, default: u64) -> u64 {
    println!("cargo::rerun-if-env-changed={name}");
    env::var(name).map_or(default, |text| text.parse().unwrap_or_else(|_| panic!("{name} must be a number")))
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (first, count) = (setting("SYCL_RS_FIRST_SEED", 0), setting("SYCL_RS_PROGRAMS", 200));
    let folder = PathBuf::from(env::var("OUT_DIR")?).join("programs");
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    fs::create_dir(&folder)?;

    let mut index = String::new();
    for seed in first..first + count {
        let path = folder.join(format!("seed_{seed}.rs"));
        fs::write(&path, Generator::new(seed).program())?;
        writeln!(index, "program!(seed_{seed}, {seed}, {path:?});")?;
    }
    Ok(fs::write(folder.join("index.rs"), index)?)
}
