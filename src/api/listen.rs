//! Accepts connections until the service stops.
//!
//! `axum::serve` would do, but it takes any number of connections, and lets a client that never
//! finishes its headers stay for ever.

use std::time::Duration;

use axum::Router;
use axum::serve::Listener;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use super::settings::ApiSettings;

/// More wait in the kernel's backlog.
const MOST_CONNECTIONS: u64 = 4096;
/// A connection may also hold an upload and a file being read, and jobs need the rest.
const FILES_A_CONNECTION: u64 = 4;
const BUFFER: usize = 128 << 10;

/// Once `stopping` is canceled, requests under way get `grace` to end.
pub async fn serve(
    mut listener: TcpListener,
    router: Router,
    settings: &ApiSettings,
    stopping: &CancellationToken,
    grace: Duration,
) -> std::io::Result<()> {
    let files = rlimit::increase_nofile_limit(MOST_CONNECTIONS * FILES_A_CONNECTION)?;
    let most = MOST_CONNECTIONS.min(files / FILES_A_CONNECTION) as usize;
    // The default backlog of 128 resets the connections of a crowd that arrives at once.
    socket2::SockRef::from(&listener).listen(MOST_CONNECTIONS as i32)?;
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(settings.stall_timeout).max_buf_size(BUFFER);
    let mut connections = JoinSet::new();
    while let Some((socket, _)) =
        stopping.run_until_cancelled(Listener::accept(&mut listener)).await
    {
        while connections.try_join_next().is_some() {}
        if connections.len() >= most {
            stopping.run_until_cancelled(connections.join_next()).await;
        }
        let _ = socket.set_nodelay(true);
        // Without it, a client that stops reading would keep its answer in memory for ever.
        #[cfg(target_os = "linux")]
        let _ = socket2::SockRef::from(&socket).set_tcp_user_timeout(Some(settings.stall_timeout));
        let connection =
            http.serve_connection(TokioIo::new(socket), TowerToHyperService::new(router.clone()));
        let stopping = stopping.clone();
        connections.spawn(async move {
            let mut connection = std::pin::pin!(connection);
            if stopping.run_until_cancelled(&mut connection).await.is_none() {
                connection.as_mut().graceful_shutdown();
                let _ = connection.await;
            }
        });
    }
    drop(listener);
    let _ = tokio::time::timeout(grace, connections.join_all()).await;
    Ok(())
}
