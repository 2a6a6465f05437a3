//! `tap demo`: forges and runs a tap on a small built-in site, in a temporary home folder.

use std::time::{Duration, Instant};

use axum::Router;
use axum::response::Html;
use axum::routing::get;
use tap_base::{Code, Error, Result};
use tap_library::Home;
use tap_net::Client;
use tap_runner::{Options, Report, Runner, RuntimeName};

use crate::{Args, Forge};

const PAGE: &str = include_str!("../demo/index.html");

pub struct Demo {
    pub url: String,
    pub code: String,
    pub forged_in: Duration,
    pub report: Report,
}

pub async fn demo() -> Result<Demo> {
    let setup_error = |error| {
        Error::new(Code::Config, format!("cannot set up the demo: {error}"))
            .hint("It needs a loopback port and a temporary folder.")
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.map_err(setup_error)?;
    let url = format!("http://{}/", listener.local_addr().map_err(setup_error)?);
    let home = tempfile::tempdir().map_err(setup_error)?;
    let runner = Runner::in_home(Home::at(home.path().into()), Client::local());
    let forge = Forge { runner, options: Options::default().on(RuntimeName::Http) };
    let forge_and_run = async {
        let started = Instant::now();
        forge.forge(&url, "chandlery", "products").await?;
        let (file, forged_in) = (forge.runner.library.find("chandlery", "products", None)?, started.elapsed());
        let report = forge.run(&file, &Args::new(), forge.options.clone()).await?;
        Ok(Demo { url: url.clone(), code: file.text()?, forged_in, report })
    };
    tokio::select! {
        demo = forge_and_run => demo,
        Err(error) = axum::serve(listener, Router::new().route("/", get(Html(PAGE)))).into_future() => Err(setup_error(error)),
    }
}
