use ringcut::{Label, LabelMap, formats};

use crate::support::{Form, Grains, Server, id};

#[test]
fn short_and_long_results_have_tags_and_ranges() {
    let server = Server::start();
    let labels = LabelMap::from_shape_fn((1100, 1000), |(y, x)| {
        Label((100_000 + y / 90 * 20 + x / 70) as u32)
    });
    let image = formats::grey_png(labels.mapv(|label| label.0 as u8).view()).unwrap();
    let form = Form::new().file("template", "t.npy", formats::labels_npy(&labels).unwrap());
    let form =
        form.file("images", "0.png", image).text("template_slice", 0).text("topology", "strict");
    let long = server.run("propagate", &form.text("boundary", "step"));
    let short = server.run("propagate", &Grains::new(1).form());

    for (job, is_streamed) in [(short, false), (long, true)] {
        let path = format!("/v1/jobs/{}/slices/0/labels.npy", id(&job));
        let get = |headers: &[(&str, &str)]| server.request("GET", &path, headers, &[]);
        let whole = get(&[]).expect(200);
        assert_eq!(whole.headers.contains_key("transfer-encoding"), is_streamed);
        let (tag, length) = (whole.header("etag"), whole.body.len());
        get(&[("if-none-match", tag)]).expect(304);
        for (asked, range) in
            [("5-99", 5..100), ("1000-", 1000..length), ("-7", length - 7..length)]
        {
            let part = get(&[("range", &format!("bytes={asked}")), ("if-range", tag)]).expect(206);
            let place = format!("bytes {}-{}/{length}", range.start, range.end - 1);
            assert_eq!(part.header("content-range"), place);
            assert!(part.body == whole.body[range]);
        }
        assert!(get(&[("range", "bytes=5-99"), ("if-range", "\"other\"")]).ok() == whole.body);
        get(&[("range", &format!("bytes={length}-"))]).problem(416, "range_not_satisfiable");
    }
}

#[test]
fn unusual_ranges_and_conditions_get_what_http_allows() {
    let server = Server::start();
    let job = server.run("propagate", &Grains::new(1).form());
    let path = format!("/v1/jobs/{}/slices/0/labels.npy", id(&job));
    let get = |headers: &[(&str, &str)]| server.request("GET", &path, headers, &[]);
    let whole = get(&[]).expect(200);
    for ignored in ["bytes=0-1,5-6", "bytes=9-5", "bytes=-", "bytes=a-b", "lines=0-1"] {
        assert!(get(&[("range", ignored)]).expect(200).body == whole.body, "{ignored}");
    }
    for too_long in ["bytes=-99999999", "bytes=0-18446744073709551615"] {
        assert!(get(&[("range", too_long)]).expect(206).body == whole.body, "{too_long}");
    }
    let empty = get(&[("range", "bytes=-0")]).expect(416);
    assert_eq!(empty.header("content-range"), format!("bytes */{}", whole.body.len()));

    let weak = format!("W/{}", whole.header("etag"));
    for not_the_tag in [&weak, "unquoted", "Mon, 04 Jan 2027 00:00:00 GMT"] {
        get(&[("range", "bytes=0-1"), ("if-range", not_the_tag)]).expect(200);
    }
    get(&[("if-none-match", &format!("\"other\", {weak}"))]).expect(304);
    get(&[("if-none-match", "*")]).expect(200);
}
