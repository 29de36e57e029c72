use std::path::{Path, PathBuf};

use ndarray::Array2;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use ringcut_engine::Label;

/// Labels as plain numbers, which are easier to write down and to reckon with.
pub type Ids = Array2<u32>;
use ringcut_formats::{
    self as formats, Frame, ImageStack, Source, StackOptions, TemplateKind, TemplateReading,
};

pub const DIM: (usize, usize) = (24, 32);

/// What every fixture shows.
pub fn grid() -> Ids {
    Ids::from_shape_fn(DIM, |(y, x)| (1 + x / 8 + 4 * (y / 8)) as u32)
}

pub fn shades() -> Array2<f32> {
    grid().mapv(|id| id as f32)
}

pub fn path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/formats/fixtures").join(name)
}

pub fn fixture(name: &str) -> Source {
    Source::file(name, path(name)).unwrap()
}

pub fn folder(name: &str) -> Vec<Source> {
    let files = path(name).read_dir().unwrap().map(|entry| entry.unwrap().file_name());
    let files: Vec<_> = files.map(|file| fixture(&format!("{name}/{}", file.display()))).collect();
    assert!(!files.is_empty());
    files
}

pub fn open(source: &Source) -> formats::Result<ImageStack> {
    ImageStack::open(vec![source.clone()], &StackOptions::default())
}

/// Every slice of a stack that must be grey.
#[track_caller]
pub fn planes(stack: &ImageStack) -> Vec<Array2<f32>> {
    let plane = |slice| {
        let image = stack.image(slice).unwrap();
        assert_eq!(image.channels(), 1, "{}", stack.slice_name(slice));
        image.plane(0).to_owned()
    };
    (0..stack.slices()).map(plane).collect()
}

pub fn template(source: &Source) -> formats::Result<(Ids, TemplateReading)> {
    template_as(source, TemplateKind::Auto, Frame::whole(DIM))
}

pub fn template_as(
    source: &Source,
    kind: TemplateKind,
    frame: Frame,
) -> formats::Result<(Ids, TemplateReading)> {
    formats::read_template(source, kind, frame)
        .map(|(labels, reading)| (labels.mapv(u32::from), reading))
}

pub fn npy(labels: &Ids) -> Source {
    Source::bytes("labels.npy", formats::labels_npy(&labels.mapv(Label)).unwrap())
}

#[track_caller]
pub fn refusal<T>(result: formats::Result<T>) -> formats::Error {
    result.err().expect("it was accepted")
}

/// Small maps of few ids, full of specks, holes and corners.
pub fn tangles() -> impl Iterator<Item = Ids> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    (0..150).map(move |_| {
        let (dim, ids) =
            ((rng.random_range(1..14), rng.random_range(1..14)), rng.random_range(1..5));
        Ids::from_shape_simple_fn(dim, || {
            u32::MAX - rng.random_range(0..ids).min(rng.random_range(0..ids))
        })
    })
}
