//! Finds the notice that asks for consent to cookies. It is never a page's content, however much text it has.

use tap_dom::{Document, NodeRef};

use crate::{css, text_length};

/// The beginnings of the words on a button that consents.
const AGREEING: [&str; 24] = [
    "accept",
    "agree",
    "allow",
    "consent",
    "got",
    "akzept",
    "zustimm",
    "einverstanden",
    "annehm",
    "acept",
    "accett",
    "aceit",
    "akkoord",
    "godkänn",
    "godta",
    "hyväksy",
    "akcept",
    "zgadzam",
    "souhlas",
    "kabul",
    "принять",
    "соглас",
    "同意",
    "接受",
];
const TOPICS: [&str; 6] = ["cookie", "kakor", "eväste", "çerez", "куки", "クッキー"];
const MAX_BUTTON_WORDS: usize = 5;
const MAX_NOTICE_CHARS: usize = 3000;

/// The smallest element around each button that consents whose other text speaks of cookies.
pub fn notices<'a>(document: &'a Document, body: NodeRef<'a>) -> Vec<NodeRef<'a>> {
    let controls = || document.select(body, css!("button, [role=button], input:is([type=submit i], [type=button i])"));
    let agrees = |control: &NodeRef| {
        let label = if control.has_name("input") { control.attr("value").unwrap_or_default() } else { control.text() }
            .to_lowercase();
        let words: Vec<_> =
            label.split(|character: char| !character.is_alphabetic()).filter(|word| !word.is_empty()).collect();
        words.len() <= MAX_BUTTON_WORDS && words.iter().any(|word| AGREEING.iter().any(|start| word.starts_with(start)))
    };
    let is_notice = |node: &NodeRef| {
        let texts = node
            .descendants_it()
            .filter(|text| text.is_text() && !text.parent().is_some_and(|parent| parent.has_name("button")));
        texts.map(|text| text.text().to_lowercase()).any(|text| TOPICS.iter().any(|topic| text.contains(topic)))
    };
    let is_small =
        |node: &NodeRef| node.is_element() && !node.has_name("html") && text_length(*node) <= MAX_NOTICE_CHARS;
    controls()
        .filter(agrees)
        .take(8)
        .filter_map(|control| control.ancestors_it(Some(6)).take_while(is_small).find(is_notice))
        .collect()
}
