//! One tap's view of the network. Redirects are followed here, not in `reqwest`, so that each hop meets the host
//! policy and the cookie jar.

use std::sync::{Arc, Mutex, MutexGuard};

use bytes::Bytes;
use reqwest::header::{COOKIE, HeaderMap, HeaderName, HeaderValue, SET_COOKIE, USER_AGENT};
use tap_kernel::{Brake, Code, Error, Limits, Result};
use tokio::sync::Semaphore;
use url::Url;

use crate::failure::Failure;
use crate::message::pairs;
use crate::tape::{Entry, Tape};
use crate::{
    Client, CookieJar, Credentials, Gate, Head, Hosts, Identity, Redirect, Reply, Request, display_url, retry, wall,
};

/// Headers that a tap may not set: they would aim the request at another host, or break its framing.
const RESERVED: [&str; 5] = ["host", "content-length", "transfer-encoding", "connection", "accept-encoding"];

pub struct Network {
    client: Arc<Client>,
    jar: Arc<dyn CookieJar>,
    hosts: Mutex<Hosts>,
    gate: Option<Arc<dyn Gate>>,
    pub limits: Limits,
    /// Whether the tap may change things, so that a request lost on the way has an unknown outcome.
    pub writes: bool,
    pub tape: Option<Arc<Tape>>,
    /// Set in a dry run.
    pub brake: Option<Arc<Brake>>,
    turns: Semaphore,
    trouble: Mutex<Trouble>,
}

/// What went wrong with a tap's requests, whether or not the tap let the error through.
#[derive(Clone, Debug, Default)]
pub struct Trouble {
    /// In order. A failure is forgotten once the same address has answered well, unless it leaves a write in doubt.
    pub failures: Vec<(Url, Error)>,
    /// The last 404 or 410, which is no failure by itself.
    pub missing: Option<Error>,
    pub successes: usize,
    /// Requests other than GET and HEAD that have been sent, and have not been answered.
    pub open_writes: usize,
}

impl Trouble {
    pub fn forget(&mut self, url: &Url) {
        self.failures.retain(|(earlier, error)| earlier != url || error.code == Code::OutcomeUnknown);
    }
}

/// Where the body of a reply goes.
pub(crate) trait Sink {
    fn take(&mut self, chunk: &[u8], head: &Head, limits: &Limits) -> Result<()>;
}

impl Sink for Vec<u8> {
    fn take(&mut self, chunk: &[u8], head: &Head, limits: &Limits) -> Result<()> {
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

struct Checked(Vec<u8>, fn(&Head, usize) -> Result<()>);

impl Sink for Checked {
    fn take(&mut self, chunk: &[u8], head: &Head, limits: &Limits) -> Result<()> {
        self.1(head, self.0.len() + chunk.len())?;
        Sink::take(&mut self.0, chunk, head, limits)
    }
}

impl Network {
    pub fn new(client: Arc<Client>, jar: Arc<dyn CookieJar>, hosts: Hosts, limits: Limits, writes: bool) -> Self {
        let (hosts, (gate, tape, brake, trouble)) = (hosts.into(), Default::default());
        Self { client, jar, hosts, gate, limits, writes, tape, brake, turns: Semaphore::new(limits.requests), trouble }
    }

    #[must_use]
    pub fn with(self, gate: Option<Arc<dyn Gate>>, tape: Option<Arc<Tape>>, brake: Option<Arc<Brake>>) -> Self {
        Self { gate, tape, brake, ..self }
    }

    pub fn hosts(&self) -> MutexGuard<'_, Hosts> {
        self.hosts.lock().expect("nothing panics while it holds the hosts")
    }

    /// Refuses a host that is not the tap's, unless the user allows it now.
    pub async fn admit(&self, url: &Url) -> Result<()> {
        let lacks = self.hosts().lacks(url);
        if let Some(gate) = self.gate.as_ref().filter(|_| lacks)
            && gate.allows(url).await
        {
            self.hosts().grant(url);
        }
        self.hosts().check(url)
    }

    /// Waits for the origin's turn.
    pub async fn pace(&self, url: &Url) -> Result<()> {
        let Some(gate) = &self.gate else { return Ok(()) };
        gate.pace(url).await
    }

    /// Loads a page. Its status is the caller's to judge.
    pub async fn open(&self, request: &Request) -> Result<Reply> {
        self.open_while(request, |_, _| Ok(())).await
    }

    /// `check` sees the reply's size as it grows, and may end it.
    pub async fn open_while(&self, request: &Request, check: fn(&Head, usize) -> Result<()>) -> Result<Reply> {
        let (head, Checked(body, _)) = self.receive(request, || Ok(Checked(vec![], check))).await?;
        Ok(Reply { head, body: Bytes::from(body) })
    }

    /// Fetches data for a tap. Beside the reply comes what is wrong with it: a wall, or an error status.
    pub async fn fetch(&self, request: &Request) -> Result<(Reply, Option<Error>)> {
        let reply = self.open(request).await.inspect_err(|error| self.record(&request.url, Some(error)))?;
        let in_doubt = self.writes && !request.is_safe() && reply.head.status >= 500;
        let fault = wall::fault(&reply, &self.limits)
            .map(|it| if in_doubt { unknown_outcome(&request.method, it) } else { it });
        self.record(&request.url, fault.as_ref());
        Ok((reply, fault))
    }

    pub fn trouble(&self) -> MutexGuard<'_, Trouble> {
        self.trouble.lock().expect("nothing panics while it holds the record")
    }

