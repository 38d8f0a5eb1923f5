//! The compiler's errors are user interface. `TRYBUILD=overwrite` records new ones.

#[test]
fn mistakes_are_readable_compile_errors() {
    trybuild::TestCases::new().compile_fail("tests/compile_fail/*.rs");
}
