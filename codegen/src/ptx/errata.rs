//! Steers clear of instructions that NVIDIA's assembler gets wrong.
//!
//! The assembler does 16-bit negation and absolute value in 32 bits, and does not wrap the result. So `i16::MIN` comes out as
//! 32768 wherever it is then compared or widened (seen with `ptxas` 13.2 and driver 580). LLVM picks these instructions
//! by itself, so they are replaced in its output.

pub(super) fn avoid(ptx: &str) -> String {
    ptx.lines().map(|line| replacement(line).unwrap_or_else(|| line.to_owned()) + "\n").collect()
}

fn replacement(line: &str) -> Option<String> {
    let words: Vec<_> = line.split([' ', '\t', ',', ';']).filter(|word| !word.is_empty()).collect();
    let (op, to, from) = match words[..] {
        ["neg.s16", to, from] | ["sub.s16", to, "0", from] => ("neg", to, from),
        ["abs.s16", to, from] => ("abs", to, from),
        _ => return None,
    };
    Some(format!("\t{{ .reg .b32 wide; cvt.s32.s16 wide, {from}; {op}.s32 wide, wide; cvt.u16.u32 {to}, wide; }}"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_faulty_instructions_change() {
        let kept = "\tneg.s32 \t%r1, %r2;\n\tsub.s16 \t%rs1, 10, %rs2;\n";
        assert_eq!(super::avoid(kept), kept);
        for line in ["\tneg.s16 \t%rs1, %rs2;", "\tabs.s16 \t%rs1, %rs2;", "\tsub.s16 \t%rs1, 0, %rs2;"] {
            assert!(super::avoid(line).contains("wide, %rs2;") && super::avoid(line).contains("cvt.u16.u32 %rs1,"));
        }
    }
}
