//! The files in a zip, each inflated only as far as it is read.

use std::collections::VecDeque;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::{Arc, Mutex, PoisonError};

use flate2::CrcReader;
use flate2::bufread::DeflateDecoder;
use tempfile::SpooledTempFile;
use zip::{CompressionMethod, ZipArchive};

use crate::input_file::{Content, ReadAt, SourceReader};
use crate::limits::{MAX_SLICES, check_count};
use crate::{Error, ErrorKind, Result, Source};

/// Zips may inflate to this, plus [`MAX_RATIO`] times their size. Micrographs hardly shrink.
const FREE_GROWTH: u64 = 1 << 30;
const MAX_RATIO: u64 = 100;
/// The bytes read to list a zip. The list takes several times as much memory.
const MAX_LISTING: u64 = 24 << 20;
/// A member is inflated to memory up to this size, and to a temporary file beyond it.
const IN_MEMORY: usize = 8 << 20;
/// Members that stay inflated, so that a multi-page one is not inflated for each slice.
const KEPT: usize = 3;

/// Opens zips under limits that hold for all of them together.
#[derive(Default)]
pub struct Unzipper {
    recent: Recent,
    members: usize,
    zipped: u64,
    inflated: u64,
}

impl Unzipper {
    /// The members in the zip's own order, without folders, hidden files and `__MACOSX`.
    pub fn members(&mut self, zip: &Source) -> Result<Vec<Source>> {
        let reader = Rationed { reader: zip.reader()?, left: MAX_LISTING };
        let mut archive = ZipArchive::new(reader).map_err(Error::damaged)?;
        check_count(self.members + archive.len(), 4 * MAX_SLICES, "zipped files")?;
        self.zipped += zip.len();
        let (limit, mut members) = (FREE_GROWTH + MAX_RATIO * self.zipped, Vec::new());
        for index in 0..archive.len() {
            let file = archive.by_index_raw(index).map_err(Error::damaged)?;
            let path = file.name().map_err(Error::damaged)?.replace('\\', "/");
            self.members += 1;
            if file.is_dir() || is_hidden(&path) {
                continue;
            }
            self.inflated = self.inflated.saturating_add(file.size());
            if self.inflated > limit {
                let message =
                    format!("the zip inflates to over {limit} bytes; send the files unzipped");
                return Err(ErrorKind::TooLarge.because(message));
            }
            let name = format!("{}/{path}", zip.name());
            let packed = zip.part(&name, file.data_start().unwrap_or(0), file.compressed_size());
            members.push(match file.compression() {
                _ if file.encrypted() => return Err(unreadable("has a password")),
                CompressionMethod::Stored => packed.part(name, 0, file.size()),
                CompressionMethod::Deflated => {
                    let (len, crc, recent) = (file.size(), file.crc32(), self.recent.clone());
                    Source::new(
                        name,
                        Deflated { index: self.members, packed, len, crc, recent },
                        len,
                    )
                }
                _ => return Err(unreadable("uses a compression other than deflate")),
            });
        }
        Ok(members)
    }
}

/// Gives only so many bytes, wherever they are read from.
struct Rationed {
    reader: SourceReader,
    left: u64,
}

impl Read for Rationed {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.reader.read(buffer)?;
        let left = self.left.checked_sub(count as u64);
        self.left =
            left.ok_or_else(|| io::Error::other("its list of files is missing or too long"))?;
        Ok(count)
    }
}

impl Seek for Rationed {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        self.reader.seek(target)
    }

    fn stream_position(&mut self) -> io::Result<u64> {
        self.reader.stream_position()
    }
}

fn unreadable(cause: &str) -> Error {
    ErrorKind::Unsupported
        .because(format!("the zip {cause}; send a plain zip, or the files unzipped"))
}

fn is_hidden(path: &str) -> bool {
    path.split('/').any(|part| {
        (part.starts_with('.') && !matches!(part, "." | ".."))
            || matches!(part, "__MACOSX" | "Thumbs.db" | "desktop.ini")
    })
}

type Recent = Arc<Mutex<VecDeque<(usize, Arc<Mutex<Inflation>>)>>>;

struct Deflated {
    index: usize,
    packed: Source,
    len: u64,
    crc: u32,
    recent: Recent,
}

struct Inflation {
    decoder: CrcReader<DeflateDecoder<SourceReader>>,
    spool: SpooledTempFile,
    done: u64,
    len: u64,
    crc: u32,
}

impl Content for Deflated {
    fn open(self: Arc<Self>) -> io::Result<Box<dyn ReadAt>> {
        let mut recent = self.recent.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, inflation)) = recent.iter().find(|(index, _)| *index == self.index) {
            return Ok(Box::new(inflation.clone()));
        }
        let decoder = CrcReader::new(DeflateDecoder::new(self.packed.reader()?));
        let spool = SpooledTempFile::new(IN_MEMORY);
        let inflation = Inflation { decoder, spool, done: 0, len: self.len, crc: self.crc };
        let inflation = Arc::new(Mutex::new(inflation));
        recent.push_front((self.index, inflation.clone()));
        recent.truncate(KEPT);
        Ok(Box::new(inflation))
    }

    fn is_compressed(&self) -> bool {
        true
    }
}

impl ReadAt for Arc<Mutex<Inflation>> {
    fn read_at(&mut self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let mut inflation = self.lock().unwrap_or_else(PoisonError::into_inner);
        inflation.reach(offset + buffer.len() as u64)?;
        inflation.spool.seek(SeekFrom::Start(offset))?;
        inflation.spool.read(buffer)
    }
}

impl Inflation {
    fn reach(&mut self, end: u64) -> io::Result<()> {
        let mut block = [0; 1 << 15];
        self.spool.seek(SeekFrom::Start(self.done))?;
        while self.done < end {
            let wanted = (self.len - self.done).min(block.len() as u64) as usize;
            let count = self.decoder.read(&mut block[..wanted])?;
            if count == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
            self.spool.write_all(&block[..count])?;
            self.done += count as u64;
        }
        if self.done == self.len && self.decoder.crc().sum() != self.crc {
            return Err(io::Error::new(io::ErrorKind::InvalidData, "its checksum is wrong"));
        }
        Ok(())
    }
}
