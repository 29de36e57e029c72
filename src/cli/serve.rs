//! The commands that keep running: `serve` and `worker`.

use std::io::IsTerminal;
use std::net::SocketAddr;

use anyhow::{Context, ensure};
use tokio::net::TcpListener;
use tracing_subscriber::EnvFilter;

use super::address::DEFAULT_ADDRESS;
use super::demo;
use super::shutdown::told_to_stop;
use crate::runtime::{Limits, Pool, Service, Webhooks, Workers};
use crate::store::Location;
use crate::{api, kinds};

#[derive(clap::Args)]
pub struct ServeArgs {
    /// The address to listen on. Beyond loopback it needs --api-key or --allow-anonymous
    #[arg(long, default_value = DEFAULT_ADDRESS, value_name = "HOST:PORT")]
    listen: String,

    /// Run a generated stack through the service, and say where to see the result
    #[arg(long)]
    demo: bool,

    #[command(flatten)]
    process: Process,
}

#[derive(clap::Args)]
pub struct WorkerArgs {
    /// An address on which to answer /healthz, /readyz and /metrics
    #[arg(long, value_name = "HOST:PORT")]
    listen: Option<String>,

    #[command(flatten)]
    process: Process,
}

#[derive(clap::Args)]
struct Process {
    /// What to log: a level such as debug, or a tracing filter
    #[arg(long, default_value = "warn,ringcut=info", value_name = "FILTER")]
    log: String,

    /// How to write the log, which goes to standard error
    #[arg(long, value_enum, default_value_t = LogFormat::Text)]
    log_format: LogFormat,

    #[command(flatten)]
    location: Location,
    #[command(flatten)]
    workers: Workers,
    #[command(flatten)]
    limits: Limits,
    #[command(flatten)]
    api: api::ApiSettings,
    #[command(flatten)]
    webhooks: Webhooks,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum LogFormat {
    Text,
    Json,
}

pub async fn serve(ServeArgs { listen, demo, process }: ServeArgs) -> anyhow::Result<()> {
    let (listener, address) = process.bind(&listen).await?;
    let (service, pool) = process.start().await?;
    println!("Listening on http://{address}");
    let router = api::router(service.clone(), &process.api);
    let serving =
        api::serve(listener, router, &process.api, service.stopping(), process.workers.drain);
    let showing = async {
        if demo
            && let Err(error) = demo::run(&service, address, &process.location, &process.api).await
        {
            eprintln!("The demo failed: {error:#}");
        }
    };
    tokio::join!(serving, showing).0?;
    finish(&service, pool).await
}

pub async fn work(WorkerArgs { listen, process }: WorkerArgs) -> anyhow::Result<()> {
    ensure!(
        process.location.database.is_some(),
        "a worker needs --database; on one machine, `ringcut serve` has workers of its own"
    );
    let listener = match listen {
        Some(listen) => Some(process.bind(&listen).await?),
        None => None,
    };
    let (service, pool) = process.start().await?;
    if let Some((listener, address)) = listener {
        println!("Listening on http://{address}");
        let router = api::worker_router(service.clone(), &process.api);
        api::serve(listener, router, &process.api, service.stopping(), process.workers.drain)
            .await?;
    }
    finish(&service, pool).await
}

impl Process {
    async fn bind(&self, listen: &str) -> anyhow::Result<(TcpListener, SocketAddr)> {
        let context = || format!("cannot listen on {listen}; choose another address with --listen");
        let addresses: Vec<_> =
            tokio::net::lookup_host(listen).await.with_context(context)?.collect();
        addresses.iter().try_for_each(|&address| self.api.access.check_address(address))?;
        let listener = TcpListener::bind(addresses.as_slice()).await.with_context(context)?;
        let address = listener.local_addr()?;
        Ok((listener, address))
    }

    async fn start(&self) -> anyhow::Result<(Service, Pool)> {
        let log = tracing_subscriber::fmt()
            .with_env_filter(EnvFilter::try_new(&self.log).context("--log")?)
            .with_writer(std::io::stderr)
            .log_internal_errors(false)
            .with_target(false);
        match self.log_format {
            LogFormat::Text => log.with_ansi(std::io::stderr().is_terminal()).init(),
            LogFormat::Json => log.json().flatten_event(true).with_span_list(false).init(),
        }
        std::panic::set_hook(Box::new(|panic| tracing::error!(%panic, "panicked")));

        let service = Service::open(
            &self.location,
            kinds::catalog(),
            self.limits.clone(),
            self.webhooks.clone(),
        )
        .await?;
        let (stop, stopping) = (told_to_stop()?, service.stopping().clone());
        tokio::spawn(async move {
            stop.await;
            tracing::info!("stopping");
            stopping.cancel();
        });
        let pool = Pool::start(&service, self.workers.clone()).await?;
        Ok((service, pool))
    }
}

async fn finish(service: &Service, pool: Pool) -> anyhow::Result<()> {
    pool.drained().await?;
    service.store().close().await;
    Ok(())
}
