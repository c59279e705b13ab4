//! Rebuilds the addresses of loads and stores from their affine forms.
//!
//! An index is summed in 64 bits, outer terms first, so that a target can hoist and step it whatever types the source
//! has used. An access at a constant distance from an earlier one is addressed from that, which costs no register and
//! shows which accesses are neighbours.

use rustc_hash::FxHashMap;

use crate::analysis::{Addresses, Affine, Given, Path, Ranges};
use crate::ir::{Builder, Emit, Exit, Kernel, Op, Region, Scalar, Stmt, Storage, Value};

pub(super) fn rebuild_addresses(kernel: &mut Kernel, given: Given) {
    let mut pass =
        Rebuild { ranges: Ranges::of(kernel, given), addresses: Addresses::of(kernel), anchors: FxHashMap::default() };
    let mut body = std::mem::take(&mut kernel.body);
    pass.region(&mut Builder::new(kernel), &mut body);
    kernel.body = body;
}

/// The start of a buffer or a local array, and a number of bytes.
type Place = (Value, Affine);

struct Rebuild {
    ranges: Ranges,
    addresses: Addresses,
    /// For a place less its constant, an address that has been accessed on the way here, with its constant. Such an
    /// address is inside its allocation, as the start of an `Offset` has to be.
    anchors: FxHashMap<Place, (Value, i128)>,
}

impl Rebuild {
    fn region(&mut self, ir: &mut Builder, region: &mut Region) {
        let mut anchors = Vec::new();
        let stmts = std::mem::take(&mut region.stmts);
        let mut rebuild = |ir: &mut Builder, mut stmt: Stmt| {
            match &mut stmt {
                Stmt::Inst(inst) => {
                    for address in &mut inst.args[..inst.op.addresses()] {
                        let path = self.addresses.path(*address);
                        let is_local = matches!(path.base, Value::Address(id, _) if ir.kernel.allocation(id).storage == Storage::Local);
                        let bytes = path.bytes(&self.ranges).filter(|_| is_local || path.param.is_some());
                        if let Some(bytes) = bytes.filter(|bytes| !bytes.terms.is_empty()) {
                            ir.at = inst.at;
                            *address = self.address(ir, &path, bytes, &mut anchors);
                        }
                    }
                }
                Stmt::If(_, body) => self.region(ir, body),
                Stmt::Block(block) => self.region(ir, &mut block.body),
            }
            ir.push(stmt);
        };
        region.stmts = ir.capture(|ir| stmts.into_iter().for_each(|stmt| rebuild(ir, stmt))).0;
        if let Exit::Loop(node, _) = &mut region.exit {
            self.region(ir, &mut node.body);
        }
        for anchor in &anchors {
            self.anchors.remove(anchor);
        }
    }

    /// Emits the address that is so many bytes from a path's base, and adds to `anchors` if it has no neighbour yet.
    fn address(&mut self, ir: &mut Builder, path: &Path, bytes: Affine, anchors: &mut Vec<Place>) -> Value {
        // Whole elements are stepped over as such, which `Element` can follow.
        let unit = bytes.common_factor(path.param.map_or(16, |param| param.stride.max(1)).into());
        let key = (path.base, bytes.offset(-bytes.constant));
        let step = |ir: &mut Builder, from: Value, bytes: Affine| {
            let [elements, rest] = bytes.split(unit);
            let index = elements.emit(ir, Scalar::U64, |atom| (self.ranges.rank(atom), atom.into()));
            let element = ir.value(Op::Offset(unit as u64), &[from, index]);
            ir.advance(element, rest.constant as u64)
        };
        match self.anchors.get(&key) {
            Some(&(anchor, constant)) if (bytes.constant - constant) % unit == 0 => {
                step(ir, anchor, (bytes.constant - constant).into())
            }
            Some(&(anchor, constant)) => ir.advance(anchor, (bytes.constant - constant) as u64),
            None => {
                let (constant, address) = (bytes.constant, step(ir, path.base, bytes));
                self.anchors.insert(anchors.push_mut(key).clone(), (address, constant));
                address
            }
        }
    }
}
