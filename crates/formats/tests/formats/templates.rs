//! Templates, scribbles and starting shapes.

use ndarray::s;
use ringcut_formats::{self as formats, ErrorKind, Frame, Source, TemplateKind};
use serde_json::json;

use crate::support::{DIM, Ids, fixture, folder, grid, npy, open, refusal, template, template_as};

fn read_as(source: &Source, kind: TemplateKind) -> Ids {
    template_as(source, kind, Frame::whole(DIM)).unwrap().0
}

fn with_zeros(is_zero: impl Fn(usize, usize) -> bool) -> Ids {
    let grid = grid();
    Ids::from_shape_fn(DIM, |(y, x)| if is_zero(x, y) { 0 } else { grid[[y, x]] })
}

#[test]
fn stored_ids_come_back_whatever_their_colors() {
    let files = [
        folder("grid"),
        folder("palette"),
        folder("polygons"),
        vec![fixture("odd/white-is-zero.tif")],
    ];
    for file in files.concat() {
        let (labels, reading) = template(&file).unwrap();
        assert_eq!(
            (labels, reading.kind, reading.labels),
            (grid(), TemplateKind::Labels, 12),
            "{}",
            file.name()
        );
    }
    assert_eq!(template(&fixture("odd/large-ids.tif")).unwrap().0, grid() * 300_000_007);
}

#[test]
fn colors_and_drawings_are_numbered_in_raster_order() {
    for file in [folder("color"), folder("drawn")].concat() {
        let (labels, reading) = template(&file).unwrap();
        assert_eq!(labels, grid(), "{}", file.name());
        assert_ne!(reading.kind, TemplateKind::Labels);
    }
}

#[test]
fn zero_is_lines_only_if_it_is_thin_everywhere_and_parts_the_segments() {
    let on_line = |x: usize, y: usize| x % 8 == 7 || y % 8 == 7;
    let wide_lines = with_zeros(|x, y| on_line(x, y) || (x > 0 && y > 0 && on_line(x - 1, y - 1)));
    assert_eq!(template(&npy(&wide_lines)).unwrap().0, grid());

    let thick_corner = with_zeros(|x, y| on_line(x, y) || (x < 7 && y < 7));
    let (labels, reading) = template(&npy(&thick_corner)).unwrap();
    assert_eq!(labels, thick_corner);
    assert!(reading.warnings[0].contains("zero_lines"));
    assert!(!read_as(&npy(&thick_corner), TemplateKind::ZeroLines).iter().any(|&id| id == 0));

    let ids_from_zero = [grid() - 1, with_zeros(|x, y| x == 7 && y < 8), with_zeros(|_, _| true)];
    ids_from_zero.iter().for_each(|labels| assert_eq!(template(&npy(labels)).unwrap().0, labels));
}

#[test]
fn masks_are_not_drawings() {
    let masks: [fn(usize, usize) -> bool; 5] = [
        |x, _| x < 12,
        |x, _| x / 4 % 2 == 0,
        |x, y| (x / 4 + y / 4) % 2 == 0,
        |x, y| x % 6 == 3 && y % 6 == 3,
        |x, y| (4..10).contains(&x.abs_diff(16).max(y.abs_diff(12))),
    ];
    for inside in masks {
        let mask = Ids::from_shape_fn(DIM, |(y, x)| 255 * u32::from(inside(x, y)));
        assert_eq!(template(&npy(&mask)).unwrap().0, mask);
    }
}

#[test]
fn the_kind_overrides() {
    let lines = fixture("drawn/zero-lines.png");
    assert_eq!(read_as(&lines, TemplateKind::Labels)[[7, 7]], 0);
    assert_eq!(read_as(&fixture("odd/large-ids.tif"), TemplateKind::Colors), grid());
    assert_eq!(read_as(&fixture("lossy/drawing.jpg"), TemplateKind::Boundaries), grid());
    assert_eq!(read_as(&fixture("odd/signed.tif"), TemplateKind::ZeroLines)[[0, 31]], 2);
}

#[test]
fn inexact_values_are_refused_with_the_cause() {
    let smoothed =
        template_as(&fixture("odd/smoothed.png"), TemplateKind::Auto, Frame::whole((48, 64)));
    assert!(refusal(smoothed).message.contains("anti-aliasing"));
    for (name, cause) in
        [("lossy/drawing.jpg", "JPEG"), ("odd/signed.tif", "is -5"), ("odd/missing.tif", "is NaN")]
    {
        let error = refusal(template(&fixture(name)));
        assert!(error.message.contains(cause) && error.field == Some("template_kind"), "{error}");
    }
    assert_eq!(refusal(template(&fixture("stack/pages.tif"))).kind, ErrorKind::Ambiguous);

    let settings = ringcut_engine::synth::Settings {
        width: 200,
        height: 200,
        noise: 0.3,
        ..Default::default()
    };
    let photograph = ringcut_engine::synth::Volume::new(&settings).slice(0).image.mapv(u32::from);
    let read = template_as(&npy(&photograph), TemplateKind::Auto, Frame::whole((200, 200)));
    assert_eq!(refusal(read).kind, ErrorKind::InvalidLabels);
}

