//! NumPy arrays.

use std::io::{self, Write};

use ndarray::ArrayView2;
use ndarray_npy::WritableElement;
use ndarray_npy::npy::header::{Header, Layout};
use ringcut_engine::LabelMap;

use crate::Result;

pub fn labels_npy(labels: &LabelMap) -> Result<Vec<u8>> {
    plane_npy::<u32>(labels.view())
}

pub fn float_npy(values: ArrayView2<'_, f32>) -> Result<Vec<u8>> {
    plane_npy::<f32>(values)
}

/// The values have the bytes of a `T`.
fn plane_npy<T: WritableElement>(plane: ArrayView2<'_, impl bytemuck::Pod>) -> Result<Vec<u8>> {
    let mut out = Vec::with_capacity(128 + size_of::<T>() * plane.len());
    write_header::<T>(plane.shape(), &mut out)?;
    write_plane(plane, &mut out)?;
    Ok(out)
}

pub fn write_header<T: WritableElement>(shape: &[usize], out: &mut dyn Write) -> io::Result<()> {
    let header = Header {
        type_descriptor: T::type_descriptor(),
        layout: Layout::Standard,
        shape: shape.to_vec(),
    };
    out.write_all(&header.to_bytes().map_err(io::Error::other)?)
}

/// Writes the values in raster order, as they lie in memory.
pub fn write_plane<T: bytemuck::Pod>(
    plane: ArrayView2<'_, T>,
    out: &mut dyn Write,
) -> io::Result<()> {
    out.write_all(bytemuck::cast_slice(
        plane.as_standard_layout().as_slice().expect("standard layout"),
    ))
}
