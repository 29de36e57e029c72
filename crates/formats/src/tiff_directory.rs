//! A TIFF's table of tags, read and written.
//!
//! The `tiff` crate gives the tags their names. Its own reader refuses text that is not UTF-8 and
//! cannot jump to a page, and its writer needs a file that can seek.

use std::collections::BTreeMap;
use std::io::{Read, Seek, SeekFrom};

use tiff::tags::{Tag, Type};

use super::input_file::SourceReader;
use super::{Error, Result};

/// The longest tag value that is read. OME-XML for a large stack runs to a few megabytes.
const MAX_VALUE_BYTES: u64 = 32 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ByteOrder {
    Little,
    Big,
}

impl ByteOrder {
    pub const NATIVE: Self = if cfg!(target_endian = "big") { Self::Big } else { Self::Little };

    #[inline]
    pub fn read(self, bytes: &[u8]) -> u64 {
        let push = |value: u64, &byte: &u8| value << 8 | u64::from(byte);
        match self {
            Self::Big => bytes.iter().fold(0, push),
            Self::Little => bytes.iter().rev().fold(0, push),
        }
    }

    fn write(self, value: u64, size: usize, out: &mut Vec<u8>) {
        match self {
            Self::Big => out.extend(&value.to_be_bytes()[8 - size..]),
            Self::Little => out.extend(&value.to_le_bytes()[..size]),
        }
    }
}

/// What a TIFF's header fixes for the whole file.
#[derive(Clone, Copy, Debug)]
pub(super) struct TiffVariant {
    pub order: ByteOrder,
    /// The size of an offset: 4, or 8 in BigTIFF.
    pub word: usize,
}

impl TiffVariant {
    /// Also gives the offset of the first directory.
    pub fn from_header(header: &[u8]) -> Option<(Self, u64)> {
        let (order, word) = match header.get(..4)? {
            b"II*\0" => (ByteOrder::Little, 4),
            b"MM\0*" => (ByteOrder::Big, 4),
            b"II+\0" => (ByteOrder::Little, 8),
            b"MM\0+" => (ByteOrder::Big, 8),
            _ => return None,
        };
        Some((Self { order, word }, order.read(header.get(word..2 * word)?)))
    }

    /// A header whose first directory follows it at once.
    pub fn header(self) -> Vec<u8> {
        let mut out = if self.order == ByteOrder::Big { b"MM".to_vec() } else { b"II".to_vec() };
        let version: &[u64] = if self.word == 8 { &[43, 8, 0] } else { &[42] };
        version.iter().for_each(|&part| self.order.write(part, 2, &mut out));
        self.order.write(2 * self.word as u64, self.word, &mut out);
        out
    }

    fn count_size(self) -> usize {
        if self.word == 8 { 8 } else { 2 }
    }

    fn entry_size(self) -> usize {
        4 + 2 * self.word
    }
}

fn size_of(kind: Type) -> usize {
    match kind {
        Type::SHORT | Type::SSHORT => 2,
        Type::LONG | Type::SLONG | Type::FLOAT | Type::IFD => 4,
        Type::RATIONAL | Type::SRATIONAL | Type::DOUBLE => 8,
        Type::LONG8 | Type::SLONG8 | Type::IFD8 => 8,
        _ => 1,
    }
}

/// A directory in a file. Values are fetched when they are asked for.
pub(super) struct Directory<'a> {
    reader: &'a mut SourceReader,
    variant: TiffVariant,
    entries: Vec<u8>,
    /// The offset of the next directory, or 0.
    pub next: u64,
    /// The bytes read for it so far.
    pub fetched: u64,
}

impl<'a> Directory<'a> {
    pub fn read(reader: &'a mut SourceReader, variant: TiffVariant, offset: u64) -> Result<Self> {
        let count = variant.order.read(&read_at(reader, offset, variant.count_size())?);
        if count > 4096 {
            return Err(Error::damaged("a TIFF directory has too many tags"));
        }
        let mut entries = vec![0; count as usize * variant.entry_size() + variant.word];
        reader.read_exact(&mut entries)?;
        let next = variant.order.read(&entries.split_off(entries.len() - variant.word));
        Ok(Self { reader, variant, fetched: entries.len() as u64, entries, next })
    }

