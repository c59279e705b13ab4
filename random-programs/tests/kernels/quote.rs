//! Makes of a kernel what `#[kernel]` and rustc would make of its text: a syntax tree and its facts.

use sycl_rs::__private::{Callee, Fact, Quotation, scalar, slot, witness};
use sycl_rs::NdItem;
use sycl_rs_syntax::{self as syntax, BindBy, ExprKind, Label, Literal, Pat, Position, Variable};

use crate::kernel::*;
use crate::library::{self, with_type};

/// The objects have the other numbers.
const ITEM: Variable = Variable(u32::MAX);

/// The function takes the item, a `u64` that it ignores, and then the objects that are arguments.
pub(crate) fn quote(kernel: &Kernel) -> Quotation {
    let mut quoter = Quoter { facts: vec![] };
    let mut params = vec![(bind(ITEM), quoter.type_of::<NdItem<2>>()), (Pat::Wild, quoter.type_of::<u64>())];
    let mut stmts = vec![];
    for object in kernel.objects() {
        let (pat, ty) = (bind(variable(object)), object.ty);
        let mut declare = |init| stmts.push(syntax::Stmt::Let { pat: pat.clone(), init: Some(init), otherwise: None });
        match object.memory {
            Memory::Input => params.push((pat, with_type!(ty, T => quoter.type_of::<&[T]>()))),
            Memory::Buffer | Memory::LocalArgument => {
                params.push((pat, with_type!(ty, T => quoter.type_of::<&mut [T]>())));
            }
            Memory::LocalArray => declare(quoter.call(library::local_array(ty), vec![item()])),
            Memory::Variable => declare(quoter.expr(&Expr::Literal(ty, 0))),
            Memory::PrivateArray => {
                let (element, len) = (quoter.boxed(&Expr::Literal(ty, 0)), quoter.fact(Fact::Number(object.len)));
                declare(node(ExprKind::Repeat { element, len }));
            }
        }
    }
    stmts.push(syntax::Stmt::Expr(*quoter.block(&kernel.body)));
    let function = syntax::Function {
        name: "random".into(),
        params,
        output: quoter.type_of::<()>(),
        body: node(ExprKind::Block(stmts, None)),
        closures: vec![],
        track_caller: false,
        library: false,
        copies: vec![],
        overflow_checks: Some(quoter.fact(Fact::Flag(false))),
    };
    // The compiler takes a tree to be part of the program, so these few kilobytes are never freed.
    Quotation { tree: function.encode().leak(), files: &["random kernel"], facts: quoter.facts }
}

const POSITION: Position = Position { file: 0, line: 1, column: 1 };

fn node(kind: ExprKind) -> syntax::Expr {
    syntax::Expr { kind, at: POSITION }
}

fn item() -> syntax::Expr {
    node(ExprKind::Variable(ITEM))
}

fn variable(object: Object) -> Variable {
    Variable(object.number as u32)
}

fn bind(variable: Variable) -> Pat {
    Pat::Bind { variable, by: BindBy::Value, and: None }
}

struct Quoter {
    facts: Vec<Fact>,
}

impl Quoter {
    fn fact(&mut self, fact: Fact) -> syntax::Fact {
        self.facts.push(fact);
        syntax::Fact(self.facts.len() as u32 - 1)
    }

    fn type_of<T>(&mut self) -> syntax::Fact {
        self.fact(witness(slot::<T>()))
    }

    fn scalar(&mut self, ty: Type) -> syntax::Fact {
        self.fact(if ty == Type::Bool { scalar(slot::<bool>()) } else { with_type!(ty, T => scalar(slot::<T>())) })
    }

    fn builtin(&mut self) -> syntax::Fact {
        self.fact(Fact::Callee(Callee::Builtin))
    }

    fn call(&mut self, callee: Callee, args: Vec<syntax::Expr>) -> syntax::Expr {
        node(ExprKind::Call(self.fact(Fact::Callee(callee)), args))
    }

    fn block(&mut self, stmts: &[Stmt]) -> Box<syntax::Expr> {
        node(ExprKind::Block(stmts.iter().map(|stmt| syntax::Stmt::Expr(self.stmt(stmt))).collect(), None)).into()
    }