    pub fn record(&self, url: &Url, failure: Option<&Error>) {
        let mut trouble = self.trouble();
        trouble.forget(url);
        match failure {
            None => trouble.successes += 1,
            // That a thing does not exist is an answer, which a tap may well handle.
            Some(error) if matches!(error.status, Some(404 | 410)) && error.code == Code::HttpStatus => {
                trouble.missing = Some(error.clone());
            }
            Some(error) => trouble.failures.push((url.clone(), error.clone())),
        }
    }

    /// Sends a request, again if that is safe and may help, and gives the last reply.
    pub(crate) async fn receive<S: Sink>(&self, request: &Request, sink: impl Fn() -> Result<S>) -> Result<(Head, S)> {
        if let Some(brake) = self.brake.as_ref().filter(|_| !request.is_safe()) {
            return brake.stop_before(format!("{} {}", request.method, display_url(&request.url))).await;
        }
        let _turn = self.turns.acquire().await;
        let unsafe_write = self.writes && !request.is_safe();
        let mut steps = vec![];
        loop {
            let sink = sink()?;
            self.admit(&request.url).await?;
            self.pace(&request.url).await?;
            self.trouble().open_writes += usize::from(unsafe_write);
            let outcome = self.exchange(request, sink).await;
            self.trouble().open_writes -= usize::from(unsafe_write);
            if let (Some(gate), Ok((head @ Head { status: 429, .. }, _))) = (&self.gate, &outcome) {
                gate.refused(&head.asked, retry::asked_wait(head));
            }
            let tried = steps.len() as u32 + 1;
            let (wait, step) = match &outcome {
                Ok((head, _)) => (retry::wait_after(head, tried), format!("status {}", head.status)),
                Err(failure) => (failure.passing.then(|| retry::back_off(tried)), failure.error.message.clone()),
            };
            match wait.filter(|wait| {
                request.is_safe() && steps.len() + 1 < self.limits.tries && *wait <= self.limits.retry_after
            }) {
                Some(wait) => {
                    steps.push(format!("try {tried}: {step}"));
                    tracing::info!("{step}; trying again in {} ms", wait.as_millis());
                    tokio::time::sleep(wait).await;
                }
                None => {
                    return outcome.map_err(|failure| match failure.sent && unsafe_write {
                        true => unknown_outcome(&request.method, failure.error),
                        false => Error { steps, ..failure.error },
                    });
                }
            }
        }
    }

    async fn exchange<S: Sink>(&self, request: &Request, mut sink: S) -> Result<(Head, S), Failure> {
        let mut hop = request.clone();
        for redirects in 0..=self.limits.redirects {
            let sent = redirects > 0;
            let (mut response, mut entry) =
                self.send(&hop).await.map_err(|it| Failure { sent: it.sent || sent, ..it })?;
            let (status, headers) = (response.status().as_u16(), std::mem::take(response.headers_mut()));
            let head = Head { asked: request.url.clone(), url: hop.url.clone(), redirected: sent, status, headers };
            let location = head.header("location").filter(|_| matches!(status, 301..=303 | 307 | 308));
            let next = location.filter(|_| request.redirect != Redirect::Manual);
            while next.is_none()
                && let Some(chunk) = self.patiently(&hop.url, response.chunk()).await?
            {
                sink.take(&chunk, &head, &self.limits)?;
                entry.as_mut().map(|it| Sink::take(&mut it.body, &chunk, &head, &self.limits)).transpose()?;
            }
            self.tape.iter().for_each(|tape| tape.add(entry.take()));
            match next {
                Some(_) if request.redirect == Redirect::Error => {
                    return Err(broken_redirect(&hop.url, "redirects").into());
                }
                Some(location) => hop = redirected(hop, status, location)?,
                None => return Ok((head, sink)),
            }
        }
        Err(broken_redirect(&request.url, &format!("redirects more than {} times", self.limits.redirects))
            .bound("redirects")
            .into())
    }

