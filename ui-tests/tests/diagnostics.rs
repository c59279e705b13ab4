//! Each case must fail to compile with the message beside it. `TRYBUILD=overwrite cargo test` rewrites the messages.

#[test]
fn unsupported_code_is_refused_where_it_is_written() {
    trybuild::TestCases::new().compile_fail("cases/*.rs");
}
