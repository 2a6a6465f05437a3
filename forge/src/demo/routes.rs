//! The addresses of the demo's site: a shop for anyone, and an admin panel behind a login.

use std::collections::HashMap;
use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::http::header::{COOKIE, SET_COOKIE};
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{Html, IntoResponse, Redirect, Response};
use parking_lot::Mutex;
use url::form_urlencoded;

use super::pages;
use super::shop::{ORDERS, Shop};

pub const USER: &str = "ada";
pub const PASSWORD: &str = "harbour-lights";
/// It guards nothing, and is the same each time so that a login outlasts a restart of the site.
const SESSION_COOKIE: &str = "chandlery_session=5f0c9a7e41d2b863";

pub fn router() -> Router {
    Router::new().fallback(answer).with_state(Arc::new(Mutex::new(Shop::new())))
}

/// One request.
struct Visit<'a> {
    path: &'a str,
    is_post: bool,
    is_signed_in: bool,
    /// From the query, or from a form.
    fields: HashMap<String, String>,
}

async fn answer(
    State(shop): State<Arc<Mutex<Shop>>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: String,
) -> Response {
    let is_post = method == Method::POST;
    let fields = if is_post { &body } else { uri.query().unwrap_or_default() };
    let cookies = headers.get(COOKIE).and_then(|cookies| cookies.to_str().ok()).unwrap_or_default();
    let visit = Visit {
        path: uri.path(),
        is_post,
        is_signed_in: cookies.contains(SESSION_COOKIE),
        fields: form_urlencoded::parse(fields.as_bytes()).into_owned().collect(),
    };
    let shop = &mut *shop.lock();
    match visit.path {
        "/" | "/search" => visit.products(shop),
        "/login" => visit.sign_in(),
        "/logout" if is_post => {
            ([(SET_COOKIE, format!("{SESSION_COOKIE}; Path=/; Max-Age=0"))], Redirect::to("/")).into_response()
        }
        path if path.starts_with("/admin") && !visit.is_signed_in => Redirect::to("/login").into_response(),
        "/admin" | "/admin/orders" => visit.orders(),
        "/admin/products/new" => visit.new_product(shop),
        "/demo/redesign" if is_post => {
            shop.is_redesigned ^= true;
            if shop.is_redesigned { "The shop has a new design." } else { "The shop has its first design again." }
                .into_response()
        }
        "/demo/sale" if is_post => {
            shop.hold_sale();
            "Two products are now a fifth cheaper.".into_response()
        }
        _ => visit.product(shop),
    }
}

impl Visit<'_> {
    fn field(&self, name: &str) -> &str {
        self.fields.get(name).map_or("", String::as_str)
    }

    fn page(&self, title: &str, main: &str) -> Response {
        Html(pages::layout(title, self.is_signed_in, main)).into_response()
    }

    /// The page of a list that the request asks for. Its links keep the field `filter`.
    fn paged<T>(&self, items: &[T], filter: &str, list: impl Fn(&[T]) -> String) -> String {
        let address_of = |number: usize| {
            let mut query = form_urlencoded::Serializer::new(String::new());
            query.extend_pairs(self.fields.get_key_value(filter)).append_pair("page", &number.to_string());
            format!("{}?{}", self.path, query.finish())
        };
        pages::paged(items, self.field("page").parse().unwrap_or(1), address_of, list)
    }

    fn products(&self, shop: &Shop) -> Response {
        let words = self.field("q").trim().to_lowercase();
        let found: Vec<_> =
            shop.products.iter().filter(|product| product.name.to_lowercase().contains(&words)).collect();
        let list = self.paged(&found, "q", |products| pages::products(products, shop.is_redesigned));
        self.page(if self.path == "/" { "The Chandlery" } else { "Search" }, &list)
    }

    fn product(&self, shop: &Shop) -> Response {
        let Some(product) = shop.products.iter().find(|product| self.path == format!("/products/{}", product.id))
        else {
            return (StatusCode::NOT_FOUND, self.page("Not found", "")).into_response();
        };
        let notice =
            if self.fields.contains_key("added") { r#"<p role="status">The product was added.</p>"# } else { "" };
        self.page(&product.name, &format!("{notice}{}", pages::product(product)))
    }

    fn sign_in(&self) -> Response {
        if self.is_post && (self.field("user"), self.field("password")) == (USER, PASSWORD) {
            let cookie = format!("{SESSION_COOKIE}; Path=/; HttpOnly; SameSite=Lax");
            return ([(SET_COOKIE, cookie)], Redirect::to("/admin/orders")).into_response();
        }
        let fields = [("User", "user", "text"), ("Password", "password", "password")];
        self.page(
            "Sign in",
            &pages::form(fields, "Sign in", self.is_post.then_some("The user or the password is wrong.")),
        )
    }

    fn orders(&self) -> Response {
        let wanted = self.field("status");
        let found: Vec<_> = ORDERS.into_iter().filter(|(.., status)| wanted.is_empty() || *status == wanted).collect();
        self.page("Orders", &self.paged(&found, "status", pages::orders))
    }

    fn new_product(&self, shop: &mut Shop) -> Response {
        let added = self.is_post.then(|| shop.add(self.field("name"), self.field("price")));
        if let Some(Ok(id)) = added {
            return Redirect::to(&format!("/products/{id}?added")).into_response();
        }
        let fields = [("Name", "name", "text"), ("Price", "price", "text")];
        self.page("New product", &pages::form(fields, "Save", added.and_then(Result::err)))
    }
}
