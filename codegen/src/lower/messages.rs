//! The messages of the panics that the language itself raises.

use crate::fault::Message;

macro_rules! messages {
    ($($name:ident = $message:expr;)*) => {
        $(pub(super) static $name: Message = $message;)*

        pub(crate) static BUILT_IN_MESSAGES: &[&Message] = &[$(&$name),*];
    };
}

messages! {
    ADD = |_| "attempt to add with overflow".into();
    SUB = |_| "attempt to subtract with overflow".into();
    MUL = |_| "attempt to multiply with overflow".into();
    DIV = |_| "attempt to divide with overflow".into();
    DIV_BY_ZERO = |_| "attempt to divide by zero".into();
    REM = |_| "attempt to calculate the remainder with overflow".into();
    REM_BY_ZERO = |_| "attempt to calculate the remainder with a divisor of zero".into();
    NEG = |_| "attempt to negate with overflow".into();
    SHL = |_| "attempt to shift left with overflow".into();
    SHR = |_| "attempt to shift right with overflow".into();
    INDEX = |values| format!("index out of bounds: the len is {} but the index is {}", values[0], values[1]);
    CHANGED = |_| "a value changed while it was being matched".into();
    GAVE_UP = |_| "another item has panicked".into();
}
