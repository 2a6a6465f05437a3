//! `tap demo`: a small built-in site. The demo forges and runs a tap on it, and the tutorial keeps it open.

mod pages;
mod routes;
mod shop;

use std::time::{Duration, Instant};

use tap_base::{Code, Error, Result};
use tap_library::Home;
use tap_net::{Client, Network, Request};
use tap_runner::{Options, Report, Runner, RuntimeName};
use tokio::net::TcpListener;

use crate::{Args, Forge, Question};
pub use routes::{PASSWORD, USER};

/// The site, on a loopback port. It keeps what is changed in it only while it runs.
pub struct DemoSite {
    pub url: String,
    listener: TcpListener,
}

impl DemoSite {
    /// Port 0 takes any that is free.
    pub async fn open(port: u16) -> Result<Self> {
        let cannot_listen = |error| {
            Error::new(Code::Config, format!("cannot open the demo's site on port {port}: {error}"))
                .hint("It may be open already. --port chooses another port.")
        };
        let listener = TcpListener::bind(("127.0.0.1", port)).await.map_err(cannot_listen)?;
        Ok(Self { url: format!("http://{}/", listener.local_addr().map_err(cannot_listen)?), listener })
    }

    /// Answers requests until it is dropped.
    pub async fn serve(self) -> ! {
        _ = axum::serve(self.listener, routes::router()).await;
        unreachable!("axum serves for ever")
    }

    /// Has the site on that port make a change, `redesign` or `sale`, and returns what it says of it.
    pub async fn change(port: u16, change: &str) -> Result<String> {
        let url = tap_net::parse_url(&format!("http://127.0.0.1:{port}/demo/{change}"), None)?;
        let request = Request { method: "POST".into(), ..Request::get(url) };
        match Network::unrestricted(Client::local()).open(&request).await {
            Ok(reply) if reply.head.status == 200 => Ok(String::from_utf8_lossy(&reply.body).into()),
            _ => Err(Error::new(Code::Network, format!("the demo's site is not open on port {port}"))
                .hint("Run `tap demo serve` in another terminal, and give both commands the same --port.")),
        }
    }
}

pub struct Demo {
    pub url: String,
    pub code: String,
    pub forged_in: Duration,
    pub report: Report,
}

/// Forges and runs a tap on the site, in a temporary home folder.
pub async fn demo() -> Result<Demo> {
    let site = DemoSite::open(0).await?;
    let home = tempfile::tempdir().map_err(|error| {
        Error::new(Code::Config, format!("cannot set up the demo: {error}")).hint("It needs a temporary folder.")
    })?;
    let (url, runner) = (site.url.clone(), Runner::in_home(Home::at(home.path().into()), Client::local()));
    let forge = Forge { runner, options: Options::default().on(RuntimeName::Http) };
    let forge_and_run = async {
        let started = Instant::now();
        forge.forge(&Question { urls: vec![url.clone()], ..Question::default() }, "chandlery", "products").await?;
        let (file, forged_in) = (forge.runner.library.find("chandlery", "products", None)?, started.elapsed());
        let report = forge.run(&file, &Args::new(), forge.options.clone()).await?;
        Ok(Demo { url: url.clone(), code: file.text()?, forged_in, report })
    };
    tokio::select! {
        demo = forge_and_run => demo,
        never = site.serve() => never,
    }
}
