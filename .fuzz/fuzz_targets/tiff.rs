//! TIFF: directories, strips and tiles, and the metadata of ImageJ, OME, tifffile, FEI and Zeiss.
#![no_main]

use libfuzzer_sys::{Corpus, fuzz_target};
use ringcut_fuzz::{is_tiff, read_every_way};

fuzz_target!(|bytes: &[u8]| -> Corpus {
    if !is_tiff(bytes) {
        return Corpus::Reject;
    }
    read_every_way(bytes);
    Corpus::Keep
});
