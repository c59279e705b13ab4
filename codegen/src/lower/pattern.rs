//! Patterns and `match`.

use sycl_rs_syntax::{Arm, BindBy, Comparand, Expr, Pat, Path, Sequence, Variant};

use super::call::NumberType;
use super::memory::{Place, Rvalue};
use super::place::Access;
use super::{Flow, Lowerer, Stop, messages};
use crate::ir::{BinaryOp, CompareOp, Exit, Label, Value};
use crate::types::{Kind, Type};

/// The action to take when a pattern does not match.
#[derive(Clone, Copy)]
pub(super) enum Otherwise {
    Jump(Label),
    /// rustc has proved that the pattern matches, so only the conditions that memory safety needs are tested.
    Impossible,
}

fn children(pat: &mut Pat) -> Vec<&mut Pat> {
    match pat {
        Pat::Wild | Pat::Equal(_) | Pat::Range { .. } => vec![],
        Pat::Bind { and, .. } => and.as_deref_mut().into_iter().collect(),
        Pat::Deref(pat) => vec![pat],
        Pat::Struct { fields, .. } => fields.iter_mut().map(|(_, pat)| pat).collect(),
        Pat::Tuple { items, .. } | Pat::Slice(items) => {
            items.before.iter_mut().chain(items.rest.as_deref_mut()).chain(&mut items.after).collect()
        }
        Pat::Or(cases) => cases.iter_mut().collect(),
    }
}

fn find(pat: &mut Pat, wanted: fn(&Pat) -> bool) -> Option<&mut Pat> {
    if wanted(pat) { Some(pat) } else { children(pat).into_iter().find_map(|child| find(child, wanted)) }
}

/// The access to the scrutinee that matching a pattern needs.
pub(super) fn access_for(pat: &Pat) -> Access {
    let borrows_mutably = find(&mut pat.clone(), |pat| matches!(pat, Pat::Bind { by: BindBy::RefMut, .. })).is_some();
    if borrows_mutably { Access::Write } else { Access::Read }
}

/// Patterns without `|` that together match what `pat` does, in the order that Rust tries them.
fn alternatives(mut pat: Pat) -> Vec<Pat> {
    let is_or: fn(&Pat) -> bool = |pat| matches!(pat, Pat::Or(_));
    let Some(Pat::Or(cases)) = find(&mut pat, is_or).cloned() else { return vec![pat] };
    let choose = |case| {
        let mut chosen = pat.clone();
        *find(&mut chosen, is_or).expect("it was found in the original") = case;
        alternatives(chosen)
    };
    cases.into_iter().flat_map(choose).collect()
}

