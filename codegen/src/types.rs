//! Rust's types as a device holds them.
//!
//! Every type is a tree whose *leaves* are scalars, and values cross between host and device as lists of leaves.
//!
//! - A struct keeps rustc's layout whenever its fields fit it. Other structs, and tuples, are laid out in order.
//! - An enum is the index of its variant, followed by the fields of *all* its variants. Nothing overlaps, so no race
//!   can make one type's bits pass for another's.
//! - A reference to an array has a length, as one to a slice does. Coercing one to the other changes nothing.

use std::any::TypeId;
use std::ops::Range;
use std::sync::Arc;

use sycl_rs_syntax::Path;

use crate::ir::Scalar;
use crate::quote::{Callee, HostLayout, Quoted, Shape, Witness};

/// A type, shared.
pub type Ty = Arc<Type>;

/// A type and its layout.
#[derive(Debug)]
pub struct Type {
    pub(crate) kind: Kind,
    /// The size in device memory.
    pub size: u64,
    /// The alignment in device memory.
    pub align: u64,
    /// The number of scalars in it.
    pub leaves: usize,
    /// Whether host and device hold it in the same bytes, with no padding and no invalid values.
    pub plain: bool,
}

#[derive(Debug)]
pub(crate) enum Kind {
    Scalar(Scalar),
    Array(Ty, u64),
    Slice(Ty),
    Ref(Ty),
    /// A struct, an enum or a tuple.
    Record(Record),
    /// A field of a variant that the kernel never builds, so that its type is not known.
    Unknown(Witness),
}

#[derive(Debug)]
pub(crate) struct Record {
    /// A tuple has none.
    pub shape: Option<Arc<Shape>>,
    /// The type of the variant's index, which is at offset 0 if there are several variants. An index past the last
    /// variant means the last.
    pub tag: Option<Scalar>,
    pub variants: Vec<Vec<Field>>,
    /// The code of a callable value, whose fields are its captures.
    pub code: Option<Arc<Code>>,
}

#[derive(Debug)]
pub(crate) enum Code {
    Function(Callee),
    /// The fields are its arguments after the first.
    Bound(Quoted),
    /// The constructor of a tuple struct, or of the tuple variant with this index.
    Constructor(Arc<Shape>, usize),
    Closure {
        /// The function in which it is written.
        function: Quoted,
        index: usize,
        /// For each field, the captured place, and whether the field is a reference to it and not a copy.
        captured: Vec<(Path, bool)>,
        overflow_checks: bool,
    },
}

impl Code {
    fn identity(&self) -> Option<(TypeId, Option<usize>)> {
        match self {
            Self::Function(Callee::Function(function)) | Self::Bound(function) => Some((function.id, None)),
            Self::Function(_) => None,
            Self::Constructor(shape, variant) => Some((shape.variants[*variant].fields[0].1.id, Some(*variant))),
            Self::Closure { function, index, .. } => Some((function.id, Some(*index))),
        }
    }
}

#[derive(Debug)]
pub(crate) struct Field {
    pub ty: Ty,
    pub offset: u64,
}

impl Type {
    /// A number or a `bool`.
    pub fn scalar(scalar: Scalar) -> Ty {
        let size = scalar.size();
        Arc::new(Self { kind: Kind::Scalar(scalar), size, align: size, leaves: 1, plain: scalar != Scalar::Bool })
    }

    /// `[element; len]`
    pub fn array(element: Ty, len: u64) -> Ty {
        let Self { size, align, leaves, plain, .. } = *element;
        Arc::new(Self {
            kind: Kind::Array(element, len),
            size: size * len,
            align,
            leaves: leaves * len as usize,
            plain,
        })
    }

    /// A tuple, or with no fields `()`.
    pub fn tuple(fields: Vec<Ty>) -> Ty {
        Self::record(None, vec![fields])
    }

    /// A struct or an enum, from the types of each variant's fields.
    pub fn record(shape: Option<Arc<Shape>>, variants: Vec<Vec<Ty>>) -> Ty {
        Self::lay_out(shape, None, variants)
    }

    pub(crate) fn callable(code: Arc<Code>, captured: Vec<Ty>) -> Ty {
        Self::lay_out(None, Some(code), vec![captured])
    }

