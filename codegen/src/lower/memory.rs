//! Values, the places that hold them, and the moves between the two.

use super::closure::Capture;
use super::{Flow, Lowerer};
use crate::ir::{Allocation, Emit, Op, Storage, Value};
use crate::quote::Witness;
use crate::types::{Field, Kind, Ty, Type};

/// A value with more leaves than this stays in memory, and is copied by loops.
pub(super) const MAX_LEAVES: usize = 128;

/// A Rust value.
#[derive(Clone)]
pub(super) struct Rvalue {
    pub ty: Ty,
    pub held: Held,
}

#[derive(Clone)]
pub(super) enum Held {
    Leaves(Vec<Value>),
    /// The value is at this address, in private memory that nothing else refers to.
    At(Value),
}

/// A Rust place.
#[derive(Clone)]
pub(super) struct Place {
    pub ty: Ty,
    pub address: Value,
    /// The length of an array or a slice. It overrides the type's length, which may date from before a coercion.
    pub len: Option<Value>,
    /// The capture of a closure without `move` that the place belongs to, if any.
    pub capture: Option<Capture>,
}

impl Rvalue {
    pub(super) fn unit() -> Self {
        Self { ty: Type::tuple(vec![]), held: Held::Leaves(vec![]) }
    }
}

impl From<Value> for Rvalue {
    fn from(value: Value) -> Self {
        Self { ty: Type::scalar(value.ty()), held: Held::Leaves(vec![value]) }
    }
}

impl Place {
    pub(super) fn new(ty: Ty, address: Value) -> Self {
        let len = if let Kind::Array(_, len) = ty.kind { Some(len.into()) } else { None };
        Self { ty, address, len, capture: None }
    }

    pub(super) fn borrow(self) -> Rvalue {
        Rvalue {
            ty: Type::reference(self.ty),
            held: Held::Leaves([self.address].into_iter().chain(self.len).collect()),
        }
    }
}

