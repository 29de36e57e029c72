//! Single images.

use ndarray::{Array2, s};
use ringcut_formats::{self as formats, Crop, ErrorKind, ImageStack, Source, StackOptions};

use crate::support::{fixture, folder, grid, open, path, planes, refusal, shades, template};

fn palette(channel: usize) -> Array2<f32> {
    grid().mapv(|id| [id * 20 % 256, 255 - id * 9 % 256, id * 50 % 256][channel] as f32)
}

fn largest_error(found: ndarray::ArrayView2<'_, f32>, wanted: &Array2<f32>) -> f32 {
    (&found - wanted).fold(0.0, |largest, error| error.abs().max(largest))
}

#[test]
fn every_encoding_gives_the_stored_values() {
    for file in folder("grid") {
        assert_eq!(planes(&open(&file).unwrap()), [shades()], "{}", file.name());
    }
}

#[test]
fn colors_and_palettes_give_three_planes() {
    for file in [folder("color"), folder("palette")].concat() {
        let image = open(&file).unwrap().image(0).unwrap();
        (0..3).for_each(|channel| {
            assert_eq!(image.plane(channel), palette(channel), "{}", file.name())
        });
    }
}

#[test]
fn jpeg_is_read_to_within_its_loss() {
    for name in ["lossy/orientation-6.jpg", "lossy/jpeg.tif"] {
        assert!(largest_error(planes(&open(&fixture(name)).unwrap())[0].view(), &shades()) <= 1.0);
    }
    let image = open(&fixture("lossy/ycbcr.tif")).unwrap().image(0).unwrap();
    (0..3)
        .for_each(|channel| assert!(largest_error(image.plane(channel), &palette(channel)) <= 2.0));
}

#[test]
fn a_turn_is_reported() {
    let stack = open(&fixture("grid/orientation-6.tif")).unwrap();
    assert_eq!(stack.reading().orientation, 6);
    assert!(stack.warnings()[0].contains("turned"));
    assert!(template(&fixture("grid/orientation-3.png")).unwrap().1.warnings[0].contains("turned"));
}

#[test]
fn signs_are_kept_and_white_is_bright() {
    assert_eq!(planes(&open(&fixture("odd/signed.tif")).unwrap()), [shades() - 6.0]);
    assert_eq!(planes(&open(&fixture("odd/white-is-zero.tif")).unwrap()), [65535.0 - shades()]);
}

#[test]
fn nan_and_transparency_are_missing_data() {
    for name in ["odd/missing.tif", "odd/transparent.png"] {
        let plane = &planes(&open(&fixture(name)).unwrap())[0];
        assert_eq!(plane.mapv(f32::is_nan), grid().mapv(|id| id == 1), "{name}");
    }
}

#[test]
fn probabilities_are_never_stretched() {
    let read = |name| open(&fixture(name)).unwrap().probability(0);
    assert_eq!(read("grid/8-bit.png").unwrap(), shades() / 255.0);
    assert_eq!(read("odd/white-is-zero.tif").unwrap(), shades() / 65535.0);
    assert_eq!(read("odd/missing.tif").unwrap()[[23, 31]], 0.75);
    assert!(refusal(read("grid/fortran.npy")).message.contains("x=8, y=0 is 2"));
    assert_eq!(refusal(read("color/rgb.png")).field, Some("channel"));
}

#[test]
fn microscopes_give_their_banner_and_pixel_size() {
    for (name, rows) in [("fei", 24), ("zeiss", 48)] {
        let stack = open(&fixture(&format!("odd/{name}.tif"))).unwrap();
        let reading = stack.reading();
        assert_eq!(reading.crop, Crop::Box { x: 0, y: 0, width: 32, height: rows });
        assert_eq!(reading.spacing, Some("250 nm".parse().unwrap()));
        assert_eq!(reading.spacing_from.as_deref(), Some(name));
        assert_eq!(planes(&stack)[0].slice(s![..24, ..]), shades());
    }
}

#[test]
fn fields_override_metadata() {
    let with = |crop: &str| {
        let options = StackOptions {
            crop: crop.parse().ok(),
            spacing: "1,2,3".parse().ok(),
            ..Default::default()
        };
        ImageStack::single(fixture("odd/fei.tif"), &options)
    };
    assert_eq!(with("none").unwrap().dim(), (29, 32));
    let stack = with("8,4,10,12").unwrap();
    assert_eq!(planes(&stack)[0], shades().slice(s![4..16, 8..18]));
    assert_eq!(stack.reading().spacing.unwrap().to_string(), "1,2,3 um");
    assert_eq!(refusal(with("8,4,25,12")).field, Some("crop"));
    for text in ["", "0", "-1", "1,2,3,4", "1,1,0", "nan", "2 furlongs"] {
        assert!(text.parse::<formats::Spacing>().is_err(), "{text}");
    }
}

#[test]
fn refusals_name_the_file_and_the_kind() {
    for file in folder("refused") {
        let error = refusal(open(&file));
        assert!(file.name().contains(error.kind.code()), "{error}");
        assert!(error.file.unwrap().starts_with(file.name()));
    }
    assert_eq!(refusal(open(&Source::bytes("a.png", []))).kind, ErrorKind::Empty);
    assert_eq!(refusal(open(&Source::bytes("a.png", "<html>"))).kind, ErrorKind::NotAnImage);
}

#[test]
fn a_file_cut_short_is_never_misread() {
    let names = ["grid/8-bit.png", "grid/8-bit.bmp", "grid/lzw-tiles.tif", "lossy/drawing.jpg"];
    let stacks = ["pages.tif", "imagej-one-directory.tif", "array.npy", "from-a-mac.zip"];
    for name in
        names.map(String::from).into_iter().chain(stacks.map(|name| format!("stack/{name}")))
    {
        let whole = fixture(&name);
        let wanted = planes(&open(&whole).unwrap());
        for length in (0..path(&name).metadata().unwrap().len()).step_by(7) {
            let read = open(&whole.part("cut", 0, length)).and_then(|stack| {
                (0..stack.slices())
                    .map(|slice| Ok(stack.image(slice)?.plane(0).to_owned()))
                    .collect::<Result<Vec<_>, _>>()
            });
            match read {
                Ok(found) => assert_eq!(found, wanted, "{name} at {length}"),
                Err(error) => assert_ne!(error.kind, ErrorKind::Io, "{name} at {length}"),
            }
        }
    }
}
