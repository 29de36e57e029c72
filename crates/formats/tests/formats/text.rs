//! Label matrices as text.

use ndarray::array;
use ringcut_formats::{self as formats, ErrorKind, Frame, Source, TemplateKind};

use crate::support::{Ids, refusal, template_as};

fn read(text: impl Into<Vec<u8>>) -> formats::Result<Ids> {
    let source = Source::bytes("labels.csv", text.into());
    Ok(template_as(&source, TemplateKind::Auto, Frame::whole((2, 3)))?.0)
}

#[test]
fn every_spelling_gives_the_same_labels() {
    let wanted = array![[5, 5, 1000], [7, 7, 1000]];
    for text in [
        "5 5 1000\n7 7 1000",
        "   5    5 1000 \r\n   7    7 1000 \r\n\r\n",
        "5\t5\t1000\r7\t7\t1000\r",
        "\u{feff}5,5,1000\n7, 7, 1000\n",
        "sep=;\n5,0;5,0;1000,0\n7,0;7,0;1000,0\n;;\n",
        "\"5\",\"5\",\"1000\"\n\"7\",\"7\",\"1000\"\n",
        "# Made by NumPy\n5.0e+00 5.0e+00 1.0e+03\n7.0e+00 7.0e+00 1.0e+03\n",
        "5.000 5.000 1000.000\n7.000 7.000 1000.000\n",
        "Sample 3; etched,,,,\n,,,,\n,5,5,1000,\n,7,7,1000,\n",
        "X0,X1,X2\n5,5,1000\n7,7,1000\n",
        "row,1,2,3\n1,5,5,1000\n2,7,7,1000\n",
        "0,1,2\n5,5,1000\n7,7,1000\n",
        ",0,1,2\n0,5,5,1000\n1,7,7,1000\n",
        "\"\",\"V1\",\"V2\",\"V3\"\n\"1\",5,5,1000\n\"2\",7,7,1000\n",
    ] {
        assert_eq!(read(text), Ok(wanted.clone()), "{text:?}");
    }
    let utf_16 = "\u{feff}5\t5\t1000\r\n7\t7\t1000\r\n".encode_utf16().flat_map(u16::to_le_bytes);
    assert_eq!(read(utf_16.collect::<Vec<_>>()), Ok(wanted));
    assert_eq!(read("1 2 3\n1 2 3"), Ok(array![[1, 2, 3], [1, 2, 3]]));
}

#[test]
fn what_is_unclear_is_refused_with_its_place() {
    for (text, kind, cause) in [
        ("5;5;1.000\n7;7;1.000", ErrorKind::Ambiguous, "line 1 has \"1.000\""),
        ("5,5,1\n7,,7,1", ErrorKind::InvalidLabels, "value 2 on line 2 is empty"),
        ("5 5 1\n7 x 1", ErrorKind::InvalidLabels, "value 2 on line 2 is \"x\""),
        ("5,#N/A,1\n7,7,1", ErrorKind::InvalidLabels, "value 2 on line 1"),
        ("5,5,1\n#N/A,7,1", ErrorKind::InvalidLabels, "value 1 on line 2"),
        ("5,5,1000,ok\n7,7,1000,ok", ErrorKind::InvalidLabels, "value 4 on line 1 is \"ok\""),
        ("5 5 1\n7 7", ErrorKind::InvalidLabels, "line 2 has 2 values"),
        ("5 5 1\n7 7.5 1", ErrorKind::InvalidLabels, "x=1, y=1 is 7.5"),
        ("5 5 1\n7 7 4294967296", ErrorKind::InvalidLabels, "is 4294967296"),
        ("5 5\n7 7\n1 1", ErrorKind::SizeMismatch, "3 rows of 2 numbers"),
        ("Dear colleague", ErrorKind::NotAnImage, "not an image"),
    ] {
        let error = refusal(read(text));
        assert!(error.kind == kind && error.message.contains(cause), "{text:?}: {error}");
    }
}
