//! The kernel of a registered program. It checks the tap's hosts around each call, since the program checks nothing.

use std::collections::BTreeMap;
use std::sync::Arc;

use async_trait::async_trait;
use parking_lot::Mutex;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use tap_base::{Code, Error, Result};
use tap_kernel::optional::{ApiCall, Cookies, DialogAnswer, Dialogs, IdleWait, NetworkIdle, Traffic, Upload, Uploads};
use tap_kernel::{
    Capabilities, EvalResult, Evidence, Kernel, KeyAction, KeyEvent, Markup, NavResult, Navigation, Pointer,
    PointerAction, Primitive, ScreenshotOptions, Script, keys,
};
use tap_net::wall::PageSnapshot;
use tap_net::{Attempt, AttemptKind, Cookie, Head, Network, cookie_site, display_url, parse_url};
use url::Url;

use crate::client::{Client, Declared, Override};
use crate::jar::ProgramJar;

/// An expression for the origin that a document belongs to. A blank one belongs to whoever made it.
const DOCUMENT_ORIGIN: &str = r#"(location.host ? location.protocol + "//" + location.host : location.protocol === "file:" ? "file://" : self.origin)"#;
/// Begins the result of a script that did not run, because its document's origin has yet to be checked.
const UNCHECKED: &str = "\0origin:";

pub struct ExternalKernel {
    client: Arc<Client>,
    jar: Arc<ProgramJar>,
    declared: Declared,
    network: Arc<Network>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The origins that have been found to be among the tap's hosts.
    allowed_origins: Vec<String>,
    has_used_tab: bool,
    /// The tap's last `nav`, unless an input may have led elsewhere since.
    visit: Option<Head>,
    /// Whether the tap has run a script since its last `nav`.
    has_read_page: bool,
    has_input: bool,
    has_unseen_writes: bool,
}

/// What `page/snapshot.js` returns.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Described {
    url: Url,
    status: Option<u16>,
    content_type: String,
    html: String,
}

impl ExternalKernel {
    pub fn new(jar: Arc<ProgramJar>, declared: Declared, network: Arc<Network>) -> Self {
        Self { client: jar.client.clone(), jar, declared, network, state: Mutex::default() }
    }

    fn has(&self, primitive: Primitive) -> bool {
        self.declared.kernel.contains(&primitive)
    }

    fn overrides(&self, capability: Override) -> bool {
        self.declared.overrides.contains(&capability)
    }

    /// Comes before each use of the tab.
    fn use_tab(&self, primitive: Primitive) -> Result<()> {
        if !self.has(primitive) {
            return Err(Error::unsupported(json!(primitive).as_str().unwrap_or_default(), &self.client.name));
        }
        self.state.lock().has_used_tab = true;
        let had_page = std::mem::replace(&mut self.client.state.lock().has_page, true);
        if !had_page && primitive != Primitive::Nav && self.has(Primitive::Nav) {
            self.client.note("no page is open, so this ran on a blank one".into());
        }
        Ok(())
    }

    /// Runs a script only in a document of the tap's hosts. The check is part of the same expression, so the page cannot
    /// navigate between the two.
    async fn eval_checked(&self, script: &Script) -> Result<EvalResult> {
        let hosts = self.network.hosts().of_pages();
        if hosts.is_any() {
            return self.client.eval(script).await;
        }
        loop {
            let allowed = self.state.lock().allowed_origins.clone();
            let is_unchecked: Vec<_> = ["null".into()]
                .iter()
                .chain(&allowed)
                .map(|origin| format!("{DOCUMENT_ORIGIN} !== {}", json!(origin)))
                .collect();
            // On the script's first line, so that the line numbers in its errors stay right.
            let source =
                format!("{} ? {} + {DOCUMENT_ORIGIN} : {}", is_unchecked.join(" && "), json!(UNCHECKED), script.source);
            let result = self.client.eval(&Script { source, frame: script.frame.clone(), ..*script }).await?;
            let EvalResult::Text(text) = &result else { return Ok(result) };
            let Some(origin) = text.strip_prefix(UNCHECKED) else { return Ok(result) };
            if allowed.iter().any(|known| known == origin) {
                return Err(self.client.invalid_answer("eval", "it is not what the script gives"));
            }
            hosts.check_page(&parse_url(origin, None)?)?;
            self.state.lock().allowed_origins.push(origin.into());
        }
    }

