//! Rebuilds the addresses of loads and stores from their affine forms.
//!
//! An index is summed in 64 bits, outer terms first, so that a target can hoist and step it whatever types the source
//! has used. An access at a constant distance from an earlier one is addressed from that, which costs no register and
//! shows which accesses are neighbours. A second load of the same read-only bytes is dropped.

use rustc_hash::FxHashMap;

use crate::analysis::{Affine, Given, Ranges};
use crate::ir::{Builder, Emit, Exit, Inst, Kernel, Op, Region, Scalar, Source, Stmt, Storage, Value, Var};

pub(super) fn rebuild_addresses(kernel: &mut Kernel, given: Given) {
    let mut pass = Rebuild {
        ranges: Ranges::of(kernel, given),
        places: FxHashMap::default(),
        anchors: FxHashMap::default(),
        loaded: FxHashMap::default(),
        replaced: FxHashMap::default(),
    };
    let mut body = std::mem::take(&mut kernel.body);
    pass.region(&mut Builder::new(kernel), &mut body);
    body.substitute(&pass.replaced);
    kernel.body = body;
}

/// The start of a buffer or a local array, and a number of bytes.
type Place = (Value, Affine);

struct Rebuild {
    ranges: Ranges,
    places: FxHashMap<Value, Place>,
    /// For a place less its constant, an address that has been accessed on the way here, with its constant. Such an
    /// address is inside its allocation, as the start of an `Offset` has to be.
    anchors: FxHashMap<Place, (Value, i128)>,
    loaded: FxHashMap<(Place, Scalar), Var>,
    replaced: FxHashMap<Var, Value>,
}

impl Rebuild {
    fn place(&self, kernel: &Kernel, address: Value) -> Option<Place> {
        match address {
            Value::Address(id, offset) => (kernel.allocation(id).storage == Storage::Local)
                .then(|| (Value::Address(id, 0), i128::from(offset).into())),
            _ if kernel.params.iter().any(|param| address == param.var.into()) => Some((address, Affine::default())),
            _ => self.places.get(&address).cloned(),
        }
    }

    fn region(&mut self, ir: &mut Builder, region: &mut Region) {
        let (mut anchors, mut loads) = (Vec::new(), Vec::new());
        let stmts = std::mem::take(&mut region.stmts);
        let mut rebuild = |ir: &mut Builder, mut stmt: Stmt| {
            match &mut stmt {
                Stmt::Inst(Inst { op: Op::Offset(stride), args, result: Some(result), .. }) => {
                    let further = |(start, bytes): Place| {
                        Some((start, bytes.plus((*stride).into(), &self.ranges.affine(args[1]))?.wrapped(Scalar::U64)))
                    };
                    let place = self.place(ir.kernel, args[0]).and_then(further);
                    self.places.extend(place.map(|place| ((*result).into(), place)));
                }
                Stmt::Inst(inst) if matches!(inst.op, Op::Load(_) | Op::Store) || inst.op.is_atomic() => {
                    let Some(place) = self.place(ir.kernel, inst.args[0]) else { return ir.push(stmt) };
                    if let (Op::Load(ty), Some(result), true) = (inst.op, inst.result, is_read_only(ir.kernel, place.0))
                    {
                        if let Some(&earlier) = self.loaded.get(&(place.clone(), ty)) {
                            self.replaced.insert(result, earlier.into());
                            return;
                        }
                        self.loaded.insert(loads.push_mut((place.clone(), ty)).clone(), result);
                    }
                    ir.at = inst.at;
                    inst.args[0] = self.address(ir, place, inst.args[0], &mut anchors);
                }
                Stmt::Inst(_) => {}
                Stmt::If(_, body) => self.region(ir, body),
                Stmt::Block(block) => self.region(ir, &mut block.body),
            }
            ir.push(stmt);
        };
        region.stmts = ir.capture(|ir| stmts.into_iter().for_each(|stmt| rebuild(ir, stmt))).0;
        if let Exit::Loop(node, _) = &mut region.exit {
            self.region(ir, &mut node.body);
        }
        anchors.iter().for_each(|anchor| _ = self.anchors.remove(anchor));
        loads.iter().for_each(|load| _ = self.loaded.remove(load));
    }

    /// Emits the address of a place, which is `written` in the source, and adds to `anchors` if it is the first.
    fn address(&mut self, ir: &mut Builder, (start, bytes): Place, written: Value, anchors: &mut Vec<Place>) -> Value {
        if bytes.terms.is_empty() {
            return written;
        }
        // Whole elements are stepped over as such, which `Elements` can follow.
        let element = ir.kernel.params.iter().find(|param| start == param.var.into()).map(|param| param.stride.max(1));
        let (unit, key) = (bytes.common_factor(element.unwrap_or(16).into()), (start, bytes.offset(-bytes.constant)));
        let step = |ir: &mut Builder, from: Value, bytes: Affine| {
            let [elements, rest] = bytes.split(unit);
            let index = elements.emit(ir, Scalar::U64, |atom| self.ranges.rank(atom));
            let element = ir.value(Op::Offset(unit as u64), &[from, index]);
            ir.advance(element, rest.constant as u64)
        };
        match self.anchors.get(&key) {
            Some(&(anchor, constant)) if (bytes.constant - constant) % unit == 0 => {
                step(ir, anchor, (bytes.constant - constant).into())
            }
            Some(&(anchor, constant)) => ir.advance(anchor, (bytes.constant - constant) as u64),
            None => {
                let (constant, address) = (bytes.constant, step(ir, start, bytes));
                self.anchors.insert(anchors.push_mut(key).clone(), (address, constant));
                address
            }
        }
    }
}

fn is_read_only(kernel: &Kernel, start: Value) -> bool {
    kernel.params.iter().any(|param| start == param.var.into() && matches!(param.source, Source::ReadBuffer(_)))
}
