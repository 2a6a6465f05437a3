//! `tap demo`: forges and runs a tap on a small built-in site, in a temporary home folder.

use std::time::{Duration, Instant};

use axum::Router;
use axum::extract::RawQuery;
use axum::response::Html;
use axum::routing::get;
use tap_base::{Code, Error, Result};
use tap_library::Home;
use tap_net::Client;
use tap_runner::{Options, Report, Runner, RuntimeName};

use crate::{Args, Forge, Question};

/// The shop's page, with `{products}`, `{range}` and `{next}` to fill in.
const PAGE: &str = include_str!("../demo/index.html");
const PAGE_SIZE: usize = 5;
/// Each product's path, name, price and stock.
const PRODUCTS: [(&str, &str, &str, u32); 12] = [
    ("bell", "Brass ship's bell", "84.00", 12),
    ("rope", "Hand-laid manila rope, 30 m", "46.50", 140),
    ("lantern", "Storm lantern", "29.95", 37),
    ("anchor", "Folding anchor, 4 kg", "58.00", 21),
    ("tides", "Tide tables for the North Sea", "9.90", 260),
    ("jacket", "Oilskin jacket", "129.00", 8),
    ("compass", "Hand-bearing compass", "72.00", 15),
    ("oars", "Ash oars, a pair", "96.00", 6),
    ("tar", "Pine tar, 1 l", "14.50", 88),
    ("knife", "Rigging knife", "33.00", 42),
    ("flags", "Signal flags, a full set", "112.00", 4),
    ("fender", "Rope fender", "24.00", 53),
];

async fn shop(RawQuery(query): RawQuery) -> Html<String> {
    let number = query
        .and_then(|query| query.strip_prefix("page=")?.parse().ok())
        .unwrap_or(1_usize)
        .clamp(1, PRODUCTS.len().div_ceil(PAGE_SIZE));
    let (start, end) = ((number - 1) * PAGE_SIZE, PRODUCTS.len().min(number * PAGE_SIZE));
    let card = |(path, name, price, stock): &(&str, &str, &str, u32)| {
        format!(
            r#"<li class="product"><h2><a href="/{path}">{name}</a></h2>
            <span class="price">${price}</span> <span class="stock">{stock} in stock</span></li>"#
        )
    };
    let next = format!(r#"<a href="/?page={}">Next</a>"#, number + 1);
    Html(
        PAGE.replace("{products}", &PRODUCTS[start..end].iter().map(card).collect::<String>())
            .replace("{range}", &format!("{}–{end} of {}", start + 1, PRODUCTS.len()))
            .replace("{next}", if end < PRODUCTS.len() { &next } else { "" }),
    )
}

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
        forge.forge(&Question { urls: vec![url.clone()], ..Question::default() }, "chandlery", "products").await?;
        let (file, forged_in) = (forge.runner.library.find("chandlery", "products", None)?, started.elapsed());
        let report = forge.run(&file, &Args::new(), forge.options.clone()).await?;
        Ok(Demo { url: url.clone(), code: file.text()?, forged_in, report })
    };
    tokio::select! {
        demo = forge_and_run => demo,
        Err(error) = axum::serve(listener, Router::new().route("/", get(shop))).into_future() => Err(setup_error(error)),
    }
}
