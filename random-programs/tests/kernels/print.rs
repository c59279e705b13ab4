//! Writes a kernel as the Rust that it stands for, without overflow checks. The functions are those of `library`.

use std::fmt::{Display, Formatter, Result};

use crate::kernel::*;

impl Display for Kernel {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let [rows, columns] = self.shape;
        writeln!(f, "// NdRange::new([{rows}, {}], [{rows}, {columns}])", columns * self.groups)?;
        writeln!(f, "#[kernel]\nfn random(\n    item: NdItem<2>,")?;
        for object @ Object { ty, len, memory, .. } in self.objects().filter(|object| object.memory.is_argument()) {
            let borrow = if memory == Memory::Input { "&" } else { "&mut " };
            writeln!(f, "    {object}: {borrow}[{ty}], // {len} elements")?;
        }
        writeln!(f, ") {{")?;
        for object @ Object { ty, len, memory, .. } in self.objects() {
            match memory {
                Memory::Variable => writeln!(f, "    let mut {object} = {};", Expr::Literal(ty, 0))?,
                Memory::PrivateArray => writeln!(f, "    let mut {object} = [{}; {len}];", Expr::Literal(ty, 0))?,
                Memory::LocalArray => writeln!(f, "    let {object} = item.local_array::<{ty}, {LOCAL_ARRAY}>();")?,
                Memory::LocalArgument | Memory::Input | Memory::Buffer => {}
            }
        }
        write!(f, "{}}}", indented(&self.body))
    }
}

fn indented(stmts: &[Stmt]) -> String {
    stmts.iter().map(|stmt| format!("    {}\n", stmt.to_string().replace('\n', "\n    "))).collect()
}

/// Each operand, after a comma.
fn further(operands: &[Expr]) -> String {
    operands.iter().map(|operand| format!(", {operand}")).collect()
}

impl Display for Stmt {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match self {
            Self::Assign(place, value) => write!(f, "{place} = {value};"),
            Self::Swap(first, second) => write!(f, "swap(&mut {first}, &mut {second});"),
            Self::Discard(value) => write!(f, "{value};"),
            Self::Barrier(group) => write!(f, "{group}.barrier();"),
            Self::If(condition, then, otherwise) => {
                write!(f, "if {condition} {{\n{}}}", indented(then))?;
                if otherwise.is_empty() { Ok(()) } else { write!(f, " else {{\n{}}}", indented(otherwise)) }
            }
            Self::While(label, condition, body) => write!(f, "'l{label}: while {condition} {{\n{}}}", indented(body)),
            Self::Break(label) => write!(f, "break 'l{label};"),
            Self::Continue(label) => write!(f, "continue 'l{label};"),
            Self::Return => write!(f, "return;"),
        }
    }
}

impl Display for Place {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match self {
            Self::Variable(variable) => write!(f, "{variable}"),
            Self::Element(array, index) => write!(f, "{array}[{index}]"),
            Self::Either(choice) => {
                write!(f, "*(if {} {{ &mut {} }} else {{ &mut {} }})", choice.0, choice.1, choice.2)
            }
        }
    }
}

/// An expression in the parentheses that an operand needs.
struct Operand<'a>(&'a Expr);

impl Display for Operand<'_> {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let is_compound = matches!(self.0, Expr::Binary(..) | Expr::Compare(..) | Expr::Cast(..) | Expr::If(_));
        if is_compound { write!(f, "({})", self.0) } else { self.0.fmt(f) }
    }
}

impl Display for Expr {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let mut infix = |sign, [x, y]: &[Expr; 2]| write!(f, "{} {sign} {}", Operand(x), Operand(y));
        match self {
            Self::Binary(op, operands) => {
                infix(["+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>"][*op as usize], operands)
            }
            Self::Compare(op, operands) => infix(["==", "!=", "<", "<=", ">", ">="][*op as usize], operands),
            Self::Literal(Type::Bool, value) => write!(f, "{}", *value != 0),
            Self::Literal(ty, value) => write!(f, "{value}_{ty}"),
            Self::Id(id) => write!(f, "{}(item)", id.name()),
            Self::Read(place) => place.fmt(f),
            Self::Cast(operand, ty) => write!(f, "{} as {ty}", Operand(operand)),
            Self::If(operands) => write!(f, "if {} {{ {} }} else {{ {} }}", operands[0], operands[1], operands[2]),
            Self::Atomic(op, place, operands) => write!(f, "{}(&mut {place}{})", op.name(), further(operands)),
            Self::Collective(group, op, operands) => {
                let operator = op.operator().map_or(String::new(), |operator| format!(", {operator:?}"));
                write!(f, "{group}.{}({}{}{operator})", op.name(), operands[0], further(&operands[1..]))?;
                if *op == Collective::Ballot { write!(f, ".bits()") } else { Ok(()) }
            }
        }
    }
}

impl Display for Group {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match self {
            Self::Work => write!(f, "item.group()"),
            Self::Sub => write!(f, "item.sub_group()"),
            Self::Chunk => write!(f, "item.sub_group().chunk::<{CHUNK}>()"),
            Self::Fragment(side) => write!(f, "item.sub_group().split({side})"),
        }
    }
}

impl Display for Object {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let kind = match self.memory {
            Memory::Variable => "v",
            Memory::PrivateArray => "private",
            Memory::LocalArray | Memory::LocalArgument => "local",
            Memory::Input => "input",
            Memory::Buffer => "buffer",
        };
        write!(f, "{kind}{}", self.number)
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut Formatter) -> Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}
