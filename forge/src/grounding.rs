//! Checks that a column's values appear on the page. The values of a wrong field are absent, and values in a wrong unit
//! appear at another scale.

use serde_json::Value;
use tap_base::Limits;
use tap_dom::{Document, NodeRef, Selector, Syntax};
use tap_net::wall::PageSnapshot;

/// How many rows are compared. A page seldom shows more at once.
const MAX_COMPARED_ROWS: usize = 25;
/// How many characters from the start of a text must be on the page.
const PREFIX_LENGTH: usize = 60;
const DATE_LENGTH: usize = "YYYY-MM-DD".len();
/// Common mistakes of unit, such as cents for dollars, and the words that describe each in a warning.
const SCALES: [(f64, &str); 4] = [
    (0.01, "divided by 100"),
    (100.0, "multiplied by 100"),
    (0.001, "divided by 1,000"),
    (1000.0, "multiplied by 1,000"),
];
/// The suffixes that abbreviate a number, as in `1.2k`, and their factors.
const SUFFIXES: [(&str, f64); 7] =
    [("k", 1e3), ("m", 1e6), ("b", 1e9), ("万", 1e4), (" 万", 1e4), ("亿", 1e8), (" 亿", 1e8)];

/// A page's text and numbers, prepared for searching.
pub struct PageText {
    /// The visible text followed by links and labels, in lower case and without white space.
    normalized: String,
    /// Each visible number with its tolerance, which is wider for a rounded number such as `1.2k`.
    numbers: Vec<(f64, f64)>,
}

/// How many of a column's values were found on the page, with a warning unless most were.
pub struct Grounding {
    pub found: usize,
    pub total: usize,
    pub warning: Option<String>,
}

impl PageText {
    pub fn parse(page: &PageSnapshot) -> Option<Self> {
        let document =
            Document::parse(Some(&*page.html).filter(|html| !html.is_empty())?, Syntax::Page, &Limits::current())
                .ok()?;
        let shown = visible_text(document.root());
        let selector = Selector::parse("[href], [src], [title], [alt], [datetime], [id]").expect("it is a selector");
        let mut all = shown.clone();
        for node in document.select(document.root(), &selector) {
            let attribute = |name| tap_dom::attribute(node, name);
            all.extend(
                ["href", "src"]
                    .into_iter()
                    .filter_map(|name| Some(String::from(page.head.url.join(&attribute(name)?).ok()?))),
            );
            all.extend(["title", "alt", "datetime", "id"].into_iter().filter_map(attribute));
        }
        Some(Self { normalized: normalize(&all), numbers: numbers(&shown.to_lowercase()) })
    }

    /// Looks for a column's values on the page. Returns `None` if the column holds neither text nor numbers.
    pub fn check_column(&self, values: &[&Value]) -> Option<Grounding> {
        let is_comparable =
            |value: &&&Value| value.is_number() || value.as_str().is_some_and(|text| !text.trim().is_empty());
        let values: Vec<_> = values.iter().take(MAX_COMPARED_ROWS).filter(is_comparable).collect();
        let count = |scale| values.iter().filter(|value| self.contains_value(value, scale)).count();
        let (found, total) = (count(1.0), values.len());
        let rescaled = SCALES.iter().find(|(scale, _)| count(*scale) * 5 >= total * 4 && count(*scale) > found);
        let warning = match rescaled {
            _ if found * 2 > total => None,
            Some((_, how)) => Some(format!("is on the page only when {how}: check its unit")),
            None => Some("is mostly not in the page's text: check that it is the field you mean".into()),
        };
        (total > 0).then_some(Grounding { found, total, warning })
    }