    /// Fails if the open page is not among the tap's hosts. A device with no `eval` has no page to check.
    async fn check_page(&self, yields: bool) -> Result<()> {
        if self.has(Primitive::Eval) && !self.network.hosts().of_pages().is_any() {
            self.eval_checked(&Script { source: r#""""#.into(), yields, ..Script::default() }).await?;
        }
        Ok(())
    }

    /// Sends a click, a key, a file or a dialog's answer. The page may answer any of them with a write.
    async fn input(&self, method: &str, params: Value) -> Result<()> {
        self.check_page(method == "dialog").await?;
        {
            let mut state = self.state.lock();
            (state.has_input, state.visit) = (true, None);
        }
        self.note_possible_write();
        self.client.call::<IgnoredAny>(method, params).await.map(drop)
    }

    fn note_possible_write(&self) {
        if self.network.effects.is_write {
            self.network.effects.write_log.begin();
            self.state.lock().has_unseen_writes = true;
        }
    }

    /// The result of one of our own scripts. `None` if there is no page, or it cannot answer.
    async fn look(&self, script: Script) -> Result<Option<String>> {
        if !self.has(Primitive::Eval) || !self.client.state.lock().has_page {
            return Ok(None);
        }
        Ok(match self.eval_checked(&script).await? {
            EvalResult::Text(text) => Some(text),
            EvalResult::Lost | EvalResult::Dialog => None,
        })
    }

    /// The open page's address, for an operation that dismisses a dialog in its way.
    async fn page_url(&self) -> Result<Option<Url>> {
        let href = self.look(Script { source: "location.href".into(), ..Script::default() }).await?;
        Ok(href.and_then(|href| href.parse().ok()))
    }
}

#[async_trait]
impl Kernel for ExternalKernel {
    fn capabilities(&self) -> Capabilities {
        Capabilities {
            runtime: self.client.name.clone(),
            kernel: Primitive::with_hosts(&self.declared.kernel),
            scripts: self.declared.scripts.unwrap_or(true),
            tracks_writes: false,
        }
    }

    async fn nav(&self, to: Navigation) -> Result<NavResult> {
        let base = if Url::parse(&to.url).is_ok() { None } else { self.page_url().await? };
        let url = parse_url(&to.url, base.as_ref())?;
        let navigation = async {
            self.use_tab(Primitive::Nav)?;
            self.jar.note_cookies_left_behind(&url);
            self.client.call::<NavResult>("nav", json!({ "url": url })).await
        };
        let result = self.network.navigate(&url, navigation).await?;
        tracing::info!("nav {} {}", display_url(&result.url), json!(result.status));
        if result.url.scheme() != "about" {
            self.client.state.lock().visited_sites.insert(cookie_site(&result.url));
            self.network.hosts().of_pages().check_page(&result.url)?;
        }
        let visit = Head::new(url.clone(), result.url.clone(), result.status.unwrap_or(200), []);
        let attempt = Attempt::new(AttemptKind::Visit, "GET", &url, &[]);
        self.network.record(Attempt { status: result.status, error: visit.status_error(), ..attempt });
        let mut state = self.state.lock();
        (state.visit, state.has_read_page) = (Some(visit), false);
        Ok(result)
    }

    async fn eval(&self, script: Script) -> Result<EvalResult> {
        self.use_tab(Primitive::Eval)?;
        self.state.lock().has_read_page = true;
        // A step of an action may change a field, which the page may save at once.
        if script.by_tap || script.yields {
            self.note_possible_write();
        }
        let (result, limit) = (self.eval_checked(&script).await?, self.network.limits.reply);
        match result {
            EvalResult::Text(text) if text.len() > limit.bytes() => {
                Err(Error::new(Code::Limit, format!("the page's answer is larger than {limit}")).bound("reply"))
            }
            result => Ok(result),
        }
    }

    async fn pointer(&self, event: Pointer) -> Result<()> {
        self.use_tab(Primitive::Pointer)?;
        if event.action != PointerAction::Move {
            return self.input("pointer", json!(event)).await;
        }
        self.check_page(false).await?;
        self.client.call::<IgnoredAny>("pointer", json!(event)).await.map(drop)
    }

    async fn keyboard(&self, mut event: KeyEvent) -> Result<()> {
        self.use_tab(Primitive::Keyboard)?;
        if !matches!(event.action, KeyAction::Type | KeyAction::InsertText)
            && let Some(definition) = keys::find(&event.key)?
        {
            event.key = definition.key.into();
        }
        self.input("keyboard", json!(event)).await
    }

    async fn screenshot(&self, options: ScreenshotOptions) -> Result<String> {
        self.use_tab(Primitive::Screenshot)?;
        self.check_page(false).await?;
        let image: String = self.client.call("screenshot", json!(options)).await?;
        match image.starts_with("data:image/png;base64,") {
            true => Ok(image),
            false => Err(self.client.invalid_answer("screenshot", "it is not a PNG as a data URL")),
        }
    }

    fn cookies(&self) -> Option<&dyn Cookies> {
        self.overrides(Override::Cookies).then_some(self)
    }

    fn dialogs(&self) -> Option<&dyn Dialogs> {
        self.overrides(Override::Dialog).then_some(self)
    }

    fn uploads(&self) -> Option<&dyn Uploads> {
        self.overrides(Override::Upload).then_some(self)
    }

    fn network_idle(&self) -> Option<&dyn NetworkIdle> {
        self.overrides(Override::WaitForNetwork).then_some(self)
    }

    fn traffic(&self) -> Option<&dyn Traffic> {
        self.overrides(Override::Traffic).then_some(self)
    }

    async fn location(&self) -> Option<Url> {
        self.look(Script { source: "location.href".into(), yields: true, ..Script::default() })
            .await
            .ok()??
            .parse()
            .ok()
    }

    async fn snapshot(&self, markup: Markup) -> Result<Option<PageSnapshot>> {
        if !self.state.lock().has_used_tab {
            return Ok(None);
        }
        let source = format!("({})({})", include_str!("../page/snapshot.js"), markup == Markup::Always);
        let described = self.look(Script { source, yields: true, ..Script::default() }).await?;
        let described = described.and_then(|json| serde_json::from_str::<Described>(&json).ok());
        let Some(page) = described.filter(|page| page.url.has_host()) else { return Ok(None) };
        let state = self.state.lock();
        // A page that has moved on by itself has redirected the visit that brought it.
        let asked = state.visit.as_ref().map_or(&page.url, |visit| &visit.asked).clone();
        let status =
            page.status.or(state.visit.as_ref().filter(|visit| visit.url == page.url).map(|visit| visit.status));
        let headers = BTreeMap::from([("content-type".into(), page.content_type)]);
        let head = Head::new(asked, page.url, status.unwrap_or(200), &headers);
        Ok(Some(PageSnapshot {
            html: if head.is_html() { page.html.into() } else { "".into() },
            head,
            read: state.has_read_page,
        }))
    }

    fn evidence(&self) -> Evidence {
        let (state, mut run) = (self.state.lock(), self.client.state.lock());
        Evidence {
            fatal: run.fatal.clone(),
            has_input: state.has_input,
            has_unseen_writes: state.has_unseen_writes,
            notes: std::mem::take(&mut run.notes),
            ..Evidence::default()
        }
    }
}

#[async_trait]
impl Cookies for ExternalKernel {
    async fn list(&self, url: Option<Url>) -> Result<Vec<Cookie>> {
        let url = match url {
            Some(url) => Some(url),
            None => self.page_url().await?,
        };
        match url.filter(Url::has_host) {
            Some(url) => self.client.call("cookies", json!({ "url": url })).await,
            None => Ok(vec![]),
        }
    }
}

#[async_trait]
impl Dialogs for ExternalKernel {
    async fn answer(&self, answer: DialogAnswer) -> Result<()> {
        self.input("dialog", json!(answer)).await
    }
}

#[async_trait]
impl Uploads for ExternalKernel {
    async fn upload(&self, Upload { input, files }: Upload) -> Result<()> {
        self.input("upload", json!({ "input": { "source": input.source, "frame": input.frame }, "files": files })).await
    }
}

#[async_trait]
impl NetworkIdle for ExternalKernel {
    async fn wait_until_idle(&self, wait: IdleWait) -> Result<bool> {
        self.client.call("waitForNetwork", json!(wait)).await
    }
}

#[async_trait]
impl Traffic for ExternalKernel {
    async fn requests(&self) -> Result<Vec<ApiCall>> {
        self.check_page(true).await?;
        let calls: Vec<ApiCall> = self.client.call("requests", json!({})).await?;
        let hosts = self.network.hosts().of_pages();
        let judge = |call: ApiCall| ApiCall {
            credentials: ApiCall::credential_names(&call.headers),
            fault: call
                .status
                .and_then(|status| Head::new(call.url.clone(), call.url.clone(), status, []).status_error()),
            ..call
        };
        Ok(calls.into_iter().filter(|call| hosts.check_page(&call.url).is_ok()).map(judge).collect())
    }

    async fn response_body(&self, id: u64) -> Result<Option<String>> {
        self.client.call("response", json!({ "id": id })).await
    }
}
