//! Slice order from file names.

use ringcut_formats::{ImageStack, Order, StackOptions};

use crate::support::fixture;

/// The names in slice order, and the warnings.
fn arranged(names: &str, order: Order) -> (String, String) {
    let file = fixture("grid/8-bit.png");
    let files = names.split(' ').map(|name| file.part(name, 0, u64::MAX)).collect();
    let stack = ImageStack::open(files, &StackOptions { order: Some(order), ..Default::default() })
        .unwrap();
    (stack.reading().files.join(" "), stack.warnings().join("\n"))
}

#[test]
fn names_decide_only_when_the_upload_order_is_an_accident() {
    for (sent, wanted, warning) in [
        ("b.png c.png a.png", "b.png c.png a.png", ""),
        ("s1 s2 s3", "s1 s2 s3", ""),
        ("s2.png s3.PNG s1.png", "s1.png s2.png s3.PNG", ""),
        ("s10 s11 s9", "s9 s10 s11", ""),
        ("s10 s9", "s9 s10", ""),
        ("s10.png s1.png", "s1.png s10.png", ""),
        ("run7_z2 run7_z0 run7_z1", "run7_z0 run7_z1 run7_z2", ""),
        ("z0.25.tif z0.5.tif z0.75.tif z1.0.tif", "z0.25.tif z0.5.tif z0.75.tif z1.0.tif", ""),
        ("s10 s20 s30", "s10 s20 s30", ""),
        ("s3 s2 s1", "s3 s2 s1", "descending"),
        ("s1 s2 s5", "s1 s2 s5", "between s2 and s5"),
        ("s2 s1 s0 s1 s2", "s2 s1 s0 s1 s2", "repeat"),
        ("a10_0958 a9_0957", "a9_0957 a10_0958", "more than one number"),
    ] {
        let (found, warnings) = arranged(sent, Order::Auto);
        assert_eq!(found, wanted);
        assert!(
            warnings.contains(warning) && warnings.is_empty() == warning.is_empty(),
            "{sent}: {warnings}"
        );
    }
}

#[test]
fn the_field_overrides() {
    assert_eq!(arranged("s10 s11 s9", Order::Upload).0, "s10 s11 s9");
    assert_eq!(arranged("s10 s11 s9", Order::Reverse).0, "s11 s10 s9");
    assert_eq!(arranged("s3 s2 s1", Order::Name), ("s1 s2 s3".into(), String::new()));
    assert_eq!(arranged("b10 a b9", Order::Name).0, "a b9 b10");
}