impl Lowerer<'_> {
    pub(super) fn allocate(&mut self, ty: &Ty, storage: Storage) -> Place {
        // Lets neighbouring elements be moved as one vector.
        let align = if ty.element().is_some() && ty.size.is_multiple_of(16) { ty.align.max(16) } else { ty.align };
        let address = self.ir.kernel.add(Allocation { size: ty.size, align, storage, arrays: ty.arrays() });
        Place::new(ty.clone(), address)
    }

    pub(super) fn field(&mut self, place: &Place, field: &Field) -> Place {
        Place { capture: place.capture, ..Place::new(field.ty.clone(), self.ir.advance(place.address, field.offset)) }
    }

    /// The caller has checked `index`.
    pub(super) fn element(&mut self, place: &Place, index: Value) -> Place {
        let ty = place.ty.element().expect("the place is an array or a slice");
        let address = self.ir.value(Op::Offset(ty.size), &[place.address, index]);
        Place { capture: place.capture, ..Place::new(ty.clone(), address) }
    }

    pub(super) fn load(&mut self, place: &Place) -> Rvalue {
        if place.ty.leaves <= MAX_LEAVES && self.shareable(place).is_none() {
            return Rvalue { ty: place.ty.clone(), held: Held::Leaves(self.load_leaves(place)) };
        }
        let copy = self.allocate(&place.ty, Storage::Private);
        self.overwrite(&copy, Some(place), |this| this.copy(&copy, place));
        Rvalue { ty: copy.ty, held: Held::At(copy.address) }
    }

    pub(super) fn store(&mut self, place: &Place, value: &Rvalue) -> Flow<()> {
        let value = self.dereference_to(value.clone(), place.ty.peel().0)?;
        if !place.ty.is_held_as(&value.ty) {
            return Err(self.unsupported("a function pointer, or an implicit coercion at this point,"));
        }
        match &value.held {
            Held::Leaves(leaves) => self.overwrite(place, None, |this| this.store_leaves(place, leaves)),
            Held::At(address) => {
                let from = Place::new(value.ty.clone(), *address);
                self.overwrite(place, Some(&from), |this| this.copy(place, &from));
            }
        }
        Ok(())
    }

    /// Gives a value a place of its own.
    pub(super) fn spill(&mut self, value: Rvalue) -> Place {
        match value.held {
            Held::At(address) => Place::new(value.ty, address),
            Held::Leaves(leaves) => {
                let place = self.allocate(&value.ty, Storage::Private);
                self.overwrite(&place, None, |this| this.store_leaves(&place, &leaves));
                place
            }
        }
    }

    pub(super) fn assemble(&mut self, ty: Ty, leaves: Vec<Value>) -> Rvalue {
        let value = Rvalue { ty: ty.clone(), held: Held::Leaves(leaves) };
        if ty.leaves <= MAX_LEAVES { value } else { Rvalue { ty, held: Held::At(self.spill(value).address) } }
    }

    pub(super) fn leaves(&mut self, value: Rvalue) -> Vec<Value> {
        match value.held {
            Held::Leaves(leaves) => leaves,
            Held::At(address) => self.load_leaves(&Place::new(value.ty, address)),
        }
    }

    /// The number or `bool` that a value is, or refers to.
    pub(super) fn scalar(&mut self, value: Rvalue) -> Flow<Value> {
        let value = self.dereference_to(value, 0)?;
        match (&value.ty.kind, &value.held) {
            (Kind::Scalar(_), Held::Leaves(leaves)) => Ok(leaves[0]),
            _ => Err(self.bug("a number was expected")),
        }
    }

    /// `*reference`
    pub(super) fn referent(&mut self, reference: &Rvalue) -> Flow<Place> {
        match (&reference.ty.kind, &reference.held) {
            (Kind::Ref(ty), Held::Leaves(leaves)) => {
                Ok(Place { ty: ty.clone(), address: leaves[0], len: leaves.get(1).copied(), capture: None })
            }
            _ => Err(self.no_deref()),
        }
    }

    /// Follows references until the place holds something else.
    pub(super) fn innermost(&mut self, mut place: Place) -> Flow<Place> {
        while let Kind::Ref(_) = place.ty.kind {
            let reference = self.load(&place);
            place = self.referent(&reference)?;
        }
        Ok(place)
    }

    /// Follows references until at most `depth` are left.
    pub(super) fn dereference_to(&mut self, mut value: Rvalue, depth: usize) -> Flow<Rvalue> {
        while value.ty.peel().0 > depth {
            let place = self.referent(&value)?;
            value = self.load(&place);
        }
        Ok(value)
    }

    /// Applies Rust's implicit coercions. Only that from `&&T` to `&T` changes anything on a device.
    pub(super) fn coerce(&mut self, mut value: Rvalue, to: Witness) -> Flow<Rvalue> {
        let (depth, name) = to.peel();
        let this = value.ty.peel().1.as_record().and_then(|record| record.shape.as_ref()?.this);
        if this.is_some_and(|this| this.peel().1 != name) && !to.is_reducer() {
            return Err(self.no_deref());
        }
        // A closure's argument arrives by value even where the closure has captured a reference to it.
        while value.ty.peel().0 < depth {
            value = self.spill(value).borrow();
        }
        self.dereference_to(value, depth)
    }

    pub(super) fn no_deref(&self) -> super::Stop {
        self.unsupported("a use of `Deref` or `dyn`")
    }

    fn load_leaves(&mut self, place: &Place) -> Vec<Value> {
        let load = |(offset, ty)| {
            let address = self.ir.advance(place.address, offset);
            self.ir.load(ty, address)
        };
        place.ty.layout().0.into_iter().map(load).collect()
    }

    fn store_leaves(&mut self, place: &Place, leaves: &[Value]) {
        for ((offset, _), &leaf) in place.ty.layout().0.into_iter().zip(leaves) {
            let address = self.ir.advance(place.address, offset);
            self.ir.store(address, leaf);
        }
    }

    pub(super) fn copy(&mut self, to: &Place, from: &Place) {
        match &to.ty.kind {
            Kind::Array(_, len) if to.ty.leaves > MAX_LEAVES => self.count_to(*len, |this, index| {
                let (to, from) =
                    (this.element(to, index), this.element(&Place::new(to.ty.clone(), from.address), index));
                this.copy(&to, &from);
            }),
            Kind::Record(record) if to.ty.leaves > MAX_LEAVES => {
                let tag = record.tag.map(|tag| Field { ty: Type::scalar(tag), offset: 0 });
                for field in tag.iter().chain(record.variants.iter().flatten()) {
                    let (to, from) = (self.field(to, field), self.field(from, field));
                    self.copy(&to, &from);
                }
            }
            _ => {
                let leaves = self.load_leaves(from);
                self.store_leaves(to, &leaves);
            }
        }
    }
}
