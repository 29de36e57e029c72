use std::ops::Range;

use ringcut::formats::{self, ImageStack, Source, StackOptions};
use ringcut::{LabelMap, synth};

use super::Form;

/// A small synthetic stack with its truth.
pub struct Grains {
    /// As PNG files.
    pub images: Vec<Vec<u8>>,
    pub truths: Vec<LabelMap>,
}

impl Grains {
    /// 128 x 96.
    pub fn new(slices: usize) -> Self {
        Self::sized(128, 96, slices)
    }

    pub fn sized(width: usize, height: usize, slices: usize) -> Self {
        Self::of(&synth::Settings { width, height, slices, ..Default::default() })
    }

    pub fn of(settings: &synth::Settings) -> Self {
        let volume = synth::Volume::new(settings);
        let sections = (0..settings.slices).map(|slice| volume.slice(slice));
        let (images, truths) = sections
            .map(|section| (formats::grey_png(section.image.view()).unwrap(), section.truth))
            .unzip();
        Self { images, truths }
    }

    /// A propagate job over all slices, with the first one's truth as its template.
    pub fn form(&self) -> Form {
        self.long_form(self.images.len())
    }

    /// The same over any number of slices.
    pub fn long_form(&self, slices: usize) -> Form {
        self.with_images(self.with_template(Form::new(), 0), 0..slices)
    }

    /// A job that is too costly for the worker of small jobs, and runs for longer than a test waits.
    pub fn endless() -> Form {
        Self::new(3).long_form(2000)
    }

    pub fn with_template(&self, form: Form, slice: usize) -> Form {
        form.file("template", "truth.png", self.template(slice)).text("template_slice", slice)
    }

    /// Past the last slice the stack runs backward, and so on, so that it can be as long as needed.
    pub fn with_images(&self, form: Form, slices: Range<usize>) -> Form {
        let there_and_back = self.images.iter().chain(self.images.iter().rev()).cycle();
        (there_and_back.enumerate().take(slices.end).skip(slices.start))
            .fold(form, |form, (slice, image)| form.file("images", &format!("{slice}.png"), image))
    }

    pub fn template(&self, slice: usize) -> Vec<u8> {
        formats::labels_png(&self.truths[slice]).unwrap()
    }
}

/// From a PNG, TIFF or npy file.
pub fn read_labels(file: Vec<u8>) -> LabelMap {
    let stack = ImageStack::single(Source::bytes("labels", file), &StackOptions::default());
    stack.unwrap().labels(0).unwrap()
}