    fn value(&mut self, tag: Tag) -> Result<Option<(Type, Vec<u8>)>> {
        let TiffVariant { order, word } = self.variant;
        let mut entries = self.entries.chunks_exact(self.variant.entry_size());
        let Some(entry) = entries.find(|entry| order.read(&entry[..2]) == u64::from(tag.to_u16()))
        else {
            return Ok(None);
        };
        let Some(kind) = Type::from_u16(order.read(&entry[2..4]) as u16) else { return Ok(None) };
        let (count, inline) = entry[4..].split_at(word);
        let size = order.read(count).saturating_mul(size_of(kind) as u64);
        if size > MAX_VALUE_BYTES {
            return Err(Error::damaged(format!("TIFF tag {} is too long", tag.to_u16())));
        }
        self.fetched += size;
        Ok(Some(match inline.get(..size as usize) {
            Some(bytes) => (kind, bytes.to_vec()),
            None => (kind, read_at(self.reader, order.read(inline), size as usize)?),
        }))
    }

    pub fn bytes(&mut self, tag: Tag) -> Result<Option<Vec<u8>>> {
        Ok(self.value(tag)?.map(|(_, bytes)| bytes))
    }

    /// Empty if the tag is absent. A fraction gives two numbers.
    pub fn numbers(&mut self, tag: Tag) -> Result<Vec<u64>> {
        let Some((kind, bytes)) = self.value(tag)? else { return Ok(Vec::new()) };
        let size = if kind == Type::RATIONAL { 4 } else { size_of(kind) };
        Ok(bytes.chunks_exact(size).map(|number| self.variant.order.read(number)).collect())
    }

    pub fn number(&mut self, tag: Tag, default: u64) -> Result<u64> {
        Ok(self.numbers(tag)?.first().copied().unwrap_or(default))
    }
}

fn read_at(reader: &mut SourceReader, offset: u64, size: usize) -> Result<Vec<u8>> {
    let mut bytes = vec![0; size];
    reader.seek(SeekFrom::Start(offset))?;
    reader.read_exact(&mut bytes)?;
    Ok(bytes)
}

/// A directory being put together.
pub(super) struct NewDirectory {
    variant: TiffVariant,
    entries: BTreeMap<u16, (Type, Vec<u8>)>,
}

impl NewDirectory {
    pub fn new(variant: TiffVariant) -> Self {
        Self { variant, entries: BTreeMap::new() }
    }

    pub fn set_bytes(&mut self, tag: Tag, kind: Type, bytes: Vec<u8>) {
        self.entries.insert(tag.to_u16(), (kind, bytes));
    }

    pub fn set(&mut self, tag: Tag, kind: Type, numbers: &[u64]) {
        let size = if kind == Type::RATIONAL { 4 } else { size_of(kind) };
        let mut bytes = Vec::new();
        numbers.iter().for_each(|&number| self.variant.order.write(number, size, &mut bytes));
        self.set_bytes(tag, kind, bytes);
    }

    pub fn set_offsets(&mut self, tag: Tag, offsets: &[u64]) {
        self.set(tag, if self.variant.word == 8 { Type::LONG8 } else { Type::LONG }, offsets);
    }

    /// The directory and its long values, for a place at `offset` in the file.
    pub fn encode(&self, offset: u64, next: u64) -> Vec<u8> {
        let TiffVariant { order, word } = self.variant;
        let table =
            self.variant.count_size() + self.entries.len() * self.variant.entry_size() + word;
        let (mut out, mut values) = (Vec::new(), Vec::new());
        order.write(self.entries.len() as u64, self.variant.count_size(), &mut out);
        for (&tag, (kind, bytes)) in &self.entries {
            order.write(tag.into(), 2, &mut out);
            order.write(kind.to_u16().into(), 2, &mut out);
            order.write((bytes.len() / size_of(*kind)) as u64, word, &mut out);
            if bytes.len() <= word {
                out.extend(bytes);
                out.resize(out.len() + word - bytes.len(), 0);
            } else {
                order.write(offset + (table + values.len()) as u64, word, &mut out);
                values.extend(bytes);
                values.resize(values.len().next_multiple_of(2), 0);
            }
        }
        order.write(next, word, &mut out);
        out.append(&mut values);
        out
    }
}
