//! Sends one tap's requests. Redirects are followed here, not in `reqwest`, so that the host policy and the cookie jar
//! apply to each hop.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use parking_lot::{Mutex, MutexGuard};
use reqwest::header::{ACCEPT_ENCODING, COOKIE, HeaderMap, HeaderName, HeaderValue, RANGE, SET_COOKIE, USER_AGENT};
use tap_base::credentials::is_credential_header;
use tap_base::{Code, Error, Limits, Progress, Result};
use tokio::io::AsyncBufReadExt;
use tokio::sync::Semaphore;
use url::Url;

use crate::failure::Failure;
use crate::message::pairs;
use crate::policy::NoPolicy;
use crate::tape::{Tape, TapeEntry};
use crate::{
    Attempt, AttemptKind, Client, CookieJar, Credentials, Effects, Head, Hosts, Identity, MemoryJar, Redirect, Reply,
    Request, RequestHistory, RequestPolicy, content_encoding, display_url, retry, wall,
};

/// Headers that a tap may not set: they would aim the request at another host, or break its framing.
const RESERVED_HEADERS: [&str; 5] = ["host", "content-length", "transfer-encoding", "connection", "accept-encoding"];

pub struct NetworkConfig {
    pub client: Arc<Client>,
    pub jar: Arc<dyn CookieJar>,
    pub hosts: Hosts,
    pub policy: Arc<dyn RequestPolicy>,
    pub limits: Limits,
    pub effects: Effects,
    /// Set if the run is recorded or replayed.
    pub tape: Option<Arc<Tape>>,
    pub progress: Progress,
}

/// The HTTP client of one tap, which applies its host policy, cookies, limits and retries.
pub struct Network {
    client: Arc<Client>,
    jar: Arc<dyn CookieJar>,
    hosts: Mutex<Hosts>,
    policy: Arc<dyn RequestPolicy>,
    pub limits: Limits,
    pub effects: Effects,
    pub tape: Option<Arc<Tape>>,
    pub progress: Progress,
    /// Limits the number of concurrent requests.
    slots: Semaphore,
    history: Mutex<RequestHistory>,
}

/// Where the body of a reply goes.
pub(crate) trait Sink {
    fn write_chunk(&mut self, chunk: &[u8], head: &Head, limits: &Limits) -> Result<()>;
}

impl Sink for Vec<u8> {
    fn write_chunk(&mut self, chunk: &[u8], head: &Head, limits: &Limits) -> Result<()> {
        if self.len() + chunk.len() > limits.reply.bytes() {
            let message = format!("the reply from {} is larger than {}", display_url(&head.url), limits.reply);
            return Err(Error::new(Code::Limit, message)
                .hint("Save a large file with download(url, {save: true}).")
                .bound("reply"));
        }
        self.extend_from_slice(chunk);
        Ok(())
    }
}

/// A sink that buffers the body, and shows each chunk to a function first.
struct WatchedBody<'a> {
    body: Vec<u8>,
    watch: &'a (dyn Fn(Chunk) -> Result<()> + Sync),
}

/// A part of a reply's body, as it arrives.
pub struct Chunk<'a> {
    pub head: &'a Head,
    /// How many bytes came before it. A retry begins again at 0.
    pub offset: usize,
    pub bytes: &'a [u8],
}

impl Sink for WatchedBody<'_> {
    fn write_chunk(&mut self, chunk: &[u8], head: &Head, limits: &Limits) -> Result<()> {
        (self.watch)(Chunk { head, offset: self.body.len(), bytes: chunk })?;
        self.body.write_chunk(chunk, head, limits)
    }
}

impl Network {
    pub fn new(NetworkConfig { client, jar, hosts, policy, limits, effects, tape, progress }: NetworkConfig) -> Self {
        let (hosts, slots) = (hosts.into(), Semaphore::new(limits.requests));
        Self { client, jar, hosts, policy, limits, effects, tape, progress, slots, history: Mutex::default() }
    }

    /// A client for our own requests to an address that the user has given: any host, no cookies and no rate limit.
    pub fn unrestricted(client: Client) -> Self {
        Self::new(NetworkConfig {
            client: client.into(),
            jar: Arc::<MemoryJar>::default(),
            hosts: Hosts::default(),
            policy: Arc::new(NoPolicy),
            limits: Limits::current(),
            effects: Effects::default(),
            tape: None,
            progress: Progress::default(),
        })
    }

