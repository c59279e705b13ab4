//! Types, all of them `Copy`, and the definitions of structs and enums.

use std::fmt::{self, Display};

use crate::{Generator, braced, listed};

#[derive(Clone, PartialEq)]
pub(crate) enum Type {
    Bool,
    Integer(&'static str),
    Float(&'static str),
    Array(Box<Type>, usize),
    Tuple(Vec<Type>),
    Option(Box<Type>),
    /// An index into the program's definitions.
    Defined(usize),
}

impl Type {
    pub(crate) const USIZE: Self = Self::Integer("usize");

    pub(crate) fn is_number(&self) -> bool {
        matches!(self, Self::Integer(_) | Self::Float(_))
    }

    pub(crate) fn is_signed(&self) -> bool {
        matches!(self, Self::Integer(name) if name.starts_with('i'))
    }

    /// Of a number.
    pub(crate) fn bits(&self) -> u32 {
        self.to_string()[1..].parse().unwrap_or(usize::BITS)
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Bool => write!(f, "bool"),
            Self::Integer(name) | Self::Float(name) => write!(f, "{name}"),
            Self::Array(element, len) => write!(f, "[{element}; {len}]"),
            Self::Tuple(fields) => write!(f, "({})", listed(fields.iter().map(Self::to_string))),
            Self::Option(inner) => write!(f, "Option<{inner}>"),
            Self::Defined(index) => write!(f, "Type{index}"),
        }
    }
}

/// A struct, or one variant of an enum.
#[derive(Clone)]
pub(crate) struct Variant {
    /// The variant's name, which is empty for a struct.
    name: String,
    pub fields: Vec<Type>,
    has_names: bool,
}

impl Variant {
    pub(crate) fn path(&self, owner: &Type) -> String {
        if self.name.is_empty() { owner.to_string() } else { format!("{owner}::{}", self.name) }
    }

    pub(crate) fn field_name(&self, index: usize) -> String {
        if self.has_names { format!("field{index}") } else { index.to_string() }
    }

    /// The fields as they follow the path in a definition, an expression or a pattern, with one of `parts` for each.
    pub(crate) fn with(&self, parts: impl IntoIterator<Item = String>) -> String {
        if self.fields.is_empty() {
            String::new()
        } else if self.has_names {
            let named = parts.into_iter().enumerate().map(|(index, part)| format!("field{index}: {part}"));
            format!(" {{ {} }}", listed(named))
        } else {
            format!("({})", listed(parts))
        }
    }

    fn declared(&self) -> String {
        format!("{}{}", self.name, self.with(self.fields.iter().map(Type::to_string)))
    }
}

#[derive(Clone)]
pub(crate) enum Definition {
    Struct(Variant),
    Enum(Vec<Variant>),
}

impl Definition {
    pub(crate) fn variants(&self) -> &[Variant] {
        match self {
            Self::Struct(only) => std::slice::from_ref(only),
            Self::Enum(variants) => variants,
        }
    }

    /// The item, and its impl of `Observe`.
    pub(crate) fn source(&self, ty: &Type) -> String {
        let item = match self {
            Self::Struct(only) => format!("struct {ty}{}{}", only.declared(), if only.has_names { "" } else { ";" }),
            Self::Enum(all) => format!("enum {ty} {{ {} }}", listed(all.iter().map(Variant::declared))),
        };
        let arms = self.variants().iter().enumerate().map(|(tag, variant)| {
            let names = (0..variant.fields.len()).map(|index| format!("x{index}"));
            let calls: String = names.clone().map(|name| format!(" {name}.observe(trace);")).collect();
            format!("{}{} => {{ {tag}_u8.observe(trace);{calls} }}", variant.path(ty), variant.with(names))
        });
        let observe = format!("fn observe(self, trace: &mut u64) {}", braced([format!("match self {}", braced(arms))]));
        let attributes = "#[device]\n#[derive(Clone, Copy, PartialEq)]";
        format!("{attributes}\n{item}\n\n#[device]\nimpl Observe for {ty} {}\n\n", braced([observe]))
    }
}

impl Generator {
    pub(crate) fn integer_type(&mut self) -> Type {
        Type::Integer(self.random.word("i8 i16 i32 i64 isize u8 u16 u32 u64 usize"))
    }

    pub(crate) fn number_type(&mut self) -> Type {
        if self.random.percent(25) { Type::Float(self.random.word("f32 f64")) } else { self.integer_type() }
    }

    /// Aggregates nest at most `levels` deep, not counting what is inside the defined ones.
    pub(crate) fn new_type(&mut self, levels: u32) -> Type {
        match self.random.below(if levels == 0 { 8 } else { 16 }) {
            0 => Type::Bool,
            8..=10 => Type::Array(self.new_type(levels - 1).into(), 1 + self.random.below(5)),
            11 => Type::Tuple((0..2 + self.random.below(2)).map(|_| self.new_type(levels - 1)).collect()),
            12 => Type::Option(self.new_type(levels - 1).into()),
            13.. if !self.definitions.is_empty() => Type::Defined(self.random.below(self.definitions.len())),
            _ => self.number_type(),
        }
    }

    /// Mostly a type of which there is a value at hand.
    pub(crate) fn useful_type(&mut self) -> Type {
        let at_hand = Vec::from_iter(self.scope.readable_types().cloned());
        self.random.any(&at_hand).filter(|_| self.random.percent(60)).unwrap_or_else(|| self.new_type(2))
    }

    pub(crate) fn define_type(&mut self) {
        let variant = |this: &mut Self, name: String, least: usize| Variant {
            name,
            fields: (0..least + this.random.below(3)).map(|_| this.new_type(1)).collect(),
            has_names: this.random.percent(50),
        };
        let definition = if self.random.percent(50) {
            Definition::Struct(variant(self, String::new(), 1))
        } else {
            let count = 1 + self.random.below(4);
            Definition::Enum((0..count).map(|index| variant(self, format!("Case{index}"), 0)).collect())
        };
        self.definitions.push(definition);
    }
}
