//! The IR as text, which `parse` reads back. Names are numbered in order of appearance, so equal kernels print alike.

use std::fmt::{self, Display, Formatter};

use rustc_hash::FxHashMap;

use super::eval::number;
use super::{AllocationId, AtomicOp, Constant, Exit, Inst, Kernel, Label, Math, Op, Region, Scalar, Stmt, Storage};
use super::{Fence, Unroll, Value, Var};

impl Display for Kernel {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let mut printer = Printer { unroll: self.unroll.clone(), ..Printer::default() };
        write!(f, "kernel {} {:?} width {}", self.name, self.shape.local, self.shape.width)?;
        self.lanes.iter().try_for_each(|lanes| write!(f, " lanes {lanes}"))?;
        let flags = [
            ("plain", self.is_plain),
            ("tiled", self.has_tiles),
            ("spends_registers", self.spends_registers),
            ("provisional", self.is_provisional),
            ("split", self.split),
            ("sanitized", self.sanitizer_info.is_some()),
            ("coroutines", self.has_coroutines),
            ("never_polls", self.never_polls),
        ];
        flags.iter().filter(|(_, holds)| *holds).try_for_each(|(name, _)| write!(f, " {name}"))?;
        for param in &self.params {
            write!(f, "\n  {} = {}", printer.define(&[param.var]), snake_case(&param.source))?;
            if (param.align, param.stride) != (1, 0) {
                write!(f, " align {} stride {}", param.align, param.stride)?;
            }
        }
        printer.region(&self.body, 1);
        for (index, &id) in printer.allocations.iter().enumerate() {
            let allocation = self.allocation(id);
            write!(f, "\n  @{index} = ")?;
            match &allocation.storage {
                Storage::Constant(bytes) => write!(f, "constant {bytes:02x?}")?,
                storage => write!(f, "{} {} bytes", snake_case(storage), allocation.size)?,
            }
            write!(f, " align {}", allocation.align)?;
            allocation.arrays.iter().try_for_each(|bytes| write!(f, " array {} to {}", bytes.start, bytes.end))?;
        }
        for (index, assembly) in self.assembly.iter().enumerate() {
            write!(f, "\n  ptx({index})")?;
            assembly.outputs.iter().try_for_each(|(offset, ty)| write!(f, " {offset}: {ty}"))?;
            write!(f, " = {:?}", assembly.code)?;
        }
        write!(f, "\n{{\n{}}}\n", printer.text)
    }
}

impl Display for Scalar {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(&snake_case(self))
    }
}

impl Display for Constant {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self.ty {
            Scalar::Bool => write!(f, "{}", self.bits != 0),
            Scalar::Ptr => write!(f, "null"),
            Scalar::F32 if f32::from_bits(self.bits as u32).is_nan() => write!(f, "{:#x}", self.bits),
            Scalar::F64 if f64::from_bits(self.bits).is_nan() => write!(f, "{:#x}", self.bits),
            Scalar::F32 => write!(f, "{:?}", f32::from_bits(self.bits as u32)),
            Scalar::F64 => write!(f, "{:?}", f64::from_bits(self.bits)),
            ty => write!(f, "{}", number(ty, self.bits)),
        }
    }
}

impl Display for Op {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(&match self {
            Self::Unary(op) => snake_case(op),
            Self::Binary(op) => snake_case(op),
            Self::Compare(op) => snake_case(op),
            Self::Atomic(AtomicOp::Fetch(op)) => format!("atomic({})", snake_case(op)),
            Self::Fence(Fence { is_sequential, is_device_wide }) => {
                let order = if *is_sequential { "seq_cst" } else { "acq_rel" };
                format!("fence({order})({})", if *is_device_wide { "device" } else { "work_group" })
            }
            Self::Matrix(op) => format!("matrix_{}", snake_case(op)),
            // The result's type is printed already.
            Self::Convert(_) | Self::Bitcast(_) | Self::Load(_) | Self::AtomicLoad(_) => {
                snake_case(self).chars().take_while(|&c| c != '(').collect()
            }
            _ => snake_case(self),
        })
    }
}

/// Turns `Barrier(WorkGroup)` into `barrier(work_group)`.
pub(super) fn snake_case(item: &impl fmt::Debug) -> String {
    let mut text = String::new();
    for c in format!("{item:?}").chars() {
        if c.is_uppercase() && text.ends_with(char::is_alphanumeric) {
            text.push('_');
        }
        text.push(c.to_ascii_lowercase());
    }
    text
}