    pub fn hosts(&self) -> MutexGuard<'_, Hosts> {
        self.hosts.lock()
    }

    /// Refuses a host that is not in the tap's allowlist, unless the user allows it now.
    pub async fn admit(&self, url: &Url) -> Result<()> {
        let needs_grant = self.hosts().needs_grant(url);
        if needs_grant && self.policy.allows(url).await {
            self.hosts().grant(url);
        }
        self.hosts().check(url)
    }

    /// Holds back every run's requests to one of the tap's origins, as its site has asked.
    pub async fn back_off(&self, url: &Url, wait: Duration) -> Result<()> {
        self.hosts().check(url)?;
        self.policy.back_off(url, wait).await;
        Ok(())
    }

    /// Runs a browser's navigation under the tap's policy, and keeps its failure in the history.
    pub async fn navigate<T>(&self, url: &Url, navigation: impl Future<Output = Result<T>>) -> Result<T> {
        if url.as_str() == "about:blank" {
            return navigation.await;
        }
        self.admit(url).await?;
        self.policy.rate_limit(url).await?;
        let result = navigation.await;
        match &result {
            Ok(_) => self.history().forget(url),
            Err(error) if matches!(error.code, Code::Network | Code::Timeout) => {
                self.record_failure(&Request::get(url.clone()), error);
            }
            Err(_) => {}
        }
        result
    }

    /// Loads a page. An error status is left for the caller to check.
    pub async fn open(&self, request: &Request) -> Result<Reply> {
        self.open_watched(request, &|_| Ok(())).await
    }

    /// Like `open`, but calls `watch` with each part of the body. An error from `watch` aborts the request.
    pub async fn open_watched(&self, request: &Request, watch: &(dyn Fn(Chunk) -> Result<()> + Sync)) -> Result<Reply> {
        let (head, WatchedBody { body, .. }) =
            self.receive(request, || Ok(WatchedBody { body: vec![], watch })).await?;
        Ok(Reply { head, body: Bytes::from(body) })
    }

    /// Fetches data for a tap. Returns the reply, and an error too if it is a wall or has an error status.
    pub async fn fetch(&self, request: &Request) -> Result<(Reply, Option<Error>)> {
        let reply = self.open(request).await.inspect_err(|error| self.record_failure(request, error))?;
        let error = self.record_reply(request, &reply);
        Ok((reply, error))
    }

    /// Records a reply that should hold data. Returns an error if it is a wall or has an error status.
    pub(crate) fn record_reply(&self, request: &Request, reply: &Reply) -> Option<Error> {
        let (status, is_write) = (reply.head.status, self.effects.counts_as_write(&request.method));
        let error = wall::reply_error(reply, &self.limits)
            .map(|error| if is_write && status >= 500 { unknown_outcome(&request.method, error) } else { error });
        self.record(Attempt {
            status: Some(status),
            error: error.clone(),
            is_write,
            ..Attempt::of(AttemptKind::Fetch, request)
        });
        error
    }

    pub fn history(&self) -> MutexGuard<'_, RequestHistory> {
        self.history.lock()
    }

    pub fn record(&self, attempt: Attempt) {
        if attempt.is_write {
            self.effects.write_log.begin();
            self.effects.write_log.ended().push(attempt.clone());
        }
        self.history().add(attempt);
    }

    /// Records a request that got no reply.
    pub fn record_failure(&self, request: &Request, error: &Error) {
        let is_write = error.code == Code::OutcomeUnknown;
        self.record(Attempt { error: Some(error.clone()), is_write, ..Attempt::of(AttemptKind::Fetch, request) });
    }

    /// Sends a request, retries it if that is safe and may help, and returns the last reply.
    pub(crate) async fn receive<S: Sink>(&self, request: &Request, sink: impl Fn() -> Result<S>) -> Result<(Head, S)> {
        if self.effects.is_read_only {
            let Request { method, url, headers, body, .. } = request;
            crate::check_read_only(method, url, headers, body.as_deref().unwrap_or_default())?;
        }
        if !request.is_safe() {
            self.effects.before_step(|| format!("{} {}", request.method, display_url(&request.url))).await;
        }
        let _slot = self.slots.acquire().await;
        let is_write = self.effects.counts_as_write(&request.method);
        let mut steps = vec![];
        loop {
            let sink = sink()?;
            self.admit(&request.url).await?;
            self.policy.rate_limit(&request.url).await?;
            if is_write {
                self.effects.write_log.begin();
            }
            self.history().open_writes += usize::from(is_write);
            let result = self.exchange(request, sink).await;
            self.history().open_writes -= usize::from(is_write);
            if let Ok((head, _)) = &result
                && head.is_rate_limit()
            {
                self.policy.refused(&head.asked, retry::retry_after(head));
            }
            let tried = steps.len() as u32 + 1;
            let (wait, step) = match &result {
                Ok((head, _)) => (retry::retry_delay(head, tried), format!("status {}", head.status)),
                Err(failure) => (failure.is_transient.then(|| retry::backoff(tried)), failure.error.message.clone()),
            };
            match wait.filter(|wait| {
                request.is_safe() && steps.len() + 1 < self.limits.tries && *wait <= self.limits.retry_after
            }) {
                Some(wait) => {
                    steps.push(format!("try {tried}: {step}"));
                    tracing::info!("{step}; trying again in {} ms", wait.as_millis());
                    self.progress.report(|| format!("trying again in {} s", wait.as_secs_f64().ceil()));
                    tokio::time::sleep(wait).await;
                }
                None => {
                    return result.map_err(|failure| {
                        if failure.maybe_sent && is_write {
                            unknown_outcome(&request.method, failure.error)
                        } else {
                            Error { steps, ..failure.error }
                        }
                    });
                }
            }
        }
    }

    /// Makes one attempt at a request: follows its redirects, and streams the final body into `sink`.
    async fn exchange<S: Sink>(&self, request: &Request, mut sink: S) -> Result<(Head, S), Failure> {
        let after_sending = |error: Error| Failure { maybe_sent: true, ..error.into() };
        if let Some(Reply { head, body }) = self.jar.send_itself(request).await.map_err(after_sending)? {
            tracing::info!("{} {} {}", request.method, display_url(&request.url), head.status);
            return sink.write_chunk(&body, &head, &self.limits).map(|()| (head, sink)).map_err(after_sending);
        }
        let mut hop = request.clone();
        for redirects in 0..=self.limits.redirects {
            let is_redirected = redirects > 0;
            let (mut response, mut entry) = self
                .send(&hop)
                .await
                .map_err(|failure| Failure { maybe_sent: failure.maybe_sent || is_redirected, ..failure })?;
            let (status, mut headers) = (response.status().as_u16(), std::mem::take(response.headers_mut()));
            let codings = content_encoding::take_codings(&mut headers);
            let head =
                Head { asked: request.url.clone(), url: hop.url.clone(), redirected: is_redirected, status, headers };
            let location = head.header("location").filter(|_| matches!(status, 301..=303 | 307 | 308));
            let next = location.filter(|_| request.redirect != Redirect::Manual);
            if next.is_none() {
                let mut body = self
                    .with_timeout(&hop.url, content_encoding::decoded(response, codings), Failure::connection_lost)
                    .await?;
                while let chunk @ [_, ..] =
                    self.with_timeout(&hop.url, body.fill_buf(), Failure::connection_lost).await?
                {
                    let written = sink.write_chunk(chunk, &head, &self.limits);
                    // The server has answered, so a failure to store the reply still counts as sent.
                    written.map_err(after_sending)?;
                    if let Some(entry) = &mut entry {
                        entry.body.write_chunk(chunk, &head, &self.limits).map_err(after_sending)?;
                    }
                    let length = chunk.len();
                    body.consume(length);
                }
            }
            if let Some(tape) = &self.tape {
                tape.add(entry);
            }
            match next {
                Some(_) if request.redirect == Redirect::Error => {
                    return Err(after_sending(redirect_error(&hop.url, "redirects")));
                }
                Some(location) => hop = next_hop(hop, status, location).map_err(after_sending)?,
                None => return Ok((head, sink)),
            }
        }
        let what = format!("redirects more than {} times", self.limits.redirects);
        Err(after_sending(redirect_error(&request.url, &what).bound("redirects")))
    }

    /// Sends one hop. If the run is being recorded, it also returns the tape entry, whose body is still empty.
    async fn send(&self, request: &Request) -> Result<(reqwest::Response, Option<TapeEntry>), Failure> {
        let url = &request.url;
        self.admit(url).await?;
        let sent_body = || String::from_utf8_lossy(request.body.as_deref().unwrap_or_default()).into_owned();
        if let Some(tape) = self.tape.as_ref().filter(|tape| tape.replays) {
            return Ok((replayed_response(tape.play(&request.method, url, &sent_body())?), None));
        }
        self.client.resolver.admit(url, self.hosts().is_named(url))?;
        let with_cookies = match request.credentials {
            Credentials::Include => true,
            Credentials::SameOrigin => request.page.as_ref().is_none_or(|page| page.origin() == url.origin()),
            Credentials::Omit => false,
        };
        let with_cookies = with_cookies && self.hosts().check_login(url).is_ok();
        let mut headers = request_headers(request)?;
        let Identity { cookies, user_agent } = self.jar.identity(url).await?;
        let from_jar =
            [(COOKIE, Some(cookies).filter(|cookies| with_cookies && !cookies.is_empty())), (USER_AGENT, user_agent)];
        for (name, value) in from_jar.into_iter().filter_map(|(name, value)| Some((name, value?.try_into().ok()?))) {
            headers.entry(name).or_insert(value);
        }
        let method = request.method.parse();
        let method = method.map_err(|_| Error::new(Code::Script, format!("`{}` is not a method", request.method)))?;
        let sent_headers = self.tape.is_some().then(|| pairs(&headers));
        // Part of a compressed reply could not be decoded.
        if !headers.contains_key(RANGE) {
            headers.insert(ACCEPT_ENCODING, HeaderValue::from_static(content_encoding::ACCEPTED));
        }
        self.client.first_url.get_or_init(|| url.clone());
        let mut builder = self.client.get()?.request(method, url.clone()).headers(headers);
        if let Some(body) = &request.body {
            builder = builder.body(body.clone());
        }
        let response = self.with_timeout(url, builder.send(), Failure::of).await?;
        tracing::info!("{} {} {}", request.method, display_url(url), response.status().as_u16());
        let lines = response.headers().get_all(SET_COOKIE).iter();
        let lines: Vec<_> = lines.map(|line| String::from_utf8_lossy(line.as_bytes()).into_owned()).collect();
        if with_cookies && !lines.is_empty() {
            self.jar.store(url, lines).await?;
        }
        let entry = sent_headers.map(|sent_headers| TapeEntry {
            method: request.method.clone(),
            url: url.clone(),
            sent_headers,
            sent_body: sent_body(),
            status: response.status().as_u16(),
            headers: pairs(response.headers()),
            body: vec![],
        });
        Ok((response, entry))
    }

    /// Runs one step of an exchange under the `silence` limit.
    async fn with_timeout<T, E>(
        &self,
        url: &Url,
        step: impl Future<Output = Result<T, E>>,
        to_failure: fn(&Url, &E) -> Failure,
    ) -> Result<T, Failure> {
        match tokio::time::timeout(self.limits.silence, step).await {
            Ok(result) => result.map_err(|error| to_failure(url, &error)),
            Err(_) => Err(Failure::timeout(url, self.limits.silence.as_secs_f64())),
        }
    }
}

