//! A matrix of numbers as text, the way that programs and spreadsheets save one.

use ndarray::{Array2, Axis, s};

use super::annotations;
use super::plane::TemplatePlane;
use crate::read::{Format, Pixels};
use crate::{Error, ErrorKind, Frame, MAX_SIDE, Result, Source};

/// Bytes for each pixel of the frame. NumPy's default format takes 25, and UTF-16 doubles that.
const MAX_BYTES_PER_PIXEL: u64 = 64;
const FREE_BYTES: u64 = 16 << 20;
const MAX_BYTES: u64 = 4 << 30;

/// Reads a matrix, or polygons if the text is JSON.
pub(super) fn read(source: &Source, frame: Frame) -> Result<TemplatePlane> {
    let (height, width) = frame.whole_dim();
    let limit = (FREE_BYTES + MAX_BYTES_PER_PIXEL * (height * width) as u64).min(MAX_BYTES);
    if source.len() > limit {
        let message =
            format!("over {limit} bytes is too long for the labels of {width} x {height} images");
        return Err(ErrorKind::TooLarge.because(message));
    }
    let bytes = source.read(0, limit)?;
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    if text.trim_start().starts_with(['{', '[']) {
        return annotations::read(&text, frame);
    }
    let (matrix, warnings) =
        TextMatrix::parse(&text, 2 * height * width + (1 << 21))?.into_matrix(frame)?;
    Ok(TemplatePlane { pixels: Pixels::grey(matrix), format: Format::Text, warnings })
}

#[derive(Default)]
struct TextMatrix {
    values: Vec<f64>,
    most: usize,
    width: usize,
    /// The lines above the matrix that are not all numbers.
    titles: usize,
    /// The first cell like `1.000` or `1,000`, with its line.
    grouped: Option<(usize, String)>,
    has_plain_integers: bool,
}

impl TextMatrix {
    /// Gives up after `most` values.
    fn parse(text: &str, most: usize) -> Result<Self> {
        let lines = text.split('\n').flat_map(|line| line.trim_end_matches('\r').split('\r'));
        // A title may hold any of the marks, so the last row of numbers decides.
        let last = |is_row: fn(&str) -> bool| {
            lines.clone().rfind(|line| !is_comment(line) && is_row(line))
        };
        let sample = last(is_numeric).or_else(|| last(starts_as_a_row)).ok_or_else(not_labels)?;
        let delimiter = [';', '\t', ','].into_iter().find(|&mark| sample.trim().contains(mark));
        let mut rows = Self { most, ..Self::default() };
        for (number, line) in (1..).zip(lines).filter(|(_, line)| !is_comment(line)) {
            match delimiter {
                Some(mark) => rows.push(number, line.split(mark))?,
                None => rows.push(number, line.split_whitespace())?,
            }
        }
        if let Some((line, cell)) = rows.grouped.as_ref().filter(|_| rows.has_plain_integers) {
            return Err(ErrorKind::Ambiguous.because(format!(
                "line {line} has {cell:?}, which may be thousands or a fraction; save whole numbers \
                 without separators"
            )));
        }
        Ok(rows)
    }

