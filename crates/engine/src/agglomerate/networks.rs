//! The fitted weights. `cargo xtask fit` writes their file.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use crate::evidence::Network;
use crate::evidence::unet::UNet;

/// For one kind of image. Where one is missing a plain rule stands in: for the first round of a fit,
/// and to show what each earns.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Networks {
    pub pixels: Option<UNet>,
    /// Takes its place where a walk from the other side has given a second opinion.
    pub pixels_between: Option<UNet>,
    pub edges: Option<Network>,
    pub segments: Option<Network>,
    pub links: Option<Network>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Weights {
    /// For segments that fill the image.
    pub tilings: Networks,
    /// For segments on a background.
    pub objects: Networks,
    /// For an image of which nothing has been learned.
    pub unaided: Networks,
}

impl Weights {
    pub fn shipped() -> &'static Self {
        static SHIPPED: LazyLock<Weights> = LazyLock::new(|| {
            postcard::from_bytes(include_bytes!("../../weights/segments.postcard"))
                .expect("valid weights")
        });
        &SHIPPED
    }

    pub fn networks(&self, has_background: bool) -> &Networks {
        if has_background { &self.objects } else { &self.tilings }
    }
}