#[test]
fn the_speckle_of_a_jpeg_is_refused_in_any_format_and_a_little_is_reported() {
    let converted = fixture("odd/once-a-jpeg.png");
    let read = template_as(&converted, TemplateKind::Auto, Frame::whole((72, 96)));
    assert!(refusal(read).message.contains("speckled"));

    let specks = Ids::from_shape_fn(DIM, |(y, x)| u32::from(x % 4 == 2 && y % 4 == 2));
    let noisy = grid() * 200 + specks;
    let (labels, reading) = template(&npy(&noisy)).unwrap();
    assert!(labels == noisy && reading.warnings[0].contains("48 single pixels"));

    let slanting = Ids::from_shape_fn(DIM, |(y, x)| u32::from((x + y) % 8 == 0));
    assert_eq!(template(&npy(&slanting)).unwrap().1.warnings, [""; 0]);
}

#[test]
fn segments_of_one_pixel_are_not_blends() {
    let each = Ids::from_shape_fn(DIM, |(y, x)| (1 + 32 * y + x) as u32);
    for labels in [each.mapv(|id| 1 + id * id % 251 % 7), each] {
        assert_eq!(template(&npy(&labels)).unwrap().0, labels);
    }
}

#[test]
fn a_template_may_have_the_whole_size_or_the_cropped_one() {
    let frame = open(&fixture("odd/fei.tif")).unwrap().frame();
    for name in ["grid/8-bit.png", "odd/fei.tif", "polygons/qupath.geojson"] {
        assert_eq!(template_as(&fixture(name), TemplateKind::Auto, frame).unwrap().0, grid());
    }
    let error = refusal(template(&npy(&grid().slice(s![..20, ..]).to_owned())));
    assert!(error.message.contains("32 x 20") && error.message.contains("32 x 24"));
    assert_eq!(error.field, Some("crop"));
}

#[test]
fn polygons_have_holes_and_the_smaller_lies_on_top() {
    let square = |from: u32, to: u32| json!([[from, from], [to, from], [to, to], [from, to]]);
    let feature = |name: &str, rings| json!({"properties": {"name": name}, "geometry": {"type": "Polygon", "coordinates": rings}});
    let features = json!({"features": [feature("core", json!([square(1, 3)])), feature("40", json!([square(0, 20), square(6, 16)]))]});
    let (labels, reading) = template(&Source::bytes("a.json", features.to_string())).unwrap();
    assert_eq!([0, 1, 3, 6, 16, 20].map(|at| labels[[at, at]]), [40, 41, 40, 0, 40, 0]);
    assert!(reading.warnings[0].contains("overlap on 4 pixels"));

    let features =
        json!([feature("7", json!([square(0, 9)])), feature("7", json!([square(12, 30)]))]);
    let (_, reading) = template(&Source::bytes("a.json", features.to_string())).unwrap();
    assert!(reading.warnings[0].contains("1 shape(s) repeat an id"));
    assert!(reading.warnings[1].contains("1 polygon(s) reach outside"));

    let line = json!({"type": "LineString", "coordinates": square(0, 9)});
    for (json, cause) in
        [(line, "LineString"), (feature("", json!([square(50, 60)])), "no polygon covers")]
    {
        assert!(
            refusal(template(&Source::bytes("a.json", json.to_string()))).message.contains(cause)
        );
    }
}

#[test]
fn scribbles_and_shapes_keep_their_plain_reading() {
    let frame = Frame::whole(DIM);
    let thin = with_zeros(|x, _| x % 8 == 7).mapv(|id| id.min(2));
    assert_eq!(formats::read_scribbles(&npy(&thin), frame).unwrap(), thin.mapv(|id| id as u8));
    assert_eq!(formats::read_shape(&npy(&thin), frame).unwrap(), thin.mapv(|id| id != 0));
    let on_clear = formats::read_shape(&fixture("drawn/lines-on-clear.png"), frame).unwrap();
    assert_eq!(on_clear, formats::read_shape(&fixture("drawn/white-lines.png"), frame).unwrap());
    assert!(
        refusal(formats::read_scribbles(&fixture("palette/8-bit.png"), frame))
            .message
            .contains("x=16, y=0 is 3")
    );
    assert!(
        refusal(formats::read_shape(&fixture("lossy/drawing.jpg"), frame)).message.contains("JPEG")
    );
}