    fn stmt(&mut self, stmt: &Stmt) -> syntax::Expr {
        node(match stmt {
            Stmt::Assign(place, value) => ExprKind::Assign(self.place(place).into(), self.boxed(value)),
            Stmt::Swap(first, second) => {
                let args = vec![self.borrow(first), self.borrow(second)];
                return self.call(library::swap(first.ty()), args);
            }
            Stmt::Discard(value) => return self.expr(value),
            Stmt::Barrier(group) => {
                let args = vec![self.group(group)];
                return self.call(library::barrier(group), args);
            }
            Stmt::If(condition, then, otherwise) => {
                let otherwise = (!otherwise.is_empty()).then(|| self.block(otherwise));
                ExprKind::If(self.boxed(condition), self.block(then), otherwise)
            }
            Stmt::While(label, condition, body) => {
                ExprKind::Loop { label: Label(*label), condition: Some(self.boxed(condition)), body: self.block(body) }
            }
            Stmt::Break(label) => ExprKind::Break(Label(*label), None),
            Stmt::Continue(label) => ExprKind::Continue(Label(*label)),
            Stmt::Return => ExprKind::Return(None),
        })
    }

    fn place(&mut self, place: &Place) -> syntax::Expr {
        node(match place {
            Place::Variable(object) => ExprKind::Variable(variable(*object)),
            Place::Element(array, index) => {
                let (base, read) = (node(ExprKind::Variable(variable(*array))).into(), self.builtin());
                ExprKind::Index { base, index: self.boxed(index), bracket: POSITION, read, write: Some(read) }
            }
            Place::Either(choice) => {
                let [first, second] = [&choice.1, &choice.2].map(|place| self.borrow(place).into());
                ExprKind::Deref(node(ExprKind::If(self.boxed(&choice.0), first, Some(second))).into())
            }
        })
    }

    fn borrow(&mut self, place: &Place) -> syntax::Expr {
        node(ExprKind::Borrow { place: self.place(place).into(), mutable: true })
    }

    fn group(&mut self, group: &Group) -> syntax::Expr {
        let args = if let Group::Fragment(side) = group { vec![item(), self.expr(side)] } else { vec![item()] };
        self.call(library::group(group), args)
    }

    fn arguments(&mut self, first: syntax::Expr, operands: &[Expr]) -> Vec<syntax::Expr> {
        [first].into_iter().chain(operands.iter().map(|operand| self.expr(operand))).collect()
    }

    fn boxed(&mut self, expr: &Expr) -> Box<syntax::Expr> {
        self.expr(expr).into()
    }

    fn expr(&mut self, expr: &Expr) -> syntax::Expr {
        node(match expr {
            Expr::Literal(Type::Bool, value) => ExprKind::Literal(Literal::Bool(*value != 0), self.scalar(Type::Bool)),
            Expr::Literal(ty, value) => ExprKind::Literal(Literal::Number(value.to_string()), self.scalar(*ty)),
            Expr::Id(id) => return self.call(library::id(*id), vec![item()]),
            Expr::Read(place) => return self.place(place),
            Expr::Binary(op, x) => ExprKind::Binary(*op, self.boxed(&x[0]), self.boxed(&x[1]), self.builtin()),
            Expr::Compare(op, x) => ExprKind::Compare(*op, self.boxed(&x[0]), self.boxed(&x[1]), self.builtin()),
            Expr::Cast(operand, ty) => ExprKind::Cast(self.boxed(operand), self.scalar(*ty)),
            Expr::If(x) => ExprKind::If(self.boxed(&x[0]), self.boxed(&x[1]), Some(self.boxed(&x[2]))),
            Expr::Atomic(op, place, operands) => {
                let cell = self.borrow(place);
                let args = self.arguments(cell, operands);
                return self.call(library::atomic(*op, place.ty()), args);
            }
            Expr::Collective(group, op, operands) => {
                let receiver = self.group(group);
                let mut args = self.arguments(receiver, operands);
                // An operator has no fields, and the callee knows its type.
                args.extend(op.operator().map(|_| node(ExprKind::Tuple(vec![]))));
                return self.call(library::collective(group, *op, operands[0].ty()), args);
            }
        })
    }
}