#[derive(Default)]
struct Printer {
    text: String,
    vars: FxHashMap<Var, usize>,
    labels: FxHashMap<Label, usize>,
    allocations: Vec<AllocationId>,
    unroll: FxHashMap<Label, Unroll>,
}

impl Printer {
    fn line(&mut self, depth: usize, line: &str) {
        self.text += &format!("{}{}\n", "  ".repeat(depth), line.trim_end());
    }

    fn label(&mut self, label: Label) -> String {
        let next = self.labels.len();
        format!("'{}", self.labels.entry(label).or_insert(next))
    }

    /// A number has its type as a suffix, unless that is the `implied` one.
    fn value(&mut self, value: Value, implied: Option<Scalar>) -> String {
        match value {
            Value::Var(var) => {
                let next = self.vars.len();
                format!("%{}", self.vars.entry(var).or_insert(next))
            }
            Value::Constant(constant @ Constant { ty, .. }) => {
                let is_bare = matches!(ty, Scalar::Bool | Scalar::Ptr) || implied == Some(ty);
                if is_bare { constant.to_string() } else { format!("{constant}_{ty}") }
            }
            Value::Address(id, offset) => {
                let index = self.allocations.iter().position(|&seen| seen == id).unwrap_or_else(|| {
                    self.allocations.push(id);
                    self.allocations.len() - 1
                });
                if offset == 0 { format!("@{index}") } else { format!("@{index}+{offset}") }
            }
        }
    }

    fn values(&mut self, values: &[Value], implied: Option<Scalar>) -> String {
        values.iter().map(|&value| self.value(value, implied)).collect::<Vec<_>>().join(", ")
    }

    fn define(&mut self, vars: &[Var]) -> String {
        vars.iter().map(|&var| format!("{}: {}", self.value(var.into(), None), var.ty)).collect::<Vec<_>>().join(", ")
    }

    fn assign(&mut self, vars: &[Var]) -> String {
        if vars.is_empty() { String::new() } else { format!("{} = ", self.define(vars)) }
    }

    fn inst(&mut self, inst: &Inst, depth: usize) {
        let math = if inst.math == Math::Exact { String::new() } else { format!(".{}", snake_case(&inst.math)) };
        let variables = Vec::from_iter(inst.args.iter().copied().filter(|arg| arg.bits().is_none()));
        let result = self.assign(inst.result.as_slice());
        let code = format!("{result}{}{math} {}", inst.op, self.values(&inst.args, inst.op.implied_type(&variables)));
        let position = if inst.at.line == 0 { String::new() } else { format!("; {}", inst.at) };
        self.line(depth, &format!("{code:<width$} {position}", width = 56_usize.saturating_sub(2 * depth)));
    }

    fn nested(&mut self, head: &str, body: &Region, depth: usize) {
        self.line(depth, &format!("{head} {{"));
        self.region(body, depth + 1);
        self.line(depth, "}");
    }

    fn region(&mut self, region: &Region, depth: usize) {
        for stmt in &region.stmts {
            let (head, body) = match stmt {
                Stmt::Inst(inst) => {
                    self.inst(inst, depth);
                    continue;
                }
                Stmt::If(condition, body) => (format!("if {}", self.value(*condition, None)), body),
                Stmt::Block(block) => {
                    (format!("{}block {}", self.assign(&block.params), self.label(block.label)), &block.body)
                }
            };
            self.nested(&head, body, depth);
        }
        match &region.exit {
            Exit::Jump(label, args) => {
                let jump = format!("jump {} {}", self.label(*label), self.values(args, None));
                self.line(depth, &jump);
            }
            Exit::Loop(node, first) => {
                let head = format!(
                    "loop {} {}{}",
                    self.label(node.label),
                    self.assign(&node.params),
                    self.values(first, None)
                );
                let hint = self
                    .unroll
                    .get(&node.label)
                    .map_or_else(String::new, |hint| format!(" unroll {}", snake_case(hint)));
                self.nested(&(head.trim_end().to_owned() + &hint), &node.body, depth);
            }
            Exit::Return => self.line(depth, "return"),
            Exit::Abort => self.line(depth, "abort"),
        }
    }
}
