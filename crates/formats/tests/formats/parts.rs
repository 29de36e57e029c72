//! Parts of slices, through `SliceSource`.

use ndarray::{Array3, s};
use ringcut_engine::Image;
use ringcut_engine::grid::{Point, Rect, Size};
use ringcut_formats::{Crop, ErrorKind, ImageStack, SliceSource, Source, StackOptions};

use crate::support::{fixture, folder, open, refusal};

fn rect(x: usize, y: usize, width: usize, height: usize) -> Rect {
    Rect { origin: Point::new(x, y), size: Size { width, height } }
}

fn cropped(file: &Source) -> ImageStack {
    let crop = Some(Crop::Box { x: 3, y: 2, width: 20, height: 17 });
    ImageStack::open(vec![file.clone()], &StackOptions { crop, ..Default::default() }).unwrap()
}

/// As bits, so that missing data equals itself.
fn bits(image: &Image) -> Array3<u32> {
    let (height, width) = image.dim();
    Array3::from_shape_fn((image.channels(), height, width), |(channel, y, x)| {
        image.plane(channel)[[y, x]].to_bits()
    })
}

fn cut(image: &Image, part: Rect) -> Array3<u32> {
    bits(image).slice_move(s![.., part.rows(), part.columns()])
}

/// Each part is read from a new stack, so that no earlier reading has decided its color.
fn assert_parts_match(name: &str, open: impl Fn() -> ImageStack) {
    let stack = open();
    let Size { width, height } = stack.size();
    let parts = [
        rect(0, 0, 2, 3),
        rect(4, 5, 13, 6),
        rect(0, 9, width, 1),
        rect(width - 1, height - 1, 1, 1),
    ];
    for slice in 0..stack.slices() {
        let whole = stack.read_whole(slice).unwrap();
        for part in parts {
            let found = bits(&open().read(slice, part).unwrap());
            assert_eq!(found, cut(&whole, part), "{name}, slice {slice}, {part:?}");
        }
    }
}

#[test]
fn a_part_equals_the_same_cut_of_the_whole() {
    let odd = ["odd/missing.tif", "odd/transparent.png", "odd/white-is-zero.tif"].map(fixture);
    let files = ["grid", "color", "palette", "stack"].into_iter().flat_map(folder).chain(odd);
    for file in files {
        assert_parts_match(file.name(), || open(&file).unwrap());
        assert_parts_match(file.name(), || cropped(&file));
    }
}

#[test]
fn a_part_is_placed_within_the_crop() {
    let file = fixture("grid/orientation-6.tif");
    let uncropped = open(&file).unwrap().read_whole(0).unwrap();
    let part = cropped(&file).read(0, rect(4, 5, 13, 6)).unwrap();
    assert_eq!(bits(&part), cut(&uncropped, rect(7, 7, 13, 6)));
}

#[test]
fn a_part_that_is_all_transparent_is_missing() {
    let part = open(&fixture("odd/transparent.png")).unwrap().read(0, rect(0, 0, 8, 8)).unwrap();
    assert!(part.plane(0).iter().all(|value| value.is_nan()));
}

#[test]
fn a_grey_part_of_a_color_slice_keeps_three_channels() {
    let mut png = Vec::new();
    let mut encoder = png::Encoder::new(&mut png, 3, 1);
    encoder.set_color(png::ColorType::Rgb);
    encoder.write_header().unwrap().write_image_data(&[1, 1, 1, 2, 2, 2, 9, 0, 0]).unwrap();
    let stack = open(&Source::bytes("mostly-grey.png", png)).unwrap();
    assert_eq!(stack.read(0, rect(0, 0, 2, 1)).unwrap().channels(), 3);
    assert_eq!(stack.read_whole(0).unwrap().channels(), 3);
}

#[test]
fn what_lies_outside_the_stack_is_refused() {
    let source: &dyn SliceSource = &cropped(&fixture("stack/pages.tif"));
    assert_eq!((source.slices(), source.size()), (3, Size { width: 20, height: 17 }));
    assert!(refusal(source.read_whole(3)).message.contains("no slice 3"));
    for part in [rect(1, 0, 20, 1), rect(0, 17, 1, 1), rect(usize::MAX, 0, 2, 1), rect(0, 0, 0, 1)]
    {
        assert_eq!(refusal(source.read(0, part)).kind, ErrorKind::InvalidValue, "{part:?}");
    }
}
