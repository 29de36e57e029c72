//! `serve --demo`: a first result, and the call that repeats it.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Context;

use super::address::local_url;
use crate::kinds::propagate::{self, PropagateForm, TemplateFields};
use crate::runtime::{InputFile, Service, Submission, Upload};
use crate::store::Location;
use crate::{api, formats, synth};

const SLICES: usize = 8;

pub async fn run(
    service: &Service,
    address: SocketAddr,
    location: &Location,
    api: &api::ApiSettings,
) -> anyhow::Result<()> {
    let directory = std::path::absolute(location.data_dir.join("demo"))?;
    let paths = tokio::task::spawn_blocking({
        let directory = directory.clone();
        move || write_files(&directory)
    });
    let mut upload = service.upload(0)?;
    let mut images = Vec::new();
    for path in paths.await?? {
        images.push(add(&mut upload, &path).await?);
    }
    let template = images.split_off(SLICES);
    let templates = TemplateFields { template, template_slice: vec![0], ..Default::default() };
    let form = PropagateForm {
        model_from: None,
        images,
        templates,
        options: Default::default(),
        reading: Default::default(),
    };
    let owner = api.access.first_owner();
    let submission = Submission::new(owner.clone(), upload);
    let id = service.submit(submission, |intake| propagate::prepare(form, intake)).await?;
    let job = service.wait(&owner, &id, Duration::from_hours(1)).await?;
    job.error.map_or(Ok(()), Err)?;

    let (url, last) = (local_url(address), SLICES - 1);
    let directory = directory.to_str().context("the path is not text")?.replace('\'', r"'\''");
    let key = if api.access.has_keys() { " -H \"Authorization: Bearer $KEY\"" } else { "" };
    println!(
        "
The demo carried a template through {SLICES} generated slices. See the result:

  In the viewer   {url}/#job={id}
  The last slice  {url}/v1/jobs/{id}/slices/{last}/overlay.png
  The API         {url}/docs

Repeat it from another terminal:

  cd '{directory}'
  curl {url}/v1/jobs/propagate -H 'Prefer: wait=30'{key} \\
    -F template=@template.png -F template_slice=0 $(printf -- '-F images=@%s ' slice-*.png)

Ctrl-C stops the service."
    );
    Ok(())
}

/// The slices, then the template.
fn write_files(directory: &Path) -> anyhow::Result<Vec<PathBuf>> {
    std::fs::create_dir_all(directory)?;
    let volume = synth::Volume::new(&synth::Settings { slices: SLICES, ..Default::default() });
    let slice = |n| (format!("slice-{n}.png"), formats::grey_png(volume.slice(n).image.view()));
    let template = ("template.png".into(), formats::labels_png(&volume.slice(0).truth));
    let write = |(name, content): (String, formats::Result<Vec<u8>>)| {
        std::fs::write(directory.join(&name), content?)?;
        Ok(directory.join(name))
    };
    (0..SLICES).map(slice).chain([template]).map(write).collect()
}

async fn add(upload: &mut Upload, path: &Path) -> anyhow::Result<InputFile> {
    let mut file = upload.file(path.file_name().unwrap_or_default().to_string_lossy().into());
    upload.append(&mut file, tokio::fs::read(path).await?.into()).await?;
    Ok(file)
}
