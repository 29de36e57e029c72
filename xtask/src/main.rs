//! Fits the weights that ringcut ships to generated stacks. Every run gives the same files.

mod confidence;

use std::process::ExitCode;

fn main() -> ExitCode {
    match std::env::args().nth(1).as_deref() {
        Some("fit") => confidence::fit(),
        _ => {
            eprintln!("usage: cargo xtask fit");
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}
