//! The command line. Every flag is also a `RINGCUT_*` variable.

mod address;
mod demo;
mod evaluate;
mod local;
mod probe;
mod propagate;
mod sample;
mod segment;
mod serve;
mod shutdown;
mod synth;

use std::process::ExitCode;

use clap::builder::BoolishValueParser;
use clap::{ArgAction, CommandFactory, FromArgMatches, Parser};

#[derive(Parser)]
#[command(name = "ringcut", version, about)]
enum Command {
    /// Run the HTTP service, with workers of its own
    Serve(serve::ServeArgs),
    /// Work on the jobs in a shared database
    Worker(serve::WorkerArgs),
    /// Carry a template's labels through a stack of local files
    Propagate(propagate::PropagateArgs),
    /// Label a local image from clicks, or from none
    Segment(segment::SegmentArgs),
    /// Sample shapes in a local image, and write their marginals
    Sample(sample::SampleArgs),
    /// Score label maps against the truth
    Evaluate(evaluate::EvaluateArgs),
    /// Write a synthetic stack of grains, with its truth
    Synth(synth::SynthArgs),
    /// Exit with 0 if the service on this machine is ready
    Probe(probe::ProbeArgs),
}

pub fn main() -> ExitCode {
    let matches = with_variables(Command::command()).get_matches();
    match Command::from_arg_matches(&matches).map_err(Into::into).and_then(run) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

/// Names each flag's variable after it. A switch's variable takes 1, yes or true.
fn with_variables(command: clap::Command) -> clap::Command {
    command.mut_subcommands(|command| {
        let command = command.mut_args(|arg| match arg.get_action() {
            ArgAction::SetTrue => arg.value_parser(BoolishValueParser::new()),
            _ => arg,
        });
        command.mut_args(|arg| match arg.get_long().filter(|_| arg.get_env().is_none()) {
            Some(flag) => {
                let variable = format!("RINGCUT_{}", flag.to_uppercase().replace('-', "_"));
                arg.env(&*variable.leak())
            }
            None => arg,
        })
    })
}

fn run(command: Command) -> anyhow::Result<()> {
    let runtime = tokio::runtime::Runtime::new()?;
    let ran = runtime.block_on(async {
        match command {
            Command::Serve(args) => serve::serve(args).await,
            Command::Worker(args) => serve::work(args).await,
            Command::Propagate(args) => propagate::run(args).await,
            Command::Segment(args) => segment::run(args).await,
            Command::Sample(args) => sample::run(args).await,
            Command::Evaluate(args) => evaluate::run(args).await,
            Command::Synth(args) => synth::run(args),
            Command::Probe(args) => probe::run(args).await,
        }
    });
    runtime.shutdown_background();
    ran
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flags_are_consistent() {
        with_variables(Command::command()).debug_assert();
    }
}