    pub(crate) fn lay_out(shape: Option<Arc<Shape>>, code: Option<Arc<Code>>, variants: Vec<Vec<Ty>>) -> Ty {
        let tag = (variants.len() > 1).then_some(if variants.len() > 256 { Scalar::U32 } else { Scalar::U8 });
        let all = || variants.iter().flatten();
        let leaves = usize::from(tag.is_some()) + all().map(|ty| ty.leaves).sum::<usize>();
        let mut align = all().map(|ty| ty.align).chain(tag.map(Scalar::size)).max().unwrap_or(1);

        let host = shape.as_ref().and_then(|shape| shape.host.as_ref()).filter(|host| fits(host, &variants[0]));
        let (offsets, size): (Vec<u64>, u64) = if let Some(host) = host {
            align = host.align as u64;
            (host.fields.iter().map(|&(offset, _)| offset as u64).collect(), host.size as u64)
        } else {
            let mut end = tag.map_or(0, Scalar::size);
            let mut append = |ty: &Ty| {
                end = end.next_multiple_of(ty.align) + ty.size;
                end - ty.size
            };
            (all().map(&mut append).collect(), end.next_multiple_of(align))
        };
        let plain = host.is_some() && all().all(|ty| ty.plain) && all().map(|ty| ty.size).sum::<u64>() == size;

        let mut offsets = offsets.into_iter();
        let mut place =
            |types: Vec<Ty>| types.into_iter().zip(&mut offsets).map(|(ty, offset)| Field { ty, offset }).collect();
        let variants = variants.into_iter().map(&mut place).collect();
        Arc::new(Self { kind: Kind::Record(Record { shape, tag, variants, code }), size, align, leaves, plain })
    }

    /// `[element]`
    pub fn slice(element: Ty) -> Ty {
        Arc::new(Self { align: element.align, kind: Kind::Slice(element), size: 0, leaves: 0, plain: false })
    }

    /// `&referent`
    pub fn reference(referent: Ty) -> Ty {
        let leaves = 1 + usize::from(referent.element().is_some());
        Arc::new(Self { kind: Kind::Ref(referent), size: 8 * leaves as u64, align: 8, leaves, plain: false })
    }

    pub(crate) fn unknown(witness: Witness) -> Ty {
        Arc::new(Self { kind: Kind::Unknown(witness), size: 0, align: 1, leaves: 0, plain: false })
    }

    /// The alignment that a launch gives a slice of this type. It is the largest, up to 16, that every element keeps,
    /// so that an element such as `[f32; 4]` is moved by one instruction.
    pub fn slice_align(&self) -> u64 {
        1 << self.size.trailing_zeros().min(4)
    }

    /// The number of 32-bit words that hold a value, if no two of its scalars share one.
    pub fn words(&self) -> usize {
        self.layout().0.iter().map(|(_, scalar)| scalar.size().div_ceil(4) as usize).sum()
    }

    /// Whether all the numbers in a value have one size, so that a CPU keeps a private array of them in vectors.
    pub fn has_one_scalar_size(&self) -> bool {
        self.layout().0.windows(2).all(|pair| pair[0].1.size() == pair[1].1.size())
    }

    /// The element type of an array or a slice.
    pub(crate) fn element(&self) -> Option<&Ty> {
        if let Kind::Array(element, _) | Kind::Slice(element) = &self.kind { Some(element) } else { None }
    }

    pub(crate) fn as_record(&self) -> Option<&Record> {
        if let Kind::Record(record) = &self.kind { Some(record) } else { None }
    }

    /// Whether two types have numbers and references in the same places, so that one can be stored as the other.
    pub(crate) fn is_held_as(&self, other: &Self) -> bool {
        match (&self.kind, &other.kind) {
            (Kind::Scalar(a), Kind::Scalar(b)) => a == b,
            (Kind::Array(a, m), Kind::Array(b, n)) => m == n && a.is_held_as(b),
            (Kind::Ref(a), Kind::Ref(b)) => match (a.element(), b.element()) {
                (Some(a), Some(b)) => a.is_held_as(b),
                _ => a.is_held_as(b),
            },
            (Kind::Record(a), Kind::Record(b)) => {
                let alike = |(a, b): (&Field, &Field)| a.offset == b.offset && a.ty.is_held_as(&b.ty);
                let code = |record: &Record| record.code.as_ref().map(|code| code.identity());
                self.leaves == other.leaves
                    && code(a) == code(b)
                    && a.variants.iter().flatten().zip(b.variants.iter().flatten()).all(alike)
            }
            kinds => matches!(kinds, (Kind::Unknown(_), Kind::Unknown(_))),
        }
    }

