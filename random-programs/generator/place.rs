//! Variables and their parts.

use crate::Generator;
use crate::scope::Access;
use crate::types::{Definition, Type};

pub(crate) struct Place {
    pub text: String,
    pub ty: Type,
    /// The index of the variable that contains the place.
    pub root: usize,
}

#[derive(Clone)]
enum Step {
    Field(String),
    /// Into an array of this length.
    Index(usize),
}

impl Generator {
    /// Picks a place that allows this access and whose type is `wanted`.
    pub(crate) fn place(&mut self, access: Access, wanted: impl Fn(&Type) -> bool) -> Option<Place> {
        let variables = self.scope.variables.iter().enumerate().filter(|(_, variable)| variable.access >= access);
        let parts =
            variables.flat_map(|(root, variable)| self.parts(&variable.ty).into_iter().map(move |it| (root, it)));
        let candidates = Vec::from_iter(parts.filter(|(_, (_, ty))| wanted(ty)));
        let (root, (steps, ty)) = self.random.any(&candidates)?;

        let mut text = self.scope.variables[root].text.clone();
        for step in steps {
            text += &match step {
                Step::Field(name) => format!(".{name}"),
                Step::Index(len) => self.scoped(|this| {
                    this.scope.lend(root, Access::Read);
                    format!("[{}]", this.index(len))
                }),
            };
        }
        Some(Place { text, ty, root })
    }

    /// Picks a [`place`](Self::place), which then counts as borrowed for the rest of the scope.
    pub(crate) fn lent_place(&mut self, access: Access, wanted: impl Fn(&Type) -> bool) -> Option<Place> {
        let place = self.place(access, wanted)?;
        self.scope.lend(place.root, access);
        Some(place)
    }

    /// An array or a part of one, lent, and the type of its elements.
    pub(crate) fn lent_slice(&mut self, access: Access) -> Option<(String, Type)> {
        let Place { text, ty, .. } = self.lent_place(access, |ty| matches!(ty, Type::Array(..)))?;
        let Type::Array(element, len) = ty else { unreachable!("an array was asked for") };
        let range = match self.random.below(8) {
            0 => format!("[{}..]", self.index(len + 1)),
            1 => format!("[..{}]", self.index(len + 1)),
            2 => format!("[..={}]", self.index(len)),
            3 if self.takes_risk() => format!("[{}..{}]", self.index(len), self.index(len + 1)),
            _ => String::new(),
        };
        Some((text + &range, *element))
    }

    /// A `usize` that is below `len`, unless a risk is taken.
    pub(crate) fn index(&mut self, len: usize) -> String {
        if self.random.percent(40) {
            return self.random.below(len).to_string();
        }
        // An index can hold a place with an index, and so must count as a level.
        self.depth += 1;
        let index = if self.depth > 8 { self.literal(&Type::USIZE) } else { self.expression(&Type::USIZE) };
        self.depth -= 1;
        format!("{index} % {}", len + usize::from(self.takes_risk()))
    }

    /// The ways into a value, the empty one first, and the types that they lead to.
    fn parts(&self, ty: &Type) -> Vec<(Vec<Step>, Type)> {
        let children = match ty {
            Type::Array(element, len) => vec![(Step::Index(*len), &**element)],
            Type::Tuple(fields) => fields.iter().enumerate().map(|(i, ty)| (Step::Field(i.to_string()), ty)).collect(),
            Type::Defined(index) if let Definition::Struct(only) = &self.definitions[*index] => {
                only.fields.iter().enumerate().map(|(i, ty)| (Step::Field(only.field_name(i)), ty)).collect()
            }
            _ => vec![],
        };
        let deeper = children.into_iter().flat_map(|(step, child)| {
            self.parts(child).into_iter().map(move |(steps, ty)| ([vec![step.clone()], steps].concat(), ty))
        });
        [(vec![], ty.clone())].into_iter().chain(deeper).collect()
    }
}
