//! Many planes, in one file or several.

use ndarray::Array2;
use ringcut_formats::{
    self as formats, ErrorKind, ImageStack, Order, Planes, Source, StackOptions,
};

use crate::support::{fixture, folder, open, planes, refusal, shades};

fn slices() -> Vec<Array2<f32>> {
    (0..3).map(|z| shades() + 20.0 * z as f32).collect()
}

fn choosing(channel: Option<usize>, time: Option<usize>) -> StackOptions {
    StackOptions { channel, time, ..Default::default() }
}

#[test]
fn every_container_gives_the_same_slices() {
    for file in folder("stack").into_iter().chain([fixture("odd/preview.tif")]) {
        assert_eq!(planes(&open(&file).unwrap()), slices(), "{}", file.name());
    }
}

#[test]
fn a_zip_reports_its_order_and_what_it_left_out() {
    let stack = open(&fixture("stack/from-a-mac.zip")).unwrap();
    assert_eq!(
        stack.reading().files,
        [9, 10, 11].map(|n| format!("stack/from-a-mac.zip/ä/s{n}.png"))
    );
    assert_eq!(stack.reading().order, Order::Name);
    assert!(matches!(stack.warnings(), [only] if only.contains("notes.txt")));
}

#[test]
fn channels_and_times_are_chosen_and_never_taken_for_slices() {
    for file in folder("hyper") {
        let with = |channel, time| ImageStack::open(vec![file.clone()], &choosing(channel, time));
        assert_eq!(refusal(with(None, Some(1))).field, Some("channel"));
        assert_eq!(refusal(with(Some(1), None)).field, Some("time"));
        assert_eq!(refusal(with(Some(2), Some(1))).kind, ErrorKind::InvalidValue);
        let stack = with(Some(1), Some(1)).unwrap();
        assert_eq!(planes(&stack), slices(), "{}", file.name());
        assert_eq!(stack.reading().spacing, "0.25,0.5,1.5".parse().ok());
    }
    for names in [&["odd/named-axes.tif"][..], &["odd/ome-channel-0.tif", "odd/ome-channel-1.tif"]]
    {
        let with = |channel| {
            ImageStack::open(
                names.iter().map(|name| fixture(name)).collect(),
                &choosing(channel, None),
            )
        };
        assert_eq!(refusal(with(None)).field, Some("channel"));
        assert_eq!(planes(&with(Some(1)).unwrap()), slices());
    }
    assert_eq!(refusal(open(&fixture("odd/unnamed-axes.tif"))).kind, ErrorKind::Ambiguous);
}

#[test]
fn three_planes_are_color_only_when_the_user_says_so() {
    let file = fixture("stack/marked-rgb.tif");
    assert!(open(&file).unwrap().warnings()[0].contains("planes=color"));
    assert_eq!(
        refusal(ImageStack::single(file.clone(), &StackOptions::default())).field,
        Some("planes")
    );
    let options = StackOptions { planes: Some(Planes::Color), ..Default::default() };
    assert_eq!(ImageStack::single(file, &options).unwrap().image(0).unwrap().plane(2), slices()[2]);
}

#[test]
fn channels_are_slices_only_when_the_user_says_so() {
    let file = fixture("odd/marked-channels.tif");
    assert!(refusal(open(&file)).message.contains("planes=slices"));
    let options = StackOptions { planes: Some(Planes::Slices), ..Default::default() };
    assert_eq!(planes(&ImageStack::open(vec![file], &options).unwrap()), slices());
}

#[test]
fn sizes_that_differ_are_both_given() {
    let files = vec![fixture("grid/8-bit.png"), fixture("odd/smoothed.png")];
    let error = refusal(ImageStack::open(files, &StackOptions::default()));
    assert_eq!(
        (error.kind, error.file.as_deref()),
        (ErrorKind::SizeMismatch, Some("odd/smoothed.png"))
    );
    assert!(error.message.contains("64 x 48") && error.message.contains("32 x 24"));
    assert!(refusal(open(&fixture("odd/uneven.tif"))).message.contains("page 3 is 31 x 24"));
}

#[test]
fn mixed_files_come_out_alike() {
    let both = |names: [&str; 2]| {
        ImageStack::open(names.map(fixture).into(), &StackOptions::default()).unwrap()
    };
    let depths = both(["odd/white-is-zero.tif", "grid/8-bit.png"]);
    assert_eq!(planes(&depths)[1], shades() * 257.0);
    assert!(depths.warnings()[0].contains("uint8"));
    assert_eq!(both(["color/rgb.png", "grid/8-bit.png"]).image(1).unwrap().channels(), 3);
    assert_eq!(both(["grid/gray-as-rgba.png", "color/rgb.png"]).image(1).unwrap().channels(), 1);
}

#[test]
fn reversing_reverses_pages_too() {
    let options = StackOptions { order: Some(Order::Reverse), ..Default::default() };
    let stack = ImageStack::open(vec![fixture("stack/pages.tif")], &options).unwrap();
    assert!(planes(&stack).iter().rev().eq(&slices()));
    assert_eq!((stack.origin(0), stack.slice_name(0).as_str()), ((0, 2), "stack/pages.tif#2"));
}

#[test]
fn the_limit_on_slices_is_exact() {
    let slice = Source::bytes("a.png", formats::grey_png(Array2::zeros((1, 1)).view()).unwrap());
    let with = |count| ImageStack::open(vec![slice.clone(); count], &StackOptions::default());
    assert_eq!(with(formats::MAX_SLICES).unwrap().slices(), 10_000);
    assert_eq!(refusal(with(formats::MAX_SLICES + 1)).kind, ErrorKind::TooLarge);
}
