//! Reads and writes files through the library. `make_fixtures.py` says what each fixture is.

mod images;
mod order;
mod parts;
mod stacks;
mod support;
mod templates;
mod text;
mod writers;