fn replayed_response(TapeEntry { status, headers, body, .. }: TapeEntry) -> reqwest::Response {
    let mut response = http::Response::new(body);
    *response.status_mut() = status.try_into().unwrap_or_default();
    let header =
        |(name, value): &(String, String)| Some((name.parse::<HeaderName>().ok()?, value.parse::<HeaderValue>().ok()?));
    response.headers_mut().extend(headers.iter().filter_map(header));
    response.into()
}

/// The headers that a browser would add to a page's request, overridden by the tap's own.
fn request_headers(request: &Request) -> Result<HeaderMap> {
    let mut all = vec![];
    if let Some(page) = request.page.as_ref().filter(|page| page.has_host()) {
        let origin = page.origin().ascii_serialization();
        let same_origin = page.origin() == request.url.origin();
        let path = if same_origin { &page[url::Position::BeforePath..url::Position::AfterQuery] } else { "/" };
        let is_downgrade = page.scheme() == "https" && request.url.scheme() != "https";
        all.extend((!is_downgrade).then(|| ("referer".to_owned(), format!("{origin}{path}"))));
        all.extend((!same_origin || !request.is_safe()).then(|| ("origin".to_owned(), origin)));
    }
    all.extend(request.headers.iter().filter(|(name, _)| !RESERVED_HEADERS.contains(&name.as_str())).cloned());
    if request.body.is_none() && matches!(request.method.as_str(), "POST" | "PUT") {
        all.push(("content-length".into(), "0".into()));
    }
    let mut headers = HeaderMap::new();
    for (name, value) in all {
        let invalid = || Error::new(Code::Script, format!("the header `{name}` holds a character that HTTP forbids"));
        let value = HeaderValue::try_from(value).map_err(|_| invalid())?;
        headers.insert(HeaderName::try_from(&name).map_err(|_| invalid())?, value);
    }
    Ok(headers)
}

