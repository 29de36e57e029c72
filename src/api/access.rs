//! Who may call: API keys, and the checks that keep foreign web pages out.

use std::net::SocketAddr;
use std::sync::Arc;

use axum::Router;
use axum::extract::{FromRequestParts, Request, State};
use axum::http::header::{HOST, ORIGIN, WWW_AUTHENTICATE, X_CONTENT_TYPE_OPTIONS};
use axum::http::request::Parts;
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderName, HeaderValue};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use base64::prelude::{BASE64_STANDARD, Engine};
use headers::authorization::{Basic, Bearer};
use headers::{Authorization, HeaderMapExt};
use sha2::{Digest, Sha256};
use tower_http::cors::{AllowHeaders, AllowMethods, CorsLayer};

use crate::runtime::{Caller, Code, Owner, ProblemDetails, Result, Service};

const SHORTEST_KEY: usize = 8;

#[derive(Clone, Default, clap::Args)]
#[command(next_help_heading = "Access")]
pub struct Access {
    /// A key that callers must send, as KEY or OWNER:KEY; repeat for more. Each sees its owner's jobs
    #[arg(long = "api-key", value_name = "KEY", hide_env_values = true)]
    #[arg(value_delimiter = ',', value_parser = parse_key)]
    keys: Vec<ApiKey>,

    /// Listen beyond loopback without keys: whoever reaches the port can read and delete every job
    #[arg(long)]
    allow_anonymous: bool,

    /// A web page that may call the API, such as http://localhost:8081; repeat for more
    #[arg(long = "allow-origin", value_name = "ORIGIN")]
    #[arg(value_delimiter = ',', value_parser = parse_origin)]
    origins: Vec<HeaderValue>,

    /// A host name that the service goes by, beside localhost and addresses; repeat for more
    #[arg(long = "allow-host", value_name = "NAME")]
    #[arg(value_delimiter = ',')]
    hosts: Vec<Authority>,
}

/// Digests are compared, so that the time taken says nothing about a key.
#[derive(Clone)]
struct ApiKey {
    digest: [u8; 32],
    owner: Owner,
}

fn parse_key(text: &str) -> std::result::Result<ApiKey, String> {
    let (owner, key) = text.split_once(':').map_or((None, text), |(owner, key)| (Some(owner), key));
    if key.len() < SHORTEST_KEY {
        return Err(format!(
            "a key has at least {SHORTEST_KEY} characters; try `openssl rand -hex 24`"
        ));
    }
    let digest: [u8; 32] = Sha256::digest(key).into();
    let owner =
        owner.map_or_else(|| format!(":{}", BASE64_STANDARD.encode(&digest[..12])), Into::into);
    Ok(ApiKey { digest, owner: Owner(owner) })
}

fn parse_origin(text: &str) -> std::result::Result<HeaderValue, &'static str> {
    let origin = url::Url::parse(text).map(|url| url.origin()).ok().filter(url::Origin::is_tuple);
    (origin.and_then(|origin| origin.ascii_serialization().try_into().ok()))
        .ok_or("write the scheme, host and port of one site, as in http://localhost:8081")
}

impl Access {
    pub fn has_keys(&self) -> bool {
        !self.keys.is_empty()
    }

    /// The owner of the first key.
    pub fn first_owner(&self) -> Owner {
        self.keys.first().map(|key| key.owner.clone()).unwrap_or_default()
    }

    pub fn check_address(&self, address: SocketAddr) -> anyhow::Result<()> {
        anyhow::ensure!(
            address.ip().to_canonical().is_loopback() || self.has_keys() || self.allow_anonymous,
            "other machines can reach {address}: set --api-key, or accept that with --allow-anonymous"
        );
        Ok(())
    }

    pub(super) fn share_with_origins(&self, router: Router<Service>) -> Router<Service> {
        if self.origins.is_empty() {
            return router;
        }
        let exposed = ["location", "etag", "retry-after", "content-range", "x-request-id"];
        router.layer(
            CorsLayer::new()
                .allow_origin(self.origins.clone())
                .allow_methods(AllowMethods::mirror_request())
                .allow_headers(AllowHeaders::mirror_request())
                .allow_credentials(true)
                .expose_headers(exposed.map(HeaderName::from_static)),
        )
    }

