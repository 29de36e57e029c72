//! Uploaded files: taken in, named in plans, and opened again.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ops::Deref;

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use utoipa::openapi::{KnownFormat, ObjectBuilder, RefOr, Schema, SchemaFormat, Type};

use super::{ProblemDetails, Result, StackGeometry};
use crate::formats::{ImageStack, Source, StackOptions};
use crate::store::{Local, Spool};

/// The artifacts that hold the files of one request each.
pub const PACKS: &str = "files";

/// A file of a request. In a form's type, it declares a file field.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct InputFile {
    /// As the client gave it. It is only ever shown, never used as a path.
    pub name: String,
    pub(super) pack: usize,
    pub(super) offset: u64,
    pub(super) size: u64,
}

impl utoipa::PartialSchema for InputFile {
    fn schema() -> RefOr<Schema> {
        let binary = SchemaFormat::KnownFormat(KnownFormat::Binary);
        ObjectBuilder::new().schema_type(Type::String).format(Some(binary)).into()
    }
}

impl utoipa::ToSchema for InputFile {}

impl InputFile {
    pub fn size(&self) -> u64 {
        self.size
    }
}

/// The files of a request, as they arrive.
pub struct Upload {
    pub(super) spool: Spool,
    pub(super) pack: usize,
}

impl Upload {
    pub(super) fn new(spool: Spool) -> Self {
        Self { spool, pack: new_pack() }
    }

    /// Starts a file, which is empty until it is appended to.
    pub fn file(&self, name: String) -> InputFile {
        InputFile { name, pack: self.pack, offset: self.spool.size(), size: 0 }
    }

    /// Appends to the file that was started last.
    pub async fn append(&mut self, file: &mut InputFile, chunk: Bytes) -> Result<()> {
        file.size += chunk.len() as u64;
        Ok(self.spool.append(chunk).await?)
    }
}

/// A pack's number is random, so that a job can inherit those of any other.
pub fn new_pack() -> usize {
    uuid::Uuid::new_v4().as_u64_pair().1 as usize & (usize::MAX >> 2)
}

/// Packs that were fetched, and stay on this machine for as long as this lives.
#[derive(Clone, Default)]
pub struct Packs(HashMap<usize, Local>);

impl Packs {
    pub fn insert(&mut self, pack: usize, content: Local) {
        self.0.insert(pack, content);
    }

    pub fn extend(&mut self, other: &Self) {
        self.0.extend(other.0.clone());
    }

    pub fn get(&self, pack: usize) -> Option<Local> {
        self.0.get(&pack).cloned()
    }

    pub fn source(
        &mut self,
        file: &InputFile,
        fetch: impl FnOnce(usize) -> Result<Local>,
    ) -> Result<Source> {
        let name = file.name.as_str();
        if file.size == 0 {
            return Ok(Source::bytes(name, []));
        }
        let content = match self.0.entry(file.pack) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(fetch(file.pack)?),
        };
        let whole = match content {
            Local::Memory(bytes) => Source::bytes(name, bytes.clone()),
            Local::File(path) => {
                Source::file(name, path.clone()).map_err(ProblemDetails::internal)?
            }
            Local::Temporary(path) => {
                Source::file(name, path.to_path_buf()).map_err(ProblemDetails::internal)?
            }
        };
        Ok(whole.part(name, file.offset, file.size))
    }
}

/// Files, and how to read them as a stack.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Images {
    pub files: Vec<InputFile>,
    pub options: StackOptions,
}

/// A stack whose headers have been read.
pub struct OpenImages {
    pub images: Images,
    pub(super) stack: ImageStack,
    pub(super) packs: Packs,
}

impl OpenImages {
    pub fn grid(&self) -> StackGeometry {
        let (height, width) = self.dim();
        let (spacing, excess) = (self.reading().spacing, self.excess_bytes());
        StackGeometry { slices: self.slices(), height, width, spacing, excess }
    }
}

impl Deref for OpenImages {
    type Target = ImageStack;

    fn deref(&self) -> &ImageStack {
        &self.stack
    }
}
