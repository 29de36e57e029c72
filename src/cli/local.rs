//! Runs one job on local files, through the same code as the service, in a store that is thrown away.

use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, bail};
use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;
use tempfile::TempDir;

use super::shutdown::told_to_stop;
use crate::kinds;
use crate::runtime::{
    Draft, InputFile, Intake, Job, Limits, Output, Owner, Pool, ProblemDetails, Results, Service,
    Submission, Wanted, Workers,
};
use crate::store::Location;

pub struct LocalService {
    service: Service,
    _store: TempDir,
}

/// A job that succeeded.
pub struct LocalJob {
    pub job: Job,
    pub results: Results,
    /// The parameters of the results to write.
    pub wanted: Wanted,
    _local: LocalService,
}

impl LocalService {
    pub async fn start() -> anyhow::Result<Self> {
        let store = TempDir::with_prefix("ringcut-")?;
        let location = Location::temporary(store.path().to_owned());
        let service =
            Service::open(&location, kinds::catalog(), Limits::default(), Default::default())
                .await?;
        Ok(Self { service, _store: store })
    }

    /// The file is read where it is.
    pub fn file(&self, path: &Path) -> anyhow::Result<InputFile> {
        if path.is_dir() {
            bail!("{0} is a directory; name its files, as in {0}/*.png", path.display());
        }
        self.service.lend(path).with_context(|| format!("cannot read {}", path.display()))
    }

    pub fn files(&self, paths: &[PathBuf]) -> anyhow::Result<Vec<InputFile>> {
        paths.iter().map(|path| self.file(path)).collect()
    }

    /// Runs the job with a progress bar, and prints its warnings.
    pub async fn run(
        self,
        prepare: impl FnOnce(&Intake) -> Result<Draft, ProblemDetails> + Send + 'static,
    ) -> anyhow::Result<LocalJob> {
        let (service, owner) = (&self.service, Owner::default());
        Pool::start(service, Workers::for_one_job()).await?;
        let id =
            service.submit(Submission::new(owner.clone(), service.upload(0)?), prepare).await?;
        let style = ProgressStyle::with_template("{wide_bar} {pos}/{len}, {eta} left")?;
        let bar = ProgressBar::no_length().with_style(style);
        let mut stop = std::pin::pin!(told_to_stop()?);
        let job = loop {
            let job = tokio::select! {
                job = service.wait(&owner, &id, Duration::from_millis(200)) => job?,
                () = &mut stop => bail!("interrupted"),
            };
            bar.set_length(job.progress.total);
            bar.set_position(job.progress.done);
            if job.status.has_ended() {
                break job;
            }
        };
        bar.finish_and_clear();
        job.warnings.iter().for_each(|warning| eprintln!("warning: {warning}"));
        job.error.clone().map_or(Ok(()), Err)?;
        let results = service.results(&owner, &id).await?;
        Ok(LocalJob { job, results, wanted: Wanted::default(), _local: self })
    }
}

impl LocalJob {
    /// Writes `job.json` and the named results. `slices/{n}/labels.tif` becomes `labels/000.tif`
    /// and so on, for every slice.
    pub async fn write(
        self,
        directory: PathBuf,
        outputs: Vec<&'static Output>,
    ) -> anyhow::Result<()> {
        let stop = told_to_stop()?;
        let this = std::sync::Arc::new(self);
        let (job, stopped) = (this.clone(), crate::Cancel::default());
        let cancel = stopped.clone();
        let mut writing =
            tokio::task::spawn_blocking(move || job.write_all(&directory, &outputs, &cancel));
        tokio::select! {
            written = &mut writing => return written?,
            () = stop => stopped.raise(),
        }
        writing.await?
    }

    fn write_all(
        &self,
        directory: &Path,
        outputs: &[&Output],
        cancel: &crate::Cancel,
    ) -> anyhow::Result<()> {
        let digits = self.job.slices.saturating_sub(1).to_string().len().max(3);
        let mut files = Vec::new();
        for &output in outputs {
            match output.path.strip_prefix("slices/{n}/").and_then(|name| name.split_once('.')) {
                Some((stem, ending)) => files.extend(
                    (0..self.job.slices)
                        .map(|n| (output, n, format!("{stem}/{n:0digits$}.{ending}"))),
                ),
                None => files.push((output, 0, output.path.replace("{n}", "0"))),
            }
        }
        files.into_par_iter().try_for_each(|(output, n, name)| {
            cancel.check()?;
            let wanted = Wanted { n, ..self.wanted.clone() };
            write_file(&directory.join(name), |out| {
                Ok(output.render(&self.results, &wanted, out)?)
            })
        })?;
        let job = serde_json::to_value(Job { links: Default::default(), ..self.job.clone() })?;
        write_file(&directory.join("job.json"), |out| {
            Ok(serde_json::to_writer_pretty(out, &job)?)
        })?;
        eprintln!("Wrote the results to {}", directory.display());
        Ok(())
    }
}

/// Leaves no half-written file under the final name.
fn write_file(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let attempt = || {
        std::fs::create_dir_all(path.parent().unwrap_or(path))?;
        let partial = tempfile::TempPath::try_from_path(path.with_added_extension("partial"))?;
        let mut file = BufWriter::new(std::fs::File::create(&partial)?);
        write(&mut file)?;
        file.flush()?;
        anyhow::Ok(partial.persist(path)?)
    };
    attempt().with_context(|| format!("cannot write {}", path.display()))
}

/// Parses the name of a result: its path under the job, or `slices/NAME` for every slice's.
pub fn output(name: &str) -> Result<&'static Output, String> {
    let short = |output: &Output| output.path.replace("/{n}", "");
    kinds::outputs().iter().find(|output| output.path == name || short(output) == name).ok_or_else(
        || {
            format!(
                "the results are {}",
                kinds::outputs().iter().map(short).collect::<Vec<_>>().join(", ")
            )
        },
    )
}

/// Refuses to mix new results with an earlier run's, or to write over anything.
pub fn check_empty(directory: &Path) -> anyhow::Result<()> {
    if directory.is_file() || directory.read_dir().is_ok_and(|mut entries| entries.next().is_some())
    {
        bail!("{} is not empty; remove it, or choose another --output", directory.display());
    }
    Ok(())
}
