//! Property tests of the conversion and of splitting.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use pulldown_cmark::{Event, Options, Parser, Tag};

use super::*;

fn markdown(html: &str) -> String {
    let converted = convert(html, None, &ConvertOptions { scope: Scope::Full, ..ConvertOptions::default() });
    assert_eq!(converted.warnings, [""; 0]);
    converted.content.expect("the page has a body")
}

fn events(markdown: &str) -> Parser<'_> {
    Parser::new_ext(markdown, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH)
}

/// The text that a reader of the Markdown would see, without white space.
fn visible_text(markdown: &str) -> String {
    let texts = events(markdown).filter_map(|event| match event {
        Event::Text(text) | Event::Code(text) => Some(text.into_string()),
        _ => None,
    });
    texts.collect::<String>().split_whitespace().collect()
}

const CONTAINERS: [(&str, &str); 8] = [
    ("<p>", "</p>"),
    ("<h2>", "</h2>"),
    ("<ul><li>", "</li></ul>"),
    ("<blockquote>", "</blockquote>"),
    ("<pre>", "</pre>"),
    ("<p><code>", "</code></p>"),
    ("<a href='https://example.com/a_(b)'>", "</a>"),
    ("<table><tr><th>", "</th></tr></table>"),
];

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_pages_text_stays_text(
        (open, close) in prop::sample::select(&CONTAINERS),
        text in r"(a|1\.|界| |\n|[-*_#>|~`!\[\]()\\=+]|<b>|&amp;|<!--){1,10}",
    ) {
        let written = markdown(&format!("{open}{}{close}", html_escape::encode_text(&text)));
        prop_assert_eq!(visible_text(&written), text.split_whitespace().collect::<String>(), "{}", written);
    }

    #[test]
    fn a_link_leads_where_it_did(path in r"(a|\(|\)|&|amp;|_|\*|\?|#){0,8}", before in "(a|!| )") {
        let address = format!("https://example.com/{path}");
        let written = markdown(&format!("{before}<a href='{}'>go </a>", html_escape::encode_text(&address)));
        let found: Vec<_> = events(&written).filter_map(|event| match event {
            Event::Start(Tag::Link { dest_url, .. }) => Some(dest_url.replace("%28", "(").replace("%29", ")")),
            _ => None,
        }).collect();
        prop_assert_eq!(found, [address], "{}", written);
    }

    #[test]
    fn any_nesting_keeps_every_word(tags in prop::collection::vec(
        "</?(p|div|b|a href=/x|ul|li|table|tr|td|th|caption|h2|pre|code|blockquote|dl|dt|span|br|img data-src=/y)>", 0..40,
    )) {
        let html: String = tags.iter().enumerate().map(|(index, tag)| format!("{tag} w{index}w ")).collect();
        let written = markdown(&html);
        let prose = format!("<p>{}</p>", "A sentence, long enough to be prose. ".repeat(20));
        let main = convert(&format!("{prose}{html}{prose}"), None, &ConvertOptions::default());
        prop_assert!(main.warnings.iter().all(|warning| !warning.contains("failed")));
        prop_assert!((0..tags.len()).all(|index| written.contains(&format!("w{index}w"))), "{}", written);
    }

    #[test]
    fn a_table_with_any_spans_is_one_table_with_every_cell(
        rows in prop::collection::vec(prop::collection::vec((0..4, 0..4), 1..4), 1..5),
    ) {
        let cell = |row, (at, (across, down))| format!("<td colspan={across} rowspan={down}>c{row}c{at}c");
        let line = |(row, cells): (usize, &Vec<(i32, i32)>)| {
            format!("<tr>{}", cells.iter().copied().enumerate().map(|spans| cell(row, spans)).collect::<String>())
        };
        let written = markdown(&format!("<table><tr><th>h{}</table>", rows.iter().enumerate().map(line).collect::<String>()));
        prop_assert_eq!(events(&written).filter(|event| matches!(event, Event::Start(Tag::Table(_)))).count(), 1);
        let visible = visible_text(&written);
        for (row, cells) in rows.iter().enumerate() {
            prop_assert!((0..cells.len()).all(|at| visible.contains(&format!("c{row}c{at}c"))), "{}", written);
        }
    }

    #[test]
    fn parts_fit_and_make_the_whole(text in "(# h\n|```\n|\n|word |界界界){0,200}", size in 16..200usize) {
        let parts = split(&text, size);
        prop_assert!(parts.iter().all(|part| part.text.len() <= size));
        prop_assert_eq!(parts.iter().map(|part| part.text).collect::<String>(), text);
    }
}
