//! Text matrices, GeoJSON and COCO, numbered file names, `crop`, `spacing`, and stored labels.
#![no_main]

use libfuzzer_sys::fuzz_target;
use ringcut::formats::{self, Crop, Format, Frame, Order, Source, Spacing, TemplateKind};
use ringcut_fuzz::accepted;

fuzz_target!(|bytes: &[u8]| {
    let source = Source::bytes("file", bytes.to_vec());
    if Format::of(&source) == Ok(Format::Text) {
        for dim in [(2, 3), (24, 32)] {
            let read = formats::read_template(&source, TemplateKind::Auto, Frame::whole(dim));
            assert!(accepted(read).is_none_or(|(labels, _)| labels.dim() == dim));
        }
    }
    accepted(formats::unpack_labels(bytes));

    let text = String::from_utf8_lossy(bytes);
    let names: Vec<&str> = text.lines().take(30).collect();
    for order in [Order::Auto, Order::Name] {
        let mut indices = formats::slice_order(&names, order);
        indices.sort_unstable();
        assert!(indices.into_iter().eq(0..names.len()));
    }
    if let Ok(spacing) = text.parse::<Spacing>() {
        assert_eq!(spacing.to_string().parse(), Ok(spacing));
    }
    if let Ok(crop) = text.parse::<Crop>() {
        assert_eq!(crop.to_string().parse(), Ok(crop));
    }
});
