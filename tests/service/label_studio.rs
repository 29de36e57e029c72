//! Tests of label_studio.
