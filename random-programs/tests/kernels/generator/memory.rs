//! Arrays, and the accesses to them that cannot race.
//!
//! From one barrier to the next, the items keep to one way of [`Sharing`] each array.

use BinaryOp::{Add, Mul, Rem, Sub};

use super::{Generator, Spread};
use crate::kernel::*;
use crate::library::ATOMIC_TYPES;

/// The atomics whose outcome does not depend on their order.
pub(super) const COMMUTING: [Atomic; 8] =
    [Atomic::Add, Atomic::Add, Atomic::Min, Atomic::Max, Atomic::And, Atomic::Or, Atomic::Xor, Atomic::Multiply];

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Array {
    object: Object,
    /// The number of elements that an item can reach. Where the object has more, each work-group has its own run.
    len: usize,
    sharing: Sharing,
    /// Whether the sharing stays the same throughout. It has to where no barrier orders all who use the array.
    is_fixed: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Sharing {
    /// Each item has a copy.
    Private,
    /// Each item has some elements to itself.
    Dealt(Deal),
    /// One item has all elements to itself.
    Reserved(usize),
    ReadOnly,
    /// All items update any elements with this atomic, and ignore what it returns.
    Updated(Atomic),
}

/// Gives each item a seat, and each seat the same number of elements.
#[derive(Clone, Copy, Default, PartialEq)]
struct Deal {
    /// The lanes of each sub-group first move on by this many seats. A barrier of the sub-group can change that.
    turn: usize,
    /// All items then move on by this many.
    shift: usize,
    is_reversed: bool,
    /// Whether a seat's elements lie a work-group's size apart, rather than side by side.
    is_strided: bool,
}

impl Generator {
    pub(super) fn add_input(&mut self, ty: Type) {
        let len = 1 + self.random.below(2 * self.items);
        let object = self.object(ty, len, Memory::Input);
        self.arrays.push(Array { object, len, sharing: Sharing::ReadOnly, is_fixed: true });
    }

    /// Returns the statements that fill the array.
    pub(super) fn add_array(&mut self, ty: Type) -> Vec<Stmt> {
        use Memory::*;
        let depth = self.random.pick(&[1, 1, 1, 1, 2, 2, 3, 5]);
        let (memory, dealt) = (self.random.pick(&[LocalArray, LocalArgument, Buffer, Buffer]), depth * self.items);
        let (len, sharing, memory) = match self.random.below(8) {
            0 => (depth + 1, Sharing::Private, PrivateArray),
            1 if ATOMIC_TYPES.contains(&ty) => (depth, Sharing::Updated(self.random.pick(&COMMUTING)), Buffer),
            _ => (dealt, Sharing::Dealt(self.deal()), if self.arrays.len() == 1 { LocalArray } else { memory }),
        };
        let is_fixed = !matches!(sharing, Sharing::Dealt(_));
        let copies = if memory == Buffer && !is_fixed { self.kernel.groups } else { 1 };
        let array = Array { object: self.object(ty, len * copies, memory), len, sharing, is_fixed };
        let fill = |this: &mut Self, place| Stmt::Assign(place, this.value(ty, Spread::ByItem, 1));
        let stmts = if memory.is_local() { self.for_own_elements(array, fill) } else { vec![] };
        self.arrays.push(array);
        stmts
    }

    /// Has each item observe its part of the arrays that the host cannot read.
    pub(super) fn observe_arrays(&mut self) -> Vec<Stmt> {
        let mut stmts = vec![];
        let is_undealt = |array: &Array| array.object.memory.is_local() && !matches!(array.sharing, Sharing::Dealt(_));
        if self.arrays.iter().any(is_undealt) {
            let undealt = self.arrays.iter_mut().filter(|array| is_undealt(array));
            undealt.for_each(|array| array.sharing = Sharing::Dealt(Deal::default()));
            stmts.push(Stmt::Barrier(Group::Work));
        }
        for array in self.arrays.clone() {
            if !matches!(array.object.memory, Memory::Input | Memory::Buffer) {
                stmts.extend(self.for_own_elements(array, |this, place| this.observe(Expr::Read(place))));
            }
        }
        stmts
    }

    /// A statement for each element that an item has of a private or a dealt array.
    fn for_own_elements(&mut self, array: Array, stmt: impl Fn(&mut Self, Place) -> Stmt) -> Vec<Stmt> {
        let (count, nth) = (self.share(array), |this: &mut Self, n| {
            let place = this.nth_element(array, n);
            vec![stmt(this, place)]
        });
        if count == 1 {
            return nth(self, Expr::Literal(Type::Usize, 0));
        }
        self.counted(Expr::Literal(Type::Usize, count as i128), self.control, |this, counter| nth(this, counter.into()))
    }

    fn deal(&mut self) -> Deal {
        Deal {
            turn: 0,
            shift: if self.random.percent(30) { self.random.below(self.items) } else { 0 },
            is_reversed: self.random.percent(15),
            is_strided: self.random.percent(40),
        }
    }

    /// The widest barrier that all its items reach here, if there is one.
    pub(super) fn widest_barrier(&self) -> Option<Stmt> {
        [Some(Group::Work), Some(Group::Sub), None][self.control as usize].clone().map(Stmt::Barrier)
    }

    /// A barrier, after which the items share the arrays in other ways.
    pub(super) fn barrier(&mut self) -> Option<Stmt> {
        let mut barrier = self.widest_barrier()?;
        if self.random.percent(15) {
            barrier = Stmt::Barrier(Group::Sub);
        }
        for index in 0..self.arrays.len() {
            let Array { object, sharing, is_fixed, .. } = self.arrays[index];
            self.arrays[index].sharing = match (&barrier, sharing, self.random.below(10)) {
                _ if is_fixed => sharing,
                (Stmt::Barrier(Group::Sub), Sharing::Dealt(deal), turn) => Sharing::Dealt(Deal { turn, ..deal }),
                (Stmt::Barrier(Group::Sub), ..) => sharing,
                (.., 0 | 1) => Sharing::ReadOnly,
                (.., 2) => Sharing::Reserved(self.random.below(self.items)),
                (.., 3..6) if ATOMIC_TYPES.contains(&object.ty) => Sharing::Updated(self.random.pick(&COMMUTING)),
                _ => Sharing::Dealt(self.deal()),
            };
        }
        Some(barrier)
    }

    /// An item that has an array to itself.
    pub(super) fn reserving_item(&mut self) -> Option<usize> {
        self.arrays.iter().find_map(|array| if let Sharing::Reserved(item) = array.sharing { Some(item) } else { None })
    }

    fn is_own(&self, array: Array) -> bool {
        match array.sharing {
            Sharing::Private | Sharing::Dealt(_) => true,
            Sharing::Reserved(item) => self.only_item == Some(item),
            Sharing::ReadOnly | Sharing::Updated(_) => false,
        }
    }

    fn array(&mut self, suits: impl Fn(&Self, Array) -> bool) -> Option<Array> {
        let arrays = Vec::from_iter(self.arrays.iter().copied().filter(|&array| suits(self, array)));
        self.random.any(&arrays)
    }

    /// An element that no other item uses.
    pub(super) fn own_element(&mut self, suits: impl Fn(Object) -> bool) -> Option<Place> {
        let array = self.array(|this, array| this.is_own(array) && suits(array.object))?;
        Some(self.element(array, Spread::ByItem, 1))
    }

    /// An element that items update together, and their atomic.
    pub(super) fn updated_element(&mut self) -> Option<(Place, Atomic)> {
        let array = self.array(|_, array| matches!(array.sharing, Sharing::Updated(_)))?;
        let Sharing::Updated(op) = array.sharing else { unreachable!("it was picked for that") };
        let spread = self.random.pick(&[Spread::Uniform, Spread::ByItem, Spread::ByItem]);
        Some((self.element(array, spread, 1), op))
    }

    /// A read of any type.
    pub(super) fn load(&mut self, spread: Spread, depth: u32) -> Expr {
        let is_readable = |this: &Self, array: Array| {
            array.sharing == Sharing::ReadOnly || spread == Spread::ByItem && this.is_own(array)
        };
        let array = self.array(is_readable).expect("the input is always there");
        if array.sharing == Sharing::ReadOnly && self.random.percent(25) {
            // The items that do not read have an index past the end.
            let index = self.id(spread).with(Mul, 1 + self.random.below(3)).with(Add, self.random.below(4));
            let read = Expr::Read(self.nth_element(array, index.clone()));
            let otherwise = read.literal(1);
            return Expr::If([index.is(CompareOp::Lt, array.len), read, otherwise].into());
        }
        Expr::Read(self.element(array, spread, depth))
    }

    /// The number of elements that an item may use.
    fn share(&self, array: Array) -> usize {
        if let Sharing::Dealt(_) = array.sharing { array.len / self.items } else { array.len }
    }

    /// Any of those elements.
    fn element(&mut self, array: Array, spread: Spread, depth: u32) -> Place {
        let count = self.share(array);
        let n = if count == 1 || self.random.percent(25) {
            Expr::Literal(Type::Usize, self.random.below(count) as i128)
        } else {
            let ty = self.random.pick(&[Type::Usize, Type::Usize, Type::U32, Type::U16]);
            self.value(ty, spread, depth).with(Rem, count).cast(Type::Usize)
        };
        self.nth_element(array, n)
    }

    fn nth_element(&mut self, array: Array, n: Expr) -> Place {
        let mut index = match array.sharing {
            Sharing::Dealt(deal) => match (self.seat(deal), self.share(array)) {
                (seat, 1) => seat,
                (seat, _) if deal.is_strided => n.with(Mul, self.items).and(Add, seat),
                (seat, depth) => seat.with(Mul, depth).and(Add, n),
            },
            _ => n,
        };
        if array.object.len > array.len {
            index = Expr::Id(Id::WorkGroup).with(Mul, array.len).and(Add, index);
        }
        Place::Element(array.object, index.into())
    }

    fn seat(&mut self, deal: Deal) -> Expr {
        let [mut seat, lane, lanes] = [Id::Local, Id::Lane, Id::Lanes].map(Expr::Id);
        if deal.turn != 0 {
            seat = seat.and(Sub, lane.clone()).and(Add, lane.with(Add, deal.turn).and(Rem, lanes));
        }
        seat = seat.cast(self.random.weighted(&[(6, Type::Usize), (1, Type::U32), (1, Type::I32), (1, Type::U8)]));
        if deal.shift != 0 {
            seat = seat.with(Add, deal.shift).with(Rem, self.items);
        }
        if deal.is_reversed {
            seat = seat.literal(self.items - 1).and(Sub, seat);
        }
        seat.cast(Type::Usize)
    }
}
