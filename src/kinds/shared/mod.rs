//! What several kinds of job have in common. Nothing here imports a kind.

pub mod export;
pub mod look;
pub mod maps;
pub mod parent;
pub mod slices;
pub mod templates;
