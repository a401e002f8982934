//! The command line. Results go to standard output; progress and logs to standard error.

mod arguments;
mod backup;
mod classify;
mod connection;
mod crawl;
mod doctor;
mod evaluate;
mod import;
mod maintenance;
mod news;
mod output;
mod publishing;
mod restore;
mod serve;
mod source_reader;
mod users;

use std::io::{ErrorKind, IsTerminal, Write};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use clap::{CommandFactory, Parser};
use hamcod_core::VisibilityEdit;
use hamcod_directory::DataDirectory;

use hamcod_services::crawl::CrawlTaskKind;
use tracing_subscriber::EnvFilter;

use self::arguments::{Cli, CliCommand};
use self::output::Output;

pub fn main() -> ExitCode {
    let arguments = Cli::parse();
    let level = if matches!(arguments.command, CliCommand::Serve(_)) {
        "error,hamcod=info"
    } else {
        "error,hamcod=warn"
    };
    let filter = EnvFilter::try_from_env("HAMCOD_LOG").unwrap_or_else(|_| level.into());
    let subscriber = tracing_subscriber::fmt().with_env_filter(filter).with_target(false);
    subscriber.with_writer(std::io::stderr).with_ansi(std::io::stderr().is_terminal()).init();

    // A store read blocks its thread on disk I/O, so there are more threads than cores.
    let thread_count = std::thread::available_parallelism().map_or(1, usize::from) + 2;
    // SurrealDB's documentation recommends this stack size for its deeply nested futures.
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .enable_all()
        .worker_threads(thread_count)
        .thread_stack_size(10 << 20)
        .build();
    let result = runtime.map_err(Into::into).and_then(|runtime| {
        let result = runtime.block_on(run_command(arguments));
        // RocksDB must be dropped before the process exits, but an interrupted training run need not finish.
        runtime.shutdown_timeout(Duration::from_secs(5));
        result
    });
    match result {
        Ok(()) => ExitCode::SUCCESS,
        // As in `hamcod export | head`.
        Err(error) if error.chain().count() == 1 && is_broken_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn is_broken_pipe(error: &anyhow::Error) -> bool {
    error
        .downcast_ref::<std::io::Error>()
        .is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
}

async fn run_command(Cli { data, json, command }: Cli) -> Result<()> {
    let data_directory = DataDirectory::new(data);
    let output = Output { json };
    match command {
        CliCommand::Import(import) => import::import_sources(&data_directory, import, output).await,
        CliCommand::Crawl(crawl) => {
            crawl::run_task(&data_directory, CrawlTaskKind::Crawl(crawl.into()), output).await
        }
        CliCommand::Links(command) => {
            crawl::run_links_command(&data_directory, command, output).await
        }
        CliCommand::Feeds(command) => {
            news::run_feeds_command(&data_directory, command, output).await
        }
        CliCommand::Picks(command) => {
            news::run_picks_command(&data_directory, command, output).await
        }
        CliCommand::Train => maintenance::train_model(&data_directory, output).await,
        CliCommand::Classify(args) => classify::classify_source(&data_directory, args).await,
        CliCommand::Evaluate(evaluate) => {
            evaluate::evaluate_model(&data_directory, evaluate, output).await
        }
        CliCommand::Lab(command) => evaluate::run_lab_command(command, output),
        CliCommand::Export(options) => {
            maintenance::export_directory(&data_directory, options.into()).await
        }
        CliCommand::Completions { shell } => {
            // The generator panics if it cannot write, as when a pipe closes.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "hamcod", &mut script);
            Ok(std::io::stdout().write_all(&script)?)
        }
        CliCommand::Publish { target, reviewed_only } => {
            publishing::set_visibility(
                &data_directory,
                target,
                VisibilityEdit::publish(reviewed_only),
                output,
            )
            .await
        }
        CliCommand::Hide(target) => {
            publishing::set_visibility(&data_directory, target, VisibilityEdit::Hide, output).await
        }
        CliCommand::Undo { change } => {
            publishing::undo_change(&data_directory, change, output).await
        }
        CliCommand::Precision { branch, percent } => {
            maintenance::set_precision(&data_directory, branch, percent, output).await
        }
        CliCommand::Backup { file } => backup::write_backup(&data_directory, &file, output).await,
        CliCommand::Restore { file, replace } => {
            restore::restore_backup(&data_directory, &file, replace, output).await
        }
        CliCommand::Check => maintenance::check_integrity(&data_directory, output).await,
        CliCommand::Doctor { to } => doctor::run_checks(&data_directory, to, output).await,
        CliCommand::Serve(serve) => serve::run_server(data_directory, serve).await,
        CliCommand::User(user) => users::run_user_command(&data_directory, user, output).await,
        CliCommand::Token(token) => users::run_token_command(&data_directory, token, output).await,
        CliCommand::Forget { email } => users::erase_visitor(&data_directory, email, output).await,
    }
}
