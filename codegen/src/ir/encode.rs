//! The binary form of the IR, for the types that cannot derive it. nanoserde derives it only for a public type that
//! holds nothing but its own kinds of containers.
//!
//! The bytes leave out what points into the running program: the file of each [`Location`], and the message of each
//! [`Site`]. [`Kernel::relocate`] visits those, so that a caller can keep them in another way.

use nanoserde::{DeBin, DeBinErr, SerBin};

use super::{Allocation, Assembly, Exit, Inst, Kernel, Label, Labelled, Location, Message, Region, Site, Stmt};
use super::{Storage, Unroll};

/// Implements both traits for a struct. A field is kept as it is, or `via` another type, with the expressions that convert
/// it there and back. A field after `..` is not kept, and gets the given value.
macro_rules! structs {
    ($($name:ident {
        $($field:ident $(via $proxy:ty: $to:expr, $from:expr)?;)*
        $(..$skipped:ident = $value:expr;)?
    })*) => {$(
        impl SerBin for $name {
            fn ser_bin(&self, bytes: &mut Vec<u8>) {
                let Self { $($field,)* $($skipped: _)? } = self;
                $($(let $field: $proxy = $to;)? $field.ser_bin(bytes);)*
            }
        }

        impl DeBin for $name {
            fn de_bin(position: &mut usize, bytes: &[u8]) -> Result<Self, DeBinErr> {
                $(let $field $(: $proxy)? = DeBin::de_bin(position, bytes)?; $(let $field = $from;)?)*
                Ok(Self { $($field,)* $($skipped: $value)? })
            }
        }
    )*};
}

/// Implements both traits for an enum, whose variants are listed with their tags.
macro_rules! enums {
    ($($name:ident { $($tag:literal $variant:ident $(($($field:ident),*))?,)* })*) => {$(
        impl SerBin for $name {
            fn ser_bin(&self, bytes: &mut Vec<u8>) {
                match self {
                    $(Self::$variant $(($($field),*))? => {
                        bytes.push($tag);
                        $($($field.ser_bin(bytes);)*)?
                    })*
                }
            }
        }

        impl DeBin for $name {
            fn de_bin(position: &mut usize, bytes: &[u8]) -> Result<Self, DeBinErr> {
                match u8::de_bin(position, bytes)? {
                    $($tag => {
                        $($(let $field = DeBin::de_bin(position, bytes)?;)*)?
                        Ok(Self::$variant $(($($field),*))?)
                    })*
                    _ => Err(DeBinErr::new(*position, 0, bytes.len())),
                }
            }
        }
    )*};
}

structs! {
    Kernel {
        name; at; shape; is_plain; has_tiles; lanes; spends_registers; is_provisional;
        params; allocations; sites; stages; assembly;
        unroll via Vec<_>: unroll.clone().into_iter().collect(), unroll.into_iter().collect();
        split; has_coroutines; never_polls; body; names;
        ..sanitizer_info = None;
    }
    Allocation {
        size; align; storage;
        arrays via Vec<(u64, u64)>:
            arrays.iter().map(|it| (it.start, it.end)).collect(), arrays.into_iter().map(|it| it.0..it.1).collect();
    }
    Assembly { code; outputs; }
    Region { stmts; exit; }
    Labelled { label; params; body; }
    Inst { result; op; args via Vec<_>: args.to_vec(), args.into(); math; at; }
    Site { operands; outlet; at; stage; ..message = |_| String::new(); }
    Location { line; column; ..file = ""; }
}

enums! {
    Storage { 0 Private, 1 Local, 2 Constant(contents), }
    Stmt { 0 Inst(inst), 1 If(condition, body), 2 Block(block), }
    Exit { 0 Jump(label, args), 1 Loop(node, first), 2 Return, 3 Abort, }
    Unroll { 0 Fully, 1 By(rounds), }
}

impl SerBin for Label {
    fn ser_bin(&self, bytes: &mut Vec<u8>) {
        self.0.ser_bin(bytes);
    }
}

impl DeBin for Label {
    fn de_bin(position: &mut usize, bytes: &[u8]) -> Result<Self, DeBinErr> {
        u32::de_bin(position, bytes).map(Self)
    }
}

impl Kernel {
    /// Visits all that the binary form leaves out, in an order that the form keeps.
    pub(crate) fn relocate(&mut self, mut file: impl FnMut(&mut &'static str), mut message: impl FnMut(&mut Message)) {
        file(&mut self.at.file);
        for site in &mut self.sites {
            file(&mut site.at.file);
            message(&mut site.message);
        }
        self.body.visit_mut(&mut |region| {
            for stmt in &mut region.stmts {
                if let Stmt::Inst(inst) = stmt {
                    file(&mut inst.at.file);
                }
            }
        });
    }
}
