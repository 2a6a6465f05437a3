//! The HTML of the demo's site.

use html_escape::{encode_double_quoted_attribute, encode_text};

use super::shop::Product;

/// Every page, with `{title}`, `{account}` and `{main}` to fill in.
const LAYOUT: &str = include_str!("layout.html");
const PAGE_SIZE: usize = 5;

pub fn layout(title: &str, is_signed_in: bool, main: &str) -> String {
    let account = if is_signed_in {
        r#"<a href="/admin/orders">Orders</a> <a href="/admin/products/new">New product</a>
        <form method="post" action="/logout"><button>Sign out</button></form>"#
    } else {
        r#"<a href="/login">Sign in</a>"#
    };
    let (before, after) = LAYOUT.split_once("{main}").expect("the layout has it");
    let before = before.replace("{account}", account).replace("{title}", &encode_text(title));
    format!("{before}{main}{after}")
}

fn price(cents: u32) -> String {
    format!("${}.{:02}", cents / 100, cents % 100)
}

/// One page of a list, with its range and its link to the next. `address_of` gives a page's address.
pub fn paged<T>(
    items: &[T],
    number: usize,
    address_of: impl Fn(usize) -> String,
    list: impl Fn(&[T]) -> String,
) -> String {
    if items.is_empty() {
        return "<p>No results found.</p>".into();
    }
    let number = number.clamp(1, items.len().div_ceil(PAGE_SIZE));
    let (start, end) = ((number - 1) * PAGE_SIZE, items.len().min(number * PAGE_SIZE));
    let next = format!(r#"<a href="{}">Next</a>"#, encode_double_quoted_attribute(&address_of(number + 1)));
    let next = if end < items.len() { &next } else { "" };
    format!("{}<p>Showing {}–{end} of {}</p><nav>{next}</nav>", list(&items[start..end]), start + 1, items.len())
}

/// The two designs share no element, class or order.
pub fn products(products: &[&Product], is_redesigned: bool) -> String {
    let item = |Product { id, name, cents, stock, .. }: &Product| {
        let (name, price) = (encode_text(name), price(*cents));
        if is_redesigned {
            format!(
                r#"<article class="tile"><b class="cost">{price}</b> <a class="label" href="/products/{id}">{name}</a>
                <small class="supply">{stock} in stock</small></article>"#
            )
        } else {
            format!(
                r#"<li class="product"><h2><a href="/products/{id}">{name}</a></h2>
                <span class="price">{price}</span> <span class="stock">{stock} in stock</span></li>"#
            )
        }
    };
    let items: String = products.iter().copied().map(item).collect();
    if is_redesigned {
        format!(r#"<section class="grid">{items}</section>"#)
    } else {
        format!(r#"<ul class="products">{items}</ul>"#)
    }
}

pub fn product(Product { cents, details, .. }: &Product) -> String {
    let details =
        details.map(|(material, grams)| format!("<dt>Material</dt><dd>{material}</dd><dt>Grams</dt><dd>{grams}</dd>"));
    format!("<dl><dt>Price</dt><dd>{}</dd>{}</dl>", price(*cents), details.unwrap_or_default())
}

pub fn orders(orders: &[(u32, &str, u32, &str)]) -> String {
    let row = |(number, customer, cents, status): &(u32, &str, u32, &str)| {
        format!("<tr><td>{number}</td><td>{customer}</td><td>{}</td><td>{status}</td></tr>", price(*cents))
    };
    let head = "<tr><th>Order</th><th>Customer</th><th>Total</th><th>Status</th></tr>";
    format!("<table><thead>{head}</thead><tbody>{}</tbody></table>", orders.iter().map(row).collect::<String>())
}

/// A form that posts to its own address. Each field is a label, a name and an input type.
pub fn form(fields: [(&str, &str, &str); 2], button: &str, refusal: Option<&str>) -> String {
    let alert = refusal.map(|text| format!(r#"<p role="alert" class="error">{text}</p>"#)).unwrap_or_default();
    let fields = fields
        .map(|(label, name, kind)| format!(r#"<p><label>{label} <input name="{name}" type="{kind}"></label></p>"#));
    format!(r#"{alert}<form method="post">{}<button>{button}</button></form>"#, fields.concat())
}
