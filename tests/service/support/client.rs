use serde_json::Value;
use ureq::http::{HeaderMap, Request};

use super::{Server, eventually, id};

const BOUNDARY: &str = "7d1c9e0b5a3f4c28";

/// A multipart form, and headers to send with it.
#[derive(Clone, Default)]
pub struct Form {
    parts: Vec<u8>,
    headers: Vec<(&'static str, String)>,
}

impl Form {
    pub const MEDIA_TYPE: &str = "multipart/form-data; boundary=7d1c9e0b5a3f4c28";

    pub fn new() -> Self {
        Self::default()
    }

    pub fn file(self, field: &str, name: &str, content: impl AsRef<[u8]>) -> Self {
        self.part(&format!("name=\"{field}\"; filename=\"{name}\""), content.as_ref())
    }

    pub fn text(self, field: &str, value: impl std::fmt::Display) -> Self {
        self.part(&format!("name=\"{field}\""), value.to_string().as_bytes())
    }

    pub fn header(mut self, name: &'static str, value: &str) -> Self {
        self.headers.push((name, value.into()));
        self
    }

    pub fn body(&self) -> Vec<u8> {
        [&self.parts, format!("--{BOUNDARY}--\r\n").as_bytes()].concat()
    }

    fn part(mut self, disposition: &str, content: &[u8]) -> Self {
        let head = format!("--{BOUNDARY}\r\nContent-Disposition: form-data; {disposition}\r\n\r\n");
        self.parts.extend([head.as_bytes(), content, b"\r\n"].concat());
        self
    }
}

pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Reply {
    #[track_caller]
    pub fn expect(self, status: u16) -> Self {
        assert_eq!(self.status, status, "{:.500}", self.text());
        self
    }

    /// The body of a 200.
    #[track_caller]
    pub fn ok(self) -> Vec<u8> {
        self.expect(200).body
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body)
            .unwrap_or_else(|_| panic!("not JSON: {:.500}", self.text()))
    }

    #[track_caller]
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).unwrap_or_else(|| panic!("no {name} header")).to_str().unwrap()
    }

    /// Asserts that this is a problem with that status and code, and returns it.
    #[track_caller]
    pub fn problem(&self, status: u16, code: &str) -> Value {
        let problem = self.json();
        assert_eq!((self.status, problem["code"].as_str()), (status, Some(code)), "{problem}");
        assert_eq!(self.header("content-type"), "application/problem+json");
        problem
    }
}

impl Server {
    pub fn request(
        &self,
        method: &str,
        path: &str,
        headers: &[(&str, &str)],
        body: &[u8],
    ) -> Reply {
        let own = self.headers.iter().map(|(name, value)| (*name, value.as_str()));
        let request = Request::builder().method(method).uri(format!("{}{path}", self.url));
        let request = (own.chain(headers.iter().copied()))
            .fold(request, |request, (name, value)| request.header(name, value));
        let response = match body {
            [] => self.agent.run(request.body(()).unwrap()),
            body => self.agent.run(request.body(body).unwrap()),
        };
        let (parts, mut body) = response.unwrap().into_parts();
        let body = body.with_config().read_to_vec().unwrap();
        Reply { status: parts.status.as_u16(), headers: parts.headers, body }
    }

    pub fn get(&self, path: &str) -> Reply {
        self.request("GET", path, &[], &[])
    }

    /// Posts to `/v1/jobs/{route}`, where the route is a kind or `ID/revise`.
    pub fn submit(&self, route: &str, form: &Form) -> Reply {
        let mut headers = vec![("content-type", Form::MEDIA_TYPE)];
        headers.extend(form.headers.iter().map(|(name, value)| (*name, value.as_str())));
        self.request("POST", &format!("/v1/jobs/{route}"), &headers, &form.body())
    }

    /// The job as it was accepted.
    #[track_caller]
    pub fn enqueue(&self, route: &str, form: &Form) -> Value {
        self.submit(route, form).expect(202).json()
    }

    /// The job once it has succeeded.
    #[track_caller]
    pub fn run(&self, route: &str, form: &Form) -> Value {
        self.succeeded(&self.enqueue(route, form))
    }

    #[track_caller]
    pub fn succeeded(&self, job: &Value) -> Value {
        let job = self.ended(job);
        assert_eq!(job["status"], "succeeded", "{}", job["error"]);
        job
    }

    pub fn ended(&self, job: &Value) -> Value {
        eventually("the job ends", || {
            let path = format!("/v1/jobs/{}", id(job));
            let job = self.request("GET", &path, &[("prefer", "wait=10")], &[]).expect(200).json();
            job["finished_at"].is_string().then_some(job)
        })
    }

    /// The job as it is now.
    pub fn job(&self, job: &Value) -> Value {
        self.get(&format!("/v1/jobs/{}", id(job))).expect(200).json()
    }

    pub fn result(&self, job: &Value, path: &str) -> Reply {
        self.get(&format!("/v1/jobs/{}/{path}", id(job)))
    }

    /// Waits until the job runs and has saved at least this many slices.
    pub fn reached(&self, job: &Value, slices: u64) -> Value {
        eventually("the job is under way", || {
            let job = self.job(job);
            assert!(job["finished_at"].is_null(), "it ended too soon: {job:.500}");
            let done = job["progress"]["done"].as_u64().unwrap();
            (job["status"] == "running" && done >= slices).then_some(job)
        })
    }

    /// The labels, reports and events of a propagate job.
    pub fn everything(&self, job: &Value) -> [Vec<u8>; 3] {
        ["labels.npy", "slices.json", "events.json"].map(|path| self.result(job, path).ok())
    }

    pub fn cancel(&self, job: &Value) -> Reply {
        self.request("POST", &format!("/v1/jobs/{}/cancel", id(job)), &[], &[])
    }

    pub fn delete(&self, job: &Value) -> Reply {
        self.request("DELETE", &format!("/v1/jobs/{}", id(job)), &[], &[])
    }
}
