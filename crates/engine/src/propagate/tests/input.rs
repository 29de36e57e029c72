use ndarray::{Array2, Array3};

use super::*;
use crate::testing::scenes::grains;

#[test]
fn arrays_give_what_a_stack_gives() {
    let (images, truths) = grains(1, 4);
    let templates = [template(2, &truths[2])];
    let found = arrays(&images, &templates, ADAPTIVE).unwrap().slices.into_iter().map(Slice::from);
    assert!(found.eq(run(&images, &templates, ADAPTIVE)));
}

#[test]
fn bad_input_is_an_error_that_names_it() {
    let image = |dim| Image::grey(Array2::zeros(dim));
    let (two, labels) = ([image((4, 6)), image((4, 6))], LabelMap::default((4, 6)));
    let good = [template(0, &labels)];
    let refusal = |images: &[Image], templates: &[Template], settings| {
        arrays(images, templates, settings).err().unwrap().to_string()
    };
    let mixed = [image((4, 6)), Image::new(Array3::zeros((3, 4, 6)))];
    for (found, wanted) in [
        (refusal(&[], &good, ADAPTIVE), "there is no image"),
        (refusal(&[image((0, 6))], &good, ADAPTIVE), "has no pixels"),
        (refusal(&[image((1, 70_000))], &good, ADAPTIVE), "no side may be longer"),
        (refusal(&[image((4, 6)), image((6, 4))], &good, ADAPTIVE), "image 1 is 4 x 6"),
        (refusal(&mixed, &good, ADAPTIVE), "one is grey"),
        (refusal(&two, &[], ADAPTIVE), "there is no template"),
        (refusal(&two, &[template(0, &labels.t().to_owned())], STRICT), "a template is 4 x 6"),
        (refusal(&two, &[template(2, &labels)], ADAPTIVE), "of slice 2"),
        (refusal(&two, &[unseen(&labels), unseen(&labels)], ADAPTIVE), "the same slice"),
        (refusal(&two, &good, Settings { max_shift: Some(0), ..STRICT }), "max_shift is 0"),
    ] {
        assert!(found.contains(wanted), "{found}");
    }
    assert!(Image::try_from(Array3::zeros((2, 4, 6))).is_err());
}
