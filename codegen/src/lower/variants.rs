//! The types of the fields of variants other than the one being built.
//!
//! `None` needs room for a `T`, but generic code has no bound that describes `T`: it has only a [`Witness`]. So
//! lowering notes the type of every field that it does build, and looks the others up. If one is missing, it assumes
//! that the kernel never builds that variant. Should it do so later, lowering starts again, knowing better.

use std::any::TypeId;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Abandon;
use crate::ir::Scalar;
use crate::quote::Witness;
use crate::types::{Field, Kind, Ty, Type};

pub(super) struct FieldTypes {
    known: FxHashMap<TypeId, Ty>,
    /// The types that have been looked up in vain since lowering last started.
    assumed_absent: FxHashSet<TypeId>,
}

impl FieldTypes {
    pub(super) fn new() -> Self {
        // The common cases, to save restarts.
        macro_rules! scalars {
            ($($rust:ty => $scalar:ident),*) => { [$((Witness::of::<$rust>().id, Type::scalar(Scalar::$scalar))),*] };
        }
        let known = scalars!(usize => U64, u32 => U32, i32 => I32, f32 => F32, f64 => F64);
        Self { known: known.into_iter().collect(), assumed_absent: FxHashSet::default() }
    }

    /// Discards all noted types, because they may change.
    pub(super) fn forget(&mut self) {
        *self = Self::new();
    }

    pub(super) fn restart(&mut self) {
        self.assumed_absent.clear();
    }

    pub(super) fn learn(&mut self, witness: Witness, ty: &Ty) -> Result<(), Abandon> {
        self.known.entry(witness.id).or_insert_with(|| ty.clone());
        if self.assumed_absent.contains(&witness.id) { Err(Abandon::Restart) } else { Ok(()) }
    }

    /// Learns from a type that the host has described in full.
    pub(super) fn learn_all(&mut self, ty: &Ty) -> Result<(), Abandon> {
        let record = match &ty.kind {
            Kind::Record(record) => record,
            Kind::Array(inner, _) | Kind::Slice(inner) | Kind::Ref(inner) => return self.learn_all(inner),
            Kind::Scalar(_) | Kind::Unknown(_) => return Ok(()),
        };
        let fields = record.variants.iter().flatten();
        let declared = record.shape.iter().flat_map(|shape| &shape.variants).flat_map(|variant| &variant.fields);
        declared.zip(fields.clone()).try_for_each(|(&(_, witness), field)| self.learn(witness, &field.ty))?;
        fields.into_iter().try_for_each(|field| self.learn_all(&field.ty))
    }

    /// Looks up a field's type. Returns `None` for a type that contains itself.
    pub(super) fn get(&mut self, witness: Witness) -> Option<Ty> {
        self.look_up(witness, &mut Vec::new())
    }

    fn look_up(&mut self, witness: Witness, enclosing: &mut Vec<TypeId>) -> Option<Ty> {
        let Some(ty) = self.known.get(&witness.id).cloned() else {
            self.assumed_absent.insert(witness.id);
            return Some(Type::unknown(witness));
        };
        if enclosing.contains(&witness.id) {
            return None;
        }
        enclosing.push(witness.id);
        let ty = self.refresh(&ty, enclosing);
        enclosing.pop();
        ty
    }

    /// A type noted before a restart may have gaps that can now be filled.
    fn refresh(&mut self, ty: &Ty, enclosing: &mut Vec<TypeId>) -> Option<Ty> {
        Some(match &ty.kind {
            Kind::Scalar(_) => ty.clone(),
            Kind::Array(element, len) => Type::array(self.refresh(element, enclosing)?, *len),
            Kind::Slice(element) => Type::slice(self.refresh(element, enclosing)?),
            Kind::Ref(referent) => Type::reference(self.refresh(referent, enclosing)?),
            Kind::Record(record) => {
                let variant =
                    |fields: &Vec<Field>| fields.iter().map(|field| self.refresh(&field.ty, enclosing)).collect();
                Type::lay_out(
                    record.shape.clone(),
                    record.code.clone(),
                    record.variants.iter().map(variant).collect::<Option<_>>()?,
                )
            }
            Kind::Unknown(witness) => self.look_up(*witness, enclosing)?,
        })
    }
}
