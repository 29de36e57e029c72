//! What the targets that read images share.

use ringcut::formats::{self, Error, ErrorKind, ImageStack, Source, StackOptions, TemplateKind};

/// Larger slices are valid but slow, and run no other code.
const MOST_PIXELS: usize = 1 << 16;

pub fn is_tiff(bytes: &[u8]) -> bool {
    bytes.starts_with(b"II") || bytes.starts_with(b"MM")
}

/// Bad input must be blamed on the input, never on the machine.
pub fn accepted<T>(result: Result<T, Error>) -> Option<T> {
    result.inspect_err(|error| assert_ne!(error.kind, ErrorKind::Io, "{error}")).ok()
}

/// Reads a file as a stack, as probabilities, as a template and as the sampler's inputs.
pub fn read_every_way(bytes: &[u8]) {
    let source = Source::bytes("file", bytes.to_vec());
    let whole = StackOptions { crop: Some(formats::Crop::None), ..StackOptions::default() };
    let chosen = StackOptions { channel: Some(0), time: Some(0), ..whole.clone() };
    let open = |options| accepted(ImageStack::open(vec![source.clone()], options));
    let Some(stack) = open(&whole).or_else(|| open(&chosen)) else { return };
    if stack.dim().0 * stack.dim().1 > MOST_PIXELS {
        return;
    }
    if let Some(image) = accepted(stack.image(stack.slices() - 1)) {
        assert_eq!(image.dim(), stack.dim());
    }
    accepted(stack.probability(0));
    accepted(formats::read_shape(&source, stack.frame()));
    let kinds = [TemplateKind::Auto, TemplateKind::Boundaries, TemplateKind::Colors];
    let kind = kinds[bytes.len() % kinds.len()];
    if let Some((labels, _)) = accepted(formats::read_template(&source, kind, stack.frame())) {
        assert_eq!(labels.dim(), stack.dim());
    }
}
