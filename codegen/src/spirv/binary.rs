//! SPIR-V's encoding: a header, and then instructions made of 32-bit words.

use spirv::{Op, Word};

/// Instructions in a row.
#[derive(Default)]
pub(super) struct Section(Vec<Word>);

impl Section {
    /// The operands include the result's type and id, where the instruction has them.
    pub(super) fn push(&mut self, op: Op, operands: &[&[Word]]) {
        let len = operands.iter().map(|part| part.len()).sum::<usize>() + 1;
        let len = u16::try_from(len).expect("an instruction has at most 65,535 words");
        self.0.push(Word::from(len) << 16 | op as Word);
        operands.iter().for_each(|part| self.0.extend_from_slice(part));
    }
}

/// A literal string, which ends with at least one zero byte.
pub(super) fn string(text: &str) -> Vec<Word> {
    let mut bytes = text.as_bytes().to_vec();
    bytes.resize((text.len() + 1).next_multiple_of(size_of::<Word>()), 0);
    bytes.as_chunks().0.iter().copied().map(Word::from_le_bytes).collect()
}

/// A module of version 1.`minor`, whose ids are all below `bound`.
pub(super) fn assemble(minor: u8, bound: Word, sections: impl IntoIterator<Item = Section>) -> Vec<u8> {
    // Zero is for a generator that Khronos has not registered.
    let (version, generator, reserved) = (Word::from_be_bytes([0, 1, minor, 0]), 0, 0);
    let header = [spirv::MAGIC_NUMBER, version, generator, bound, reserved];
    header.into_iter().chain(sections.into_iter().flat_map(|section| section.0)).flat_map(Word::to_le_bytes).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_string_always_has_its_terminator() {
        assert_eq!(string(""), [0]);
        assert_eq!(string("abc"), [0x0063_6261]);
        assert_eq!(string("abcd"), [0x6463_6261, 0]);
    }
}
