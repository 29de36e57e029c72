use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::Arc;

use sqlx::{AssertSqlSafe, Connection};
use tempfile::{NamedTempFile, TempDir};

/// The binary, with none of the caller's `RINGCUT_*` settings.
pub fn ringcut() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ringcut"));
    for (name, _) in std::env::vars().filter(|(name, _)| name.starts_with("RINGCUT_")) {
        command.env_remove(name);
    }
    command
}

/// A fresh place for jobs, which outlives the servers that use it.
#[derive(Clone)]
pub struct Storage {
    directory: Arc<TempDir>,
    flags: Vec<String>,
}

impl Storage {
    /// On the back ends under test.
    pub fn new() -> Self {
        let mut storage = Self::sqlite();
        if let Ok(url) = std::env::var("RINGCUT_TEST_DATABASE") {
            let name = format!("test_{}", uuid::Uuid::new_v4().simple());
            tokio::runtime::Runtime::new().unwrap().block_on(async {
                let mut admin = sqlx::PgConnection::connect(&url).await.unwrap();
                let create = AssertSqlSafe(format!("CREATE DATABASE {name}"));
                sqlx::raw_sql(create).execute(&mut admin).await.unwrap();
            });
            let mut url = url::Url::parse(&url).unwrap();
            url.set_path(&name);
            let blobs = std::env::var("RINGCUT_TEST_BLOBS").unwrap();
            let flags = ["--database", url.as_str(), "--blobs", &blobs];
            storage.flags = flags.map(String::from).into();
        }
        storage
    }

    pub fn sqlite() -> Self {
        Self {
            directory: Arc::new(TempDir::with_prefix("ringcut ä%?").unwrap()),
            flags: Vec::new(),
        }
    }

    pub fn path(&self) -> &Path {
        self.directory.path()
    }

    /// The files in the local blob store.
    pub fn blobs(&self) -> Vec<PathBuf> {
        let entries = |path: PathBuf| path.read_dir().unwrap().map(|entry| entry.unwrap().path());
        let files = entries(self.path().join("blobs")).flat_map(entries);
        files.filter(|file| !file.ends_with("installation")).collect()
    }

    pub fn command(&self, name: &str, flags: &[&str]) -> Command {
        let mut command = ringcut();
        command.arg(name).arg("--data-dir").arg(self.path()).args(&self.flags).args(flags);
        // A long job that yielded to every other test could take for ever.
        command.env("RINGCUT_LISTEN", "127.0.0.1:0").env("RINGCUT_NICE", "0");
        command
    }

    pub fn serve(&self, flags: &[&str]) -> Server {
        Server::spawn(self.command("serve", flags), self.clone())
    }

    pub fn worker(&self, flags: &[&str]) -> Server {
        Server::spawn(self.command("worker", flags), self.clone())
    }
}

/// A process that is killed, as by `kill -9`, when this is dropped.
pub struct Server {
    /// Such as `http://127.0.0.1:41234`.
    pub url: String,
    /// Sent with every request.
    pub headers: Vec<(&'static str, String)>,
    pub stdout: BufReader<ChildStdout>,
    pub(super) agent: ureq::Agent,
    process: Child,
    log: NamedTempFile,
    _storage: Storage,
}

impl Server {
    pub fn start() -> Self {
        Self::with(&[])
    }

    pub fn with(flags: &[&str]) -> Self {
        Storage::new().serve(flags)
    }

    fn spawn(mut command: Command, storage: Storage) -> Self {
        let log = NamedTempFile::new().unwrap();
        command.stdout(Stdio::piped()).stderr(log.reopen().unwrap());
        let mut process = command.spawn().unwrap();
        let stdout = BufReader::new(process.stdout.take().unwrap());
        let config = ureq::Agent::config_builder().http_status_as_error(false).proxy(None);
        let agent = config.max_idle_connections(0).build().into();
        let (url, headers) = (String::new(), Vec::new());
        let mut server = Self { url, headers, stdout, agent, process, log, _storage: storage };
        let mut line = String::new();
        server.stdout.read_line(&mut line).unwrap();
        server.url = line.trim().strip_prefix("Listening on ").expect("it did not start").into();
        server
    }

    pub fn log(&self) -> String {
        std::fs::read_to_string(self.log.path()).unwrap()
    }

    /// Such as `STOP` or `CONT`.
    pub fn signal(&self, name: &str) {
        let kill = format!("kill -{name} {}", self.process.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    pub fn terminate(mut self) -> ExitStatus {
        self.signal("TERM");
        self.process.wait().unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
        if std::thread::panicking() {
            eprintln!("The server's log:\n{}", self.log());
        }
    }
}
