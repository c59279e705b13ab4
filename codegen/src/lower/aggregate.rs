//! Builds tuples, arrays, structs, enums and constants.

use std::sync::Arc;

use sycl_rs_syntax::{Expr, Fact, Variant};

use super::memory::{Held, MAX_LEAVES, Place, Rvalue};
use super::place::Access;
use super::{Flow, Lowerer};
use crate::ir::{AllocationId, Emit, Storage, Value};
use crate::quote::{Constant, Shape};
use crate::types::{Code, Kind, Ty, Type};

impl Lowerer<'_> {
    pub(super) fn tuple(&mut self, items: &[Expr]) -> Flow<Rvalue> {
        let items = self.values(items)?;
        self.record(Type::tuple(items.iter().map(|item| item.ty.clone()).collect()), 0, &items)
    }

    pub(super) fn array(&mut self, items: &[Expr]) -> Flow<Rvalue> {
        let items = self.values(items)?;
        // Deeper references coerce to the shallowest.
        let least = items.iter().min_by_key(|item| item.ty.peel().0).ok_or_else(|| self.bug("an empty array"))?;
        self.array_of(&least.ty, &items)
    }

    fn array_of(&mut self, element: &Ty, items: &[Rvalue]) -> Flow<Rvalue> {
        self.build(&Type::array(element.clone(), items.len() as u64), |this, array| {
            (0_u64..).zip(items).try_for_each(|(index, item)| {
                let element = this.element(array, index.into());
                this.store(&element, item)
            })
        })
    }

    /// Builds a struct, an `Option`, an array or a reference to a slice, of a type that the host has described.
    pub(super) fn bundle(&mut self, ty: &Ty, parts: &[Rvalue]) -> Flow<Rvalue> {
        self.field_types.learn_all(ty)?;
        if let Some(record) = ty.as_record() {
            // The only enum is `Option`, whose variants differ in their number of fields.
            let variant = record.variants.iter().position(|fields| fields.len() == parts.len());
            return self.record(ty.clone(), variant.ok_or_else(|| self.bug("a bundle lacks a field"))?, parts);
        }
        let (depth, sequence) = ty.peel();
        let element = sequence.element().ok_or_else(|| self.bug("a bundle is a number"))?;
        let array = self.array_of(element, parts)?;
        Ok(if depth == 0 { array } else { Place { ty: Type::slice(element.clone()), ..self.spill(array) }.borrow() })
    }

    pub(super) fn repeat(&mut self, element: Rvalue, len: usize) -> Flow<Rvalue> {
        let ty = Type::array(element.ty.clone(), len as u64);
        if ty.leaves <= MAX_LEAVES {
            let leaves = self.leaves(element).repeat(len);
            return Ok(self.assemble(ty, leaves));
        }
        let element = self.spill(element);
        self.build(&ty, |this, array| {
            this.count_to(len as u64, |this, index| {
                let to = this.element(array, index);
                this.copy(&to, &element);
            });
            Ok(())
        })
    }

    /// `Variant { written.., ..base }`, or with nothing written for a variant that has fields, its constructor.
    pub(super) fn construct(
        &mut self,
        shape: Fact,
        variant: &Variant,
        written: &[(String, Expr)],
        base: Option<&Expr>,
    ) -> Flow<Rvalue> {
        let shape = Arc::new(self.frame().function.shape(shape));
        let index = self.find_variant(&shape, variant, &Vec::from_iter(written.iter().map(|(name, _)| &**name)))?;
        if written.is_empty() && base.is_none() && !shape.variants[index].fields.is_empty() {
            return self.callable(Code::Constructor(shape, index), &[]);
        }
        let values = written.iter().map(|(_, expr)| self.value(expr)).collect::<Flow<Vec<_>>>()?;
        let (path, base) =
            (base.and_then(|base| self.path(base)), base.map(|base| self.place(base, Access::Read)).transpose()?);

        let mut fields = Vec::new();
        for &(name, _) in &shape.variants[index].fields {
            fields.push(match (written.iter().position(|(field, _)| field == name), &base) {
                (Some(position), _) => values[position].clone(),
                (None, Some(base)) => {
                    let field = self.named_field(base, 0, name)?;
                    self.note_implicit_use(&field, path.clone())?;
                    self.load(&field)
                }
                (None, None) => return Err(self.bug("a field has no value")),
            });
        }
        self.variant_of(shape, index, fields)
    }

    pub(super) fn variant_of(&mut self, shape: Arc<Shape>, index: usize, values: Vec<Rvalue>) -> Flow<Rvalue> {
        let mut fields = Vec::new();
        for (value, &(_, witness)) in values.into_iter().zip(&shape.variants[index].fields) {
            let value = self.coerce(value, witness)?;
            self.field_types.learn(witness, &value.ty)?;
            fields.push(value);
        }

        let mut types = Vec::new();
        for (other, variant) in shape.variants.iter().enumerate() {
            types.push(if other == index {
                fields.iter().map(|field| field.ty.clone()).collect()
            } else {
                let known: Option<_> =
                    variant.fields.iter().map(|&(_, witness)| self.field_types.get(witness)).collect();
                known.ok_or_else(|| self.unsupported("a type that refers to itself"))?
            });
        }
        self.record(Type::record(Some(shape), types), index, &fields)
    }

    /// The index of a variant that is written with these fields.
    pub(super) fn find_variant(&self, shape: &Shape, variant: &Variant, fields: &[&str]) -> Flow<usize> {
        let (written, own) = match variant {
            _ if shape.variants.len() == 1 => return Ok(0),
            Variant::Named(name) => (name, Some(&**name)),
            Variant::Imported(name, own) => (name, self.frame().function.variant(*own)),
        };
        let fits = |&index: &usize| {
            let variant = &shape.variants[index];
            let has = |field: &&str| variant.fields.iter().any(|(name, _)| name == field);
            own.map_or_else(|| fields.iter().all(has), |own| variant.name == own)
        };
        match Vec::from_iter((0..shape.variants.len()).filter(fits))[..] {
            [index] => Ok(index),
            _ => Err(self.unsupported(format!("`{written} {{ .. }}` without its enum's name before it"))),
        }
    }

    pub(super) fn record(&mut self, ty: Ty, variant: usize, values: &[Rvalue]) -> Flow<Rvalue> {
        let record = ty.as_record().expect("the type is a record");
        if ty.leaves > MAX_LEAVES {
            return self.build(&ty, |this, place| {
                record.tag.iter().for_each(|&tag| this.ir.store(place.address, Value::constant(tag, variant as u64)));
                record.variants[variant].iter().zip(values).try_for_each(|(field, value)| {
                    let field = this.field(place, field);
                    this.store(&field, value)
                })
            });
        }
        let mut leaves = Vec::from_iter(record.tag.map(|tag| Value::constant(tag, variant as u64)));
        for (index, fields) in record.variants.iter().enumerate() {
            if index == variant {
                values.iter().for_each(|value| leaves.extend(self.leaves(value.clone())));
            } else {
                leaves.extend(fields.iter().flat_map(|field| field.ty.layout().0).map(|(_, ty)| Value::zero(ty)));
            }
        }
        Ok(self.assemble(ty, leaves))
    }

    pub(super) fn zeroed(&mut self, ty: &Ty) -> Flow<Rvalue> {
        self.field_types.learn_all(ty)?;
        if let Kind::Array(element, len) = &ty.kind {
            return self.zeroed(element).and_then(|element| self.repeat(element, *len as usize));
        }
        self.limit_leaves(ty, "leaves uninitialised")?;
        Ok(self.assemble(ty.clone(), ty.layout().0.into_iter().map(|(_, scalar)| Value::zero(scalar)).collect()))
    }

    /// Makes a value by filling fresh memory.
    fn build(&mut self, ty: &Ty, fill: impl FnOnce(&mut Self, &Place) -> Flow<()>) -> Flow<Rvalue> {
        let place = self.allocate(ty, Storage::Private);
        self.overwrite(&place, None, |_| {});
        fill(self, &place)?;
        Ok(if ty.leaves <= MAX_LEAVES {
            self.load(&place)
        } else {
            Rvalue { ty: place.ty, held: Held::At(place.address) }
        })
    }

    /// A constant, in memory that all items share. Loads at known offsets fold away, and a table is not copied.
    pub(super) fn constant(&mut self, constant: Fact) -> Flow<Place> {
        self.constant_place(self.frame().function.constant(constant))
    }

    fn constant_place(&mut self, constant: Constant) -> Flow<Place> {
        let (ty, leaves) = match constant {
            Constant::Data(ty, leaves) => (ty, leaves),
            // Constant memory holds no addresses, so the references to it are put together in private memory.
            Constant::Bundle(ty, parts) => {
                let parts = parts.into_iter().map(|part| self.constant_place(part).map(|place| self.load(&place)));
                let parts = parts.collect::<Flow<Vec<_>>>()?;
                return self.bundle(&ty, &parts).map(|value| self.spill(value));
            }
        };
        let Kind::Ref(referent) = &ty.kind else { return self.table(ty, &leaves) };
        let reference = self.table(referent.clone(), &leaves)?.borrow();
        Ok(self.spill(reference))
    }

    fn table(&mut self, ty: Ty, leaves: &[u64]) -> Flow<Place> {
        self.field_types.learn_all(&ty)?;
        let mut bytes = vec![0; ty.size as usize];
        ty.layout().write(leaves, &mut bytes);
        let storage = Storage::Constant(bytes);
        let mut earlier = self.ir.kernel.allocations.iter();
        Ok(match earlier.position(|allocation| allocation.storage == storage && allocation.align >= ty.align) {
            Some(index) => Place::new(ty, Value::Address(AllocationId(index as u32), 0)),
            None => self.allocate(&ty, storage),
        })
    }
}