    fn contains_value(&self, value: &Value, scale: f64) -> bool {
        let text = value.as_str().unwrap_or_default();
        if let Some(number) = value.as_f64().or_else(|| text.parse().ok().filter(|number: &f64| number.abs() < 1e15)) {
            let wanted = (number * scale).abs();
            let is_id = || scale == 1.0 && wanted >= 1e5 && self.normalized.contains(&wanted.to_string());
            return self.numbers.iter().any(|(shown, tolerance)| (shown - wanted).abs() <= *tolerance) || is_id();
        }
        // Only a prefix is compared, since a page may truncate a long text, or show only the date of a timestamp.
        let is_time = text.get(10..11) == Some("T") && text.get(4..5) == Some("-");
        let start: String = normalize(text).chars().take(if is_time { DATE_LENGTH } else { PREFIX_LENGTH }).collect();
        scale == 1.0 && self.normalized.contains(&start)
    }
}

/// The text outside scripts and styles, with a space at each element's edge.
pub fn visible_text(root: NodeRef) -> String {
    let is_code = |node: NodeRef| ["script", "style", "noscript"].contains(&tap_dom::name(node).1.as_str());
    let texts = root.descendants_it().filter(|node| node.is_text() && !node.parent().is_some_and(is_code));
    texts.map(|node| node.text().to_string()).collect::<Vec<_>>().join(" ")
}

fn normalize(text: &str) -> String {
    text.chars().filter(|c| !c.is_whitespace()).flat_map(char::to_lowercase).collect()
}

/// Every possible reading of each number in the text, with its tolerance. `1,234` may be 1234 or 1.234, depending on
/// the locale.
fn numbers(text: &str) -> Vec<(f64, f64)> {
    let (mut found, mut rest) = (vec![], text);
    while let Some(start) = rest.find(|c: char| c.is_ascii_digit()) {
        rest = &rest[start..];
        let run =
            rest.split(|c: char| !c.is_ascii_digit() && !".,\u{a0}\u{202f}".contains(c)).next().unwrap_or_default();
        let digits = run.trim_end_matches(|c: char| !c.is_ascii_digit());
        rest = &rest[digits.len()..];
        let is_whole_word = |suffix: &str| {
            rest.strip_prefix(suffix).is_some_and(|after| !after.starts_with(|c: char| c.is_ascii_alphabetic()))
        };
        let factor = SUFFIXES.iter().find(|(suffix, _)| is_whole_word(suffix)).map(|(_, factor)| *factor);
        for point in ['.', ','] {
            let (whole, fraction) = digits.split_once(point).unwrap_or((digits, ""));
            // A thousands separator must be followed by exactly three digits.
            if whole.rsplit_once(|c: char| !c.is_ascii_digit()).is_some_and(|(_, last)| last.len() != 3) {
                continue;
            }
            let Ok(number) = format!("{}.{fraction}", whole.replace(|c: char| !c.is_ascii_digit(), "")).parse::<f64>()
            else {
                continue;
            };
            found.push((number, 1e-6));
            found.extend(factor.map(|factor| (number * factor, factor / 10_f64.powi(fraction.len() as i32))));
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn an_amount_is_found_however_it_is_written_and_its_cents_are_not(
            (thousands, units, cents) in (prop_oneof![Just(0), 1..999_u32], 1..1000_u32, 0..100_u32),
            (group, point) in prop::sample::select(vec![(",", "."), (".", ","), ("", "."), ("\u{a0}", ",")]),
            noise in "[a-z$€ ,.万]{0,6}",
        ) {
            let whole = if thousands > 0 { format!("{thousands}{group}{units:03}") } else { units.to_string() };
            let page = PageText { normalized: String::new(), numbers: numbers(&format!("{noise}{whole}{point}{cents:02} {noise}")) };
            let in_cents = (thousands * 1000 + units) * 100 + cents;
            prop_assert_eq!(page.check_column(&[&json!(f64::from(in_cents) / 100.0)]).unwrap().warning, None);
            prop_assert!(page.check_column(&[&json!(in_cents)]).unwrap().warning.unwrap().contains("divided by 100"));
        }
    }
}