    /// Whether the type is only numbers, which fill its bytes and lie where they do on the host.
    pub(crate) fn is_transmutable(&self) -> bool {
        match &self.kind {
            _ if self.plain => true,
            Kind::Array(element, _) => element.is_transmutable(),
            // rustc does not reorder a tuple's fields if they have one size and alignment.
            Kind::Record(Record { shape: None, code: None, variants, .. }) => variants[0].iter().all(|field| {
                let (ty, first) = (&field.ty, &variants[0][0].ty);
                ty.is_transmutable() && (ty.size, ty.align) == (first.size, first.align)
            }),
            _ => false,
        }
    }

    pub(crate) fn has_references(&self) -> bool {
        match &self.kind {
            Kind::Record(record) => record.variants.iter().flatten().any(|field| field.ty.has_references()),
            Kind::Array(element, _) => element.has_references(),
            kind => matches!(kind, Kind::Ref(_)),
        }
    }

    /// How many references deep the type is, and what lies behind them.
    pub(crate) fn peel(&self) -> (usize, &Self) {
        let Kind::Ref(referent) = &self.kind else { return (0, self) };
        let (depth, innermost) = referent.peel();
        (depth + 1, innermost)
    }

    /// The offset and type of every leaf, in order.
    pub fn layout(&self) -> Layout {
        let mut leaves = Vec::with_capacity(self.leaves);
        self.collect_leaves(0, &mut leaves);
        Layout(leaves)
    }

    /// The bytes of each array in it that is inside no other.
    pub(crate) fn arrays(&self) -> Vec<Range<u64>> {
        let inside = |field: &Field| {
            let (arrays, offset) = (field.ty.arrays(), field.offset);
            arrays.into_iter().map(move |bytes| offset + bytes.start..offset + bytes.end)
        };
        match &self.kind {
            Kind::Array(..) => std::iter::once(0..self.size).collect(),
            Kind::Record(record) => record.variants.iter().flatten().flat_map(inside).collect(),
            _ => Vec::new(),
        }
    }

    fn collect_leaves(&self, base: u64, out: &mut Vec<(u64, Scalar)>) {
        match &self.kind {
            _ if self.leaves == 0 => {}
            Kind::Scalar(scalar) => out.push((base, *scalar)),
            Kind::Array(element, len) => (0..*len).for_each(|i| element.collect_leaves(base + i * element.size, out)),
            Kind::Ref(_) => out.extend(&[(base, Scalar::Ptr), (base + 8, Scalar::U64)][..self.leaves]),
            Kind::Record(record) => {
                out.extend(record.tag.map(|tag| (base, tag)));
                record.variants.iter().flatten().for_each(|field| field.ty.collect_leaves(base + field.offset, out));
            }
            Kind::Slice(_) | Kind::Unknown(_) => {}
        }
    }
}

/// Whether the device's fields can go where the host's are. In a packed struct they may be misaligned.
fn fits(host: &HostLayout, fields: &[Ty]) -> bool {
    host.fields.iter().zip(fields).all(|(&(offset, size), ty)| {
        ty.size == size as u64 && (offset as u64).is_multiple_of(ty.align) && ty.align <= host.align as u64
    })
}

/// The offset and type of each of a type's leaves in device memory.
pub struct Layout(pub(crate) Vec<(u64, Scalar)>);

impl Layout {
    /// Writes one value to the start of `bytes`, and leaves its padding alone.
    pub fn write(&self, leaves: &[u64], bytes: &mut [u8]) {
        self.0.iter().zip(leaves).for_each(|(&(offset, ty), &bits)| ty.write(&mut bytes[offset as usize..], bits));
    }

    /// Reads one value from the start of `bytes`.
    pub fn read(&self, bytes: &[u8], leaves: &mut [u64]) {
        self.0.iter().zip(leaves).for_each(|(&(offset, ty), bits)| *bits = ty.read(&bytes[offset as usize..]));
    }
}

impl Record {
    pub(crate) fn field(&self, variant: usize, name: &str) -> Option<&Field> {
        let index = match &self.shape {
            Some(shape) => shape.variants[variant].fields.iter().position(|(field, _)| *field == name)?,
            None => name.parse().ok()?,
        };
        self.variants[variant].get(index)
    }
}
