//! Why a file was refused.

use std::{fmt, io};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub kind: ErrorKind,
    /// The file at fault, by the name that the user gave it.
    pub file: Option<String>,
    /// The cause, and what to do about it.
    pub message: String,
    /// The setting that would settle it.
    pub field: Option<&'static str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    Empty,
    NotAnImage,
    Damaged,
    Unsupported,
    TooLarge,
    SizeMismatch,
    Ambiguous,
    InvalidLabels,
    InvalidValue,
    /// The output format cannot hold the ids.
    TooNarrow,
    /// The only kind that is not the input's fault.
    Io,
}

impl ErrorKind {
    pub fn code(self) -> &'static str {
        match self {
            Self::Empty => "empty_file",
            Self::NotAnImage => "not_an_image",
            Self::Damaged => "damaged_file",
            Self::Unsupported => "unsupported_file",
            Self::TooLarge => "too_large",
            Self::SizeMismatch => "size_mismatch",
            Self::Ambiguous => "ambiguous_input",
            Self::InvalidLabels => "invalid_labels",
            Self::InvalidValue => "invalid_value",
            Self::TooNarrow => "format_too_narrow",
            Self::Io => "io_error",
        }
    }

    pub fn because(self, message: impl Into<String>) -> Error {
        Error { kind: self, file: None, message: message.into(), field: None }
    }
}

impl Error {
    pub(super) fn damaged(cause: impl fmt::Display) -> Self {
        ErrorKind::Damaged
            .because(format!("the file is damaged or cut short ({cause}); save or send it again"))
    }

    pub(super) fn settled_by(self, field: &'static str) -> Self {
        Self { field: Some(field), ..self }
    }

    /// Names the file, unless one is named already.
    pub(super) fn in_file(mut self, name: &str) -> Self {
        self.file.get_or_insert_with(|| name.to_owned());
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.file {
            Some(file) => write!(f, "{file}: {}", self.message),
            None => f.write_str(&self.message),
        }
    }
}

impl std::error::Error for Error {}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::UnexpectedEof => Self::damaged("it ends too soon"),
            io::ErrorKind::InvalidData | io::ErrorKind::InvalidInput => Self::damaged(error),
            _ => ErrorKind::Io.because(error.to_string()),
        }
    }
}