    /// A page can point a name of its own at this machine, and then counts as the same origin.
    /// An address cannot be repointed, and with keys such a page has no credentials.
    fn is_own_host(&self, host: &str) -> bool {
        let Ok(authority) = host.parse::<Authority>() else { return false };
        let name = authority.host();
        (self.has_keys() && self.hosts.is_empty())
            || name.eq_ignore_ascii_case("localhost")
            || name.trim_matches(['[', ']']).parse::<std::net::IpAddr>().is_ok()
            || self.hosts.iter().any(|own| own.host().eq_ignore_ascii_case(name))
    }

    fn check(&self, headers: &HeaderMap) -> Result<()> {
        let host = headers.get(HOST).map(|host| host.to_str().unwrap_or_default());
        if let Some(host) = host.filter(|host| !self.is_own_host(host)) {
            return Err(Code::ForeignHost.because(format!(
                "This service does not go by {host:?}. The operator can add it with --allow-host."
            )));
        }
        let Some(origin) = headers.get(ORIGIN) else { return Ok(()) };
        let site = origin.to_str().ok().and_then(|origin| origin.split_once("://"));
        let is_own =
            site.zip(host).is_some_and(|((_, site), host)| site.eq_ignore_ascii_case(host));
        if is_own || self.origins.contains(origin) {
            return Ok(());
        }
        Err(Code::ForeignOrigin.because(format!(
            "Pages from {origin:?} may not call this service. The operator can add it with --allow-origin."
        )))
    }

    /// With Basic, the key is the password, or the user name if there is no password.
    fn owner(&self, headers: &HeaderMap) -> Option<Owner> {
        if !self.has_keys() {
            return Some(Owner::default());
        }
        let digest = if let Some(bearer) = headers.typed_get::<Authorization<Bearer>>() {
            Sha256::digest(bearer.token())
        } else {
            let basic = headers.typed_get::<Authorization<Basic>>()?;
            Sha256::digest(if basic.password().is_empty() {
                basic.username()
            } else {
                basic.password()
            })
        };
        self.keys.iter().find(|key| key.digest == digest[..]).map(|key| key.owner.clone())
    }
}

pub async fn check_sender(
    State(access): State<Arc<Access>>,
    request: Request,
    next: Next,
) -> Response {
    let mut response = match access.check(request.headers()) {
        Ok(()) => next.run(request).await,
        Err(problem) => problem.into_response(),
    };
    let headers = response.headers_mut();
    headers.insert(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    // An <img> sends no Origin. A listed page that asks with CORS is not held to this.
    headers.insert("cross-origin-resource-policy", HeaderValue::from_static("same-origin"));
    response
}

pub async fn authenticate(
    State(access): State<Arc<Access>>,
    mut request: Request,
    next: Next,
) -> Response {
    if let Some(owner) = access.owner(request.headers()) {
        request.extensions_mut().insert(owner);
        return next.run(request).await;
    }
    // A browser meets Basic with a dialog of its own, which a script that asks for the key does not want.
    let mode = request.headers().get("sec-fetch-mode");
    let is_script = mode.is_some_and(|mode| mode != "navigate");
    let challenge = if is_script { "Bearer realm=\"ringcut\"" } else { "Basic realm=\"ringcut\"" };
    let detail = "Send an API key, as `Authorization: Bearer KEY` or as the password of Basic.";
    ([(WWW_AUTHENTICATE, challenge)], Code::Unauthorized.because(detail)).into_response()
}

impl FromRequestParts<Service> for Caller {
    type Rejection = ProblemDetails;

    async fn from_request_parts(parts: &mut Parts, service: &Service) -> Result<Self> {
        let owner = parts.extensions.get::<Owner>().cloned();
        let owner =
            owner.ok_or_else(|| ProblemDetails::internal("a public route asked for its caller"))?;
        Ok(Self { service: service.clone(), owner })
    }
}