    /// Adds a line. Empty cells at its ends are a spreadsheet's margin.
    fn push<'a>(
        &mut self,
        line: usize,
        cells: impl Iterator<Item = &'a str> + Clone,
    ) -> Result<()> {
        let start = self.values.len();
        let cells = cells.map(|cell| cell.trim().trim_matches('"').trim());
        let mut gap = false;
        for cell in cells.clone() {
            if cell.is_empty() {
                gap = self.values.len() > start;
                continue;
            }
            match self.number(line, cell) {
                _ if self.values.len() >= self.most => {
                    let message = "it has many more numbers than the images have pixels";
                    return Err(ErrorKind::SizeMismatch.because(message));
                }
                Some(value) if !gap => self.values.push(value),
                None if start == 0 && is_title(cells.clone()) => {
                    self.values.clear();
                    self.titles += 1;
                    return Ok(());
                }
                _ => {
                    let column = self.values.len() - start + 1;
                    let found = if gap { "empty".to_owned() } else { format!("{cell:.40?}") };
                    let message = format!(
                        "value {column} on line {line} is {found}; every cell needs a number"
                    );
                    return Err(ErrorKind::InvalidLabels.because(message));
                }
            }
        }
        self.end_row(line, start)
    }

    fn end_row(&mut self, line: usize, start: usize) -> Result<()> {
        let count = self.values.len() - start;
        if start == 0 {
            self.width = count;
        } else if start == self.width
            && count == start + 1
            && counts_up(self.values[..start].iter())
        {
            // Column numbers above row numbers, with an empty corner.
            self.values.insert(0, 0.0);
            self.width = count;
        } else if count != 0 && count != self.width {
            let message =
                format!("line {line} has {count} values and the rows above it have {}", self.width);
            return Err(ErrorKind::InvalidLabels.because(message));
        }
        Ok(())
    }

    fn number(&mut self, line: usize, cell: &str) -> Option<f64> {
        if let Ok(whole) = cell.parse::<u32>() {
            self.has_plain_integers = true;
            return Some(whole.into());
        }
        let value = cell.parse().or_else(|_| cell.replace(',', ".").parse()).ok()?;
        if self.grouped.is_none()
            && cell.split_once(['.', ',']).is_some_and(|(_, end)| end.len() == 3)
        {
            self.grouped = Some((line, cell.to_owned()));
        }
        Some(value)
    }

    /// Drops a row or column that numbers the others, but only where that makes the matrix fit.
    fn into_matrix(self, frame: Frame) -> Result<(Array2<f64>, Vec<String>)> {
        if self.values.is_empty() {
            return Err(not_labels());
        }
        let dim = (self.values.len() / self.width, self.width);
        let mut matrix = Array2::from_shape_vec(dim, self.values).expect("every row was checked");
        let mut warnings = Vec::new();
        if self.titles > 0 {
            warnings
                .push(format!("{} line(s) of text above the numbers were left out", self.titles));
        }
        let numbers = |axis: usize, skip: usize| {
            counts_up(matrix.index_axis(Axis(axis), 0).iter().skip(skip))
        };
        let margins = [(0, 0), (1, 0), (0, 1), (1, 1)].into_iter().find(|&(top, left)| {
            frame.fits((dim.0 - top, dim.1 - left))
                && (top == 0 || numbers(0, left))
                && (left == 0 || numbers(1, top))
        });
        let Some((top, left)) = margins else {
            let (height, width) = frame.whole_dim();
            return Err(ErrorKind::SizeMismatch.because(format!(
                "it has {} rows of {} numbers, and the images need {height} rows of {width}; look for \
                 missing rows, empty columns and thousands separators",
                dim.0, dim.1
            )));
        };
        if (top, left) != (0, 0) {
            matrix.slice_collapse(s![top.., left..]);
            warnings.push("row or column numbers were left out".to_owned());
        }
        Ok((matrix, warnings))
    }
}

/// A first row with a few bad cells is a fault to point out, and no title.
fn is_title<'a>(cells: impl Iterator<Item = &'a str>) -> bool {
    let cells: Vec<_> = cells.filter(|cell| !cell.is_empty()).take(MAX_SIDE).collect();
    let numbers: Vec<f64> = cells.iter().filter_map(|cell| cell.parse().ok()).collect();
    2 * numbers.len() <= cells.len() || counts_up(numbers.iter())
}

/// A spreadsheet's error, such as `#N/A`, is none.
fn is_comment(line: &str) -> bool {
    let text = line.trim_start().strip_prefix('#');
    text.is_some_and(|text| !text.starts_with(|c: char| c.is_ascii_uppercase()))
}

/// Where every row has a bad cell, one is still found, so that the cell can be named.
fn starts_as_a_row(line: &str) -> bool {
    line.get(..8).is_some_and(is_numeric)
}

fn is_numeric(line: &str) -> bool {
    line.contains(|c: char| c.is_ascii_digit())
        && !line.contains(|c: char| !c.is_whitespace() && !"0123456789+-.,;\"eEnNaA".contains(c))
}

/// 0, 1, 2… or 1, 2, 3…
fn counts_up<'a>(mut values: impl Iterator<Item = &'a f64>) -> bool {
    let first = values.next().copied().filter(|first| [0.0, 1.0].contains(first));
    first
        .is_some_and(|first| values.zip(1..).all(|(&value, step)| value == first + f64::from(step)))
}

fn not_labels() -> Error {
    ErrorKind::NotAnImage.because(
        "the file is not an image, a matrix of numbers or polygons; send PNG, TIFF, BMP, npy, \
         text, GeoJSON or COCO",
    )
}