impl Lowerer<'_> {
    pub(super) fn match_arms(&mut self, scrutinee: &Expr, arms: &[Arm]) -> Flow<Rvalue> {
        let writes = arms.iter().any(|arm| access_for(&arm.pat) == Access::Write);
        let place = self.place(scrutinee, if writes { Access::Write } else { Access::Read })?;
        let Some((last, earlier)) = arms.split_last() else { return Err(Stop::Exit(Exit::Abort)) };
        self.join(|this, join| {
            for arm in earlier {
                this.skippable(|this, next| {
                    this.arm(arm, &place, next)?;
                    this.arrive_with(join, Some(&arm.body))
                })?;
            }
            this.pattern(&last.pat, &place, Otherwise::Impossible)?;
            this.arrive_with(join, Some(&last.body))
        })
    }

    fn arm(&mut self, arm: &Arm, place: &Place, next: Label) -> Flow<()> {
        let Some(guard) = &arm.guard else { return self.pattern(&arm.pat, place, Otherwise::Jump(next)) };
        // A guard that fails is tried again with the bindings of each further alternative.
        self.first_of(&alternatives(arm.pat.clone()), Otherwise::Jump(next), |this, pat, otherwise| {
            this.pattern(pat, place, otherwise)?;
            let Otherwise::Jump(fails) = otherwise else { unreachable!("`first_of` was given a label") };
            this.test(guard, fails)
        })
    }

    /// Goes on after the first of `cases` that `attempt` matches.
    fn first_of(
        &mut self,
        cases: &[Pat],
        otherwise: Otherwise,
        mut attempt: impl FnMut(&mut Self, &Pat, Otherwise) -> Flow<()>,
    ) -> Flow<()> {
        let (last, earlier) = cases.split_last().expect("there is at least one alternative");
        self.skippable(|this, matched| {
            for case in earlier {
                this.skippable(|this, next| attempt(this, case, Otherwise::Jump(next)).map(|()| Exit::jump(matched)))?;
            }
            attempt(this, last, otherwise).map(|()| Exit::jump(matched))
        })
    }

    /// Matches a value against a pattern that cannot fail.
    pub(super) fn bind(&mut self, pat: &Pat, value: Rvalue) -> Flow<()> {
        if let Pat::Bind { variable, by: BindBy::Default | BindBy::Value, and: None } = pat {
            return self.set(*variable, value);
        }
        let place = self.spill(value);
        self.pattern(pat, &place, Otherwise::Impossible)
    }

    pub(super) fn pattern(&mut self, pat: &Pat, place: &Place, otherwise: Otherwise) -> Flow<()> {
        self.subpattern(pat, place, false, otherwise)
    }

    /// `behind` says that an enclosing pattern has looked through a reference, so that plain bindings borrow.
    fn subpattern(&mut self, pat: &Pat, place: &Place, behind: bool, otherwise: Otherwise) -> Flow<()> {
        match pat {
            Pat::Wild => Ok(()),
            Pat::Bind { variable, by, and } => {
                and.iter().try_for_each(|pat| self.subpattern(pat, place, behind, otherwise))?;
                let borrows = if *by == BindBy::Default { behind } else { *by != BindBy::Value };
                if !borrows {
                    self.note_use(place, Some(Path { variable: *variable, fields: vec![] }))?;
                }
                let value = if borrows { place.clone().borrow() } else { self.load(place) };
                self.set(*variable, value)
            }
            Pat::Deref(pat) => {
                let reference = self.load(place);
                let referent = self.referent(&reference)?;
                self.pattern(pat, &referent, otherwise)
            }
            Pat::Or(cases) => {
                self.first_of(cases, otherwise, |this, case, otherwise| this.subpattern(case, place, behind, otherwise))
            }
            _ => {
                let behind = behind || matches!(place.ty.kind, Kind::Ref(_));
                let place = self.innermost(place.clone())?;
                self.destructure(pat, &place, behind, otherwise)
            }
        }
    }

    fn destructure(&mut self, pat: &Pat, place: &Place, behind: bool, otherwise: Otherwise) -> Flow<()> {
        match pat {
            Pat::Equal(comparand) => {
                let comparand = self.comparand(comparand, place)?;
                self.equal(place, &comparand, otherwise)
            }
            Pat::Range { start, end, inclusive } => {
                if let Some(start) = start {
                    let start = self.comparand(start, place)?;
                    self.relate(&start, CompareOp::Le, place, otherwise)?;
                }
                if let Some(end) = end {
                    let end = self.comparand(end, place)?;
                    self.relate(place, if *inclusive { CompareOp::Le } else { CompareOp::Lt }, &end, otherwise)?;
                }
                Ok(())
            }
            Pat::Struct { variant, fields } => {
                let names = Vec::from_iter(fields.iter().map(|(name, _)| &**name));
                let variant = self.named_variant(place, variant, &names, otherwise)?;
                fields.iter().try_for_each(|(name, pat)| {
                    let field = self.named_field(place, variant, name)?;
                    self.subpattern(pat, &field, behind, otherwise)
                })
            }
            Pat::Tuple { variant, items } => {
                let variant = self.named_variant(place, variant, &[], otherwise)?;
                let fields = &place.ty.as_record().expect("it has a variant").variants[variant];
                let last = &fields[fields.len().saturating_sub(items.after.len())..];
                items.before.iter().zip(fields).chain(items.after.iter().zip(last)).try_for_each(|(pat, field)| {
                    let field = self.field(place, field);
                    self.subpattern(pat, &field, behind, otherwise)
                })
            }
            Pat::Slice(items) => self.slice_pattern(items, place, behind, otherwise),
            Pat::Wild | Pat::Bind { .. } | Pat::Deref(_) | Pat::Or(_) => unreachable!("`subpattern` handles these"),
        }
    }

    fn check(&mut self, holds: Value, otherwise: Otherwise) -> Flow<()> {
        if let Otherwise::Jump(label) = otherwise { self.require(holds, label) } else { Ok(()) }
    }

    /// A check that memory safety rests on. A race on another part of the scrutinee can lead to the wrong arm.
    fn insist(&mut self, holds: Value, otherwise: Otherwise) -> Flow<()> {
        if let Otherwise::Jump(label) = otherwise {
            return self.require(holds, label);
        }
        let fails = self.ir.not(holds);
        self.panic_if(fails, messages::CHANGED, &[])
    }

    fn comparand(&mut self, comparand: &Comparand, place: &Place) -> Flow<Place> {
        match comparand {
            Comparand::Constant(constant) => self.constant(*constant),
            Comparand::Literal(literal) => {
                let ty = match place.ty.layout().0[..] {
                    [(_, ty)] => NumberType::Scalar(ty),
                    [_, (_, high)] => NumberType::Int128(high),
                    _ => return Err(self.bug("a literal pattern meets no number")),
                };
                self.literal(literal, ty).map(|value| self.spill(value))
            }
        }
    }

    fn relate(&mut self, left: &Place, op: CompareOp, right: &Place, otherwise: Otherwise) -> Flow<()> {
        let (left, right) = (self.load(left), self.load(right));
        let holds = self.compare_numbers(op, left, right)?;
        self.check(holds, otherwise)
    }

    /// Compares field by field, as Rust does with a constant in a pattern.
    fn equal(&mut self, place: &Place, constant: &Place, otherwise: Otherwise) -> Flow<()> {
        match &constant.ty.kind {
            Kind::Array(_, len) => (0..*len).try_for_each(|index| {
                let (place, constant) = (self.element(place, index.into()), self.element(constant, index.into()));
                self.equal(&place, &constant, otherwise)
            }),
            Kind::Record(record) => {
                let tag = record.tag.and_then(|tag| self.ir.load(tag, constant.address).bits());
                let variant = tag.unwrap_or(0) as usize;
                self.variant(place, variant, otherwise)?;
                record.variants[variant].iter().try_for_each(|field| {
                    let (place, constant) = (self.field(place, field), self.field(constant, field));
                    self.equal(&place, &constant, otherwise)
                })
            }
            Kind::Ref(_) => Err(self.unsupported("a pattern that is a constant with a reference")),
            _ => self.relate(place, CompareOp::Eq, constant, otherwise),
        }
    }

    fn named_variant(&mut self, place: &Place, name: &Variant, fields: &[&str], otherwise: Otherwise) -> Flow<usize> {
        let record = place.ty.as_record().ok_or_else(|| self.bug("a pattern with fields meets a value without"))?;
        let variant = record.shape.as_ref().map_or(Ok(0), |shape| self.find_variant(shape, name, fields))?;
        self.variant(place, variant, otherwise).map(|()| variant)
    }

    fn variant(&mut self, place: &Place, variant: usize, otherwise: Otherwise) -> Flow<()> {
        let record = place.ty.as_record().ok_or_else(|| self.bug("a variant's pattern meets no enum"))?;
        let fields = &record.variants[variant];
        if fields.iter().any(|field| matches!(field.ty.kind, Kind::Unknown(_))) {
            // The kernel never builds this variant.
            return self.insist(false.into(), otherwise);
        }
        let Some(tag) = record.tag else { return Ok(()) };
        // Of two variants, the second is written as the opposite of the first, so that one test settles both.
        let (op, bound) = match record.variants.len() - variant {
            1 if variant == 1 => (CompareOp::Ne, 0),
            1 => (CompareOp::Le, variant),
            _ => (CompareOp::Eq, variant),
        };
        let found = self.ir.load(tag, place.address);
        let holds = self.ir.compare(op, Value::constant(tag, bound as u64), found);
        if fields.iter().any(|field| field.ty.has_references()) {
            self.insist(holds, otherwise)
        } else {
            self.check(holds, otherwise)
        }
    }

    fn slice_pattern(&mut self, items: &Sequence, place: &Place, behind: bool, otherwise: Otherwise) -> Flow<()> {
        let len = place.len.ok_or_else(|| self.bug("a slice pattern meets no slice"))?;
        let named = (items.before.len() + items.after.len()) as u64;
        let fits = self.ir.compare(if items.rest.is_some() { CompareOp::Le } else { CompareOp::Eq }, named, len);
        self.insist(fits, otherwise)?;

        let after = self.ir.binary(BinaryOp::Sub, len, items.after.len() as u64);
        for (first, pats) in [(0_u64.into(), &items.before), (after, &items.after)] {
            for (step, pat) in (0_u64..).zip(pats) {
                let index = self.ir.binary(BinaryOp::Add, first, step);
                let element = self.element(place, index);
                self.subpattern(pat, &element, behind, otherwise)?;
            }
        }
        let Some(rest) = &items.rest else { return Ok(()) };
        let ty = match &place.ty.kind {
            Kind::Array(element, len) => Type::array(element.clone(), len.saturating_sub(named)),
            _ => place.ty.clone(),
        };
        let address = self.element(place, (items.before.len() as u64).into()).address;
        let len = Some(self.ir.binary(BinaryOp::Sub, len, named));
        self.subpattern(rest, &Place { ty, address, len, ..*place }, behind, otherwise)
    }
}