    /// Beside the reply comes its entry for the tape, as yet with no body, if one is being recorded.
    async fn send(&self, request: &Request) -> Result<(reqwest::Response, Option<Entry>), Failure> {
        let url = &request.url;
        self.admit(url).await?;
        let sent_body = || String::from_utf8_lossy(request.body.as_deref().unwrap_or_default()).into_owned();
        if let Some(tape) = self.tape.as_ref().filter(|it| it.replays) {
            return Ok((replayed(tape.play(&request.method, url, &sent_body())?), None));
        }
        self.client.resolver.admit(url, self.hosts().is_named(url))?;
        let with_cookies = match request.credentials {
            Credentials::Include => true,
            Credentials::SameOrigin => request.page.as_ref().is_none_or(|page| page.origin() == url.origin()),
            Credentials::Omit => false,
        };
        let mut headers = headers(request)?;
        let Identity { cookies, user_agent } = self.jar.identity(url).await?;
        let own = [(COOKIE, Some(cookies).filter(|it| with_cookies && !it.is_empty())), (USER_AGENT, user_agent)];
        for (name, value) in own.into_iter().filter_map(|(name, value)| Some((name, value?.try_into().ok()?))) {
            headers.entry(name).or_insert(value);
        }
        let method = request.method.parse();
        let method = method.map_err(|_| Error::new(Code::Script, format!("`{}` is not a method", request.method)))?;
        let sent_headers = self.tape.is_some().then(|| pairs(&headers));
        let mut builder = self.client.get()?.request(method, url.clone()).headers(headers);
        if let Some(body) = &request.body {
            builder = builder.body(body.clone());
        }
        let response = self.patiently(url, builder.send()).await?;
        tracing::info!("{} {} {}", request.method, display_url(url), response.status().as_u16());
        let lines = response.headers().get_all(SET_COOKIE).iter();
        let lines: Vec<_> = lines.map(|it| String::from_utf8_lossy(it.as_bytes()).into_owned()).collect();
        if with_cookies && !lines.is_empty() {
            self.jar.store(url, lines).await?;
        }
        let entry = sent_headers.map(|sent_headers| Entry {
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

    async fn patiently<T>(&self, url: &Url, step: impl Future<Output = reqwest::Result<T>>) -> Result<T, Failure> {
        match tokio::time::timeout(self.limits.silence, step).await {
            Ok(outcome) => outcome.map_err(|error| Failure::of(url, &error)),
            Err(_) => Err(Failure::silence(url, self.limits.silence.as_secs_f64())),
        }
    }
}

fn replayed(Entry { status, headers, body, .. }: Entry) -> reqwest::Response {
    let mut response = http::Response::new(body);
    *response.status_mut() = status.try_into().unwrap_or_default();
    let header =
        |(name, value): &(String, String)| Some((name.parse::<HeaderName>().ok()?, value.parse::<HeaderValue>().ok()?));
    response.headers_mut().extend(headers.iter().filter_map(header));
    response.into()
}

/// The tap's headers, over those that a browser adds for a page's request.
fn headers(request: &Request) -> Result<HeaderMap> {
    let mut all = vec![];
    if let Some(page) = request.page.as_ref().filter(|page| page.has_host()) {
        let origin = page.origin().ascii_serialization();
        let same_origin = page.origin() == request.url.origin();
        let path = if same_origin { &page[url::Position::BeforePath..url::Position::AfterQuery] } else { "/" };
        all.push(("referer".to_owned(), format!("{origin}{path}")));
        all.extend((!same_origin || !request.is_safe()).then(|| ("origin".to_owned(), origin)));
    }
    all.extend(request.headers.iter().filter(|(name, _)| !RESERVED.contains(&name.as_str())).cloned());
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
fn redirected(mut request: Request, status: u16, location: &str) -> Result<Request> {
    let mut url = request.url.join(location).map_err(|_| broken_redirect(&request.url, "redirects to no URL"))?;
    if url.fragment().is_none() {
        url.set_fragment(request.url.fragment());
    }
    if (status == 303 && !request.is_safe()) || (status < 303 && request.method == "POST") {
        (request.method, request.body) = ("GET".into(), None);
        request.headers.retain(|(name, _)| !name.starts_with("content-"));
    }
    if url.origin() != request.url.origin() {
        request.headers.retain(|(name, _)| !is_credential(name));
    }
    Ok(Request { url, ..request })
}

/// Whether a header, named in lower case, says who the user is.
pub fn is_credential(name: &str) -> bool {
    let name = name.replace("author", if name.contains("authoriz") { "auth" } else { "" });
    ["auth", "cookie", "csrf", "xsrf", "token", "api-key", "apikey", "secret", "session"]
        .iter()
        .any(|it| name.contains(it))
}

fn broken_redirect(url: &Url, what: &str) -> Error {
    Error::new(Code::Network, format!("{} {what}", display_url(url))).hint("See where the address leads in a browser.")
}

pub fn unknown_outcome(method: &str, cause: Error) -> Error {
    let message = format!("a {method} request may or may not have taken effect: {cause}");
    Error { status: cause.status, ..Error::new(Code::OutcomeUnknown, message) }
}
