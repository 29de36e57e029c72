//! What is written reads back. Other people's readers check the same files in `tests/readers`.

use ringcut_engine::labels::Runs;
use ringcut_engine::{Label, LabelMap};
use ringcut_formats::{
    self as formats, ErrorKind, Export, Frame, LabelStack, Source, Spacing, TemplateKind,
};

use crate::support::{Ids, grid, open, planes, refusal, shades, tangles};

struct Slices(Vec<LabelMap>, &'static str);

impl LabelStack for Slices {
    fn slices(&self) -> usize {
        self.0.len()
    }

    fn labels(&self, slice: usize) -> formats::Result<Runs> {
        Ok(Runs::from(&self.0[slice]))
    }

    fn spacing(&self) -> Option<Spacing> {
        "0.004,250,1.5".parse().ok()
    }

    fn image_name(&self, _: usize) -> formats::Result<String> {
        Ok(self.1.into())
    }
}

fn exported(export: Export, stack: &Slices) -> Vec<u8> {
    let mut out = Vec::new();
    export.write(stack, &mut out).unwrap();
    out
}

#[test]
fn any_labels_survive_every_format_that_holds_them() {
    for labels in tangles().map(|ids| ids.mapv(Label)) {
        assert_eq!(formats::unpack_labels(&formats::pack_labels(&labels)).unwrap(), labels);
        for file in [
            formats::labels_tiff(&labels, None).unwrap(),
            formats::labels_npy(&labels).unwrap(),
            formats::regions_geojson(&labels, 0).unwrap(),
            exported(Export::Coco, &Slices(vec![labels.clone()], "a.png")),
        ] {
            let read = formats::read_template(
                &Source::bytes("", file),
                TemplateKind::Labels,
                Frame::whole(labels.dim()),
            );
            assert_eq!(read.unwrap().0, labels);
        }
    }
}

#[test]
fn long_runs_and_many_strips_read_back() {
    for (height, width) in [(700, 300), (3, formats::MAX_SIDE)] {
        let labels =
            LabelMap::from_shape_fn((height, width), |(y, x)| Label((y + x.min(y) / 9) as u32));
        for file in [formats::labels_png(&labels), formats::labels_tiff(&labels, None)] {
            let stack = open(&Source::bytes("", file.unwrap())).unwrap();
            assert_eq!(stack.labels_as(0, TemplateKind::Labels).unwrap(), labels);
        }
    }
}

#[test]
fn outlines_of_a_million_points_read_back() {
    let stairs = |(y, x): (usize, usize)| (1 + (x + y) / 3) as u32;
    let labels = Ids::from_shape_fn((1000, 1000), stairs).mapv(Label);
    let file = Source::bytes("", formats::regions_geojson(&labels, 0).unwrap());
    let read = formats::read_template(&file, TemplateKind::Labels, Frame::whole(labels.dim()));
    assert!(read.unwrap().0 == labels);
}

#[test]
fn png_refuses_ids_that_would_wrap() {
    let widest = grid().mapv(|id| Label(id + 65535 - 12));
    assert_eq!(
        open(&Source::bytes("", formats::labels_png(&widest).unwrap())).unwrap().labels(0).unwrap(),
        widest
    );
    let error = refusal(formats::labels_png(&widest.mapv(|id| Label(id.0 + 1))));
    assert!(error.kind == ErrorKind::TooNarrow && error.message.contains("labels.tif"));
}

#[test]
fn stacks_read_back_with_their_spacing() {
    let stack = Slices((1..7).map(|z| (grid() * z).mapv(Label)).collect(), "");
    for (export, spacing) in
        [(Export::Tiff, stack.spacing()), (Export::Npy, None), (Export::Zip, stack.spacing())]
    {
        let read = open(&Source::bytes("", exported(export, &stack))).unwrap();
        assert_eq!(planes(&read), [1.0, 2.0, 3.0, 4.0, 5.0, 6.0].map(|z| shades() * z));
        assert_eq!(read.reading().spacing, spacing);
    }
}

#[test]
fn planes_of_floats_read_back() {
    let values = shades() / 12.0;
    let read = |file: formats::Result<Vec<u8>>| {
        open(&Source::bytes("", file.unwrap())).unwrap().probability(0).unwrap()
    };
    assert_eq!(read(formats::float_tiff(values.view(), None)), values);
    assert_eq!(read(formats::float_npy(values.t())), values.t());
    assert!(
        (read(formats::unit_png(values.view())) - values).iter().all(|error| error.abs() < 1e-5)
    );
}

#[test]
fn an_overlay_draws_boundaries_on_the_stretched_image() {
    let image = ringcut_engine::Image::grey(shades() * 1000.0);
    let read = |file: formats::Result<Vec<u8>>| {
        open(&Source::bytes("", file.unwrap())).unwrap().image(0).unwrap()
    };
    let shown = read(formats::display_png(&image));
    assert_eq!([shown.plane(0)[[0, 0]], shown.plane(0)[[23, 31]]], [0.0, 255.0]);
    let overlay = read(formats::overlay_png(&image, &grid().mapv(Label)));
    let is_yellow =
        |x: usize| [0, 1, 2].map(|channel| overlay.plane(channel)[[3, x]]) == [255.0, 221.0, 0.0];
    assert!((0..32).filter(|&x| is_yellow(x)).eq([7, 15, 23]));
}

#[test]
fn names_stay_text_in_a_spreadsheet() {
    for (name, cell) in [
        ("=1+1", "'=1+1"),
        ("\t@a", "' @a"),
        ("a;-b,\"c\"", "\"a;'-b,\"\"c\"\"\""),
        ("a-1.png", "a-1.png"),
    ] {
        let table =
            String::from_utf8(exported(Export::Regions, &Slices(vec![grid().mapv(Label)], name)))
                .unwrap();
        assert!(table.ends_with(&format!(",{cell}\n")), "{table}");
    }
}
