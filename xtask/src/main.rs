//! Fits the weights that ringcut ships to generated stacks. Every run gives the same files.

mod ablation;
mod confidence;
mod corpus;
mod segments;

use std::process::ExitCode;

fn main() -> ExitCode {
    match std::env::args().nth(1).as_deref() {
        Some("fit") => segments::fit(),
        Some("fit-confidence") => confidence::fit(),
        Some("ablate") => ablation::print(),
        _ => {
            eprintln!("usage: cargo xtask fit | fit-confidence | ablate");
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}
