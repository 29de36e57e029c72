//! The files in a zip, each inflated only as far as it is read.

use std::collections::VecDeque;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::{Arc, Mutex, PoisonError};

use flate2::CrcReader;
use flate2::bufread::DeflateDecoder;
use tempfile::SpooledTempFile;
use zip::{CompressionMethod, ZipArchive};

use crate::formats::limits::{MAX_SLICES, check_count};
use crate::formats::source::{Content, ReadAt, Reader};
use crate::formats::{Error, ErrorKind, Result, Source};

/// A zip may grow to this size, or by [`MAX_RATIO`] if that is more. Micrographs hardly shrink.
const FREE_GROWTH: u64 = 2 << 30;
const MAX_RATIO: u64 = 100;
/// A member is inflated to memory up to this size, and to a temporary file beyond it.
const IN_MEMORY: usize = 8 << 20;
/// Members that stay inflated, so that a multi-page one is not inflated for each slice.
const KEPT: usize = 3;

/// The members in the zip's own order, without folders, hidden files and `__MACOSX`.
pub fn members(zip: &Source) -> Result<Vec<Source>> {
    zip.blame(|| {
        let mut archive = ZipArchive::new(zip.reader()?).map_err(Error::damaged)?;
        check_count(archive.len(), 4 * MAX_SLICES, "files in the zip")?;
        let limit = FREE_GROWTH.max(zip.len().saturating_mul(MAX_RATIO));
        let (recent, mut total, mut members) = (Recent::default(), 0u64, Vec::new());
        for index in 0..archive.len() {
            let file = archive.by_index_raw(index).map_err(Error::damaged)?;
            let path = file.name().map_err(Error::damaged)?.replace('\\', "/");
            if file.is_dir() || is_hidden(&path) {
                continue;
            }
            total = total.saturating_add(file.size());
            if total > limit {
                let message =
                    format!("the zip inflates to over {limit} bytes; send the files unzipped");
                return Err(ErrorKind::TooLarge.because(message));
            }
            let name = format!("{}/{path}", zip.name());
            let packed = zip.part(&name, file.data_start().unwrap_or(0), file.compressed_size());
            members.push(match file.compression() {
                _ if file.encrypted() => return Err(unreadable("has a password")),
                CompressionMethod::Stored => packed,
                CompressionMethod::Deflated => {
                    let (len, crc, recent) = (file.size(), file.crc32(), recent.clone());
                    Source::new(name, Deflated { index, packed, len, crc, recent }, len)
                }
                _ => return Err(unreadable("uses a compression other than deflate")),
            });
        }
        Ok(members)
    })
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
    decoder: CrcReader<DeflateDecoder<Reader>>,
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
