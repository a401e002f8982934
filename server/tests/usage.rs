//! Having a test here also makes `cargo test` build the binary that `tests/` drives.

use std::process::Command;

#[test]
fn a_mistyped_command_gets_a_hint() {
    let output = Command::new(env!("CARGO_BIN_EXE_hamcod")).arg("improt").output().unwrap();
    assert!(!output.status.success());
    assert!(String::from_utf8_lossy(&output.stderr).contains("'import'"));
}
