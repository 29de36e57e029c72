//! OpenAPI schemas of the types that travel as text.

use utoipa::openapi::{ObjectBuilder, RefOr, Schema, Type};
use utoipa::{PartialSchema, ToSchema};

use super::{Crop, Spacing};

fn text(description: &str, example: &str) -> RefOr<Schema> {
    ObjectBuilder::new()
        .schema_type(Type::String)
        .description(Some(description))
        .examples([example])
        .into()
}

impl PartialSchema for Crop {
    fn schema() -> RefOr<Schema> {
        text("`x,y,width,height` in pixels, or `none`.", "0,0,512,442")
    }
}

impl PartialSchema for Spacing {
    fn schema() -> RefOr<Schema> {
        text("`size`, `x,y` or `x,y,z`, in micrometers or followed by a unit.", "0.25,0.25,1.5 um")
    }
}

impl ToSchema for Crop {}

impl ToSchema for Spacing {}