/// The next hop, by the Fetch standard's rules.
fn next_hop(mut request: Request, status: u16, location: &str) -> Result<Request> {
    let mut url = request.url.join(location).map_err(|_| redirect_error(&request.url, "redirects to no URL"))?;
    if url.fragment().is_none() {
        url.set_fragment(request.url.fragment());
    }
    if (status == 303 && !request.is_safe()) || (status < 303 && request.method == "POST") {
        (request.method, request.body) = ("GET".into(), None);
        request.headers.retain(|(name, _)| !name.starts_with("content-"));
    }
    if url.origin() != request.url.origin() {
        request.headers.retain(|(name, _)| !is_credential_header(name));
    } else if url.username().is_empty() {
        _ = (url.set_username(request.url.username()), url.set_password(request.url.password()));
    }
    Ok(Request { url, ..request })
}

fn redirect_error(url: &Url, what: &str) -> Error {
    Error::new(Code::Network, format!("{} {what}", display_url(url))).hint("See where the address leads in a browser.")
}

/// The error for a write that failed after it may have reached the server.
pub fn unknown_outcome(method: &str, cause: Error) -> Error {
    let message = format!("a {method} request may or may not have taken effect: {cause}");
    Error { status: cause.status, ..Error::new(Code::OutcomeUnknown, message) }
}
