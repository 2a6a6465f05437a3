//! Converts clean HTML to GitHub Flavored Markdown. `htmd` writes CommonMark, and these handlers add the rest.

use htmd::element_handler::{Context, HandlerResult, Handlers};
use htmd::node::Node;
use htmd::options::{BulletListMarker, HrStyle, Options};
use htmd::{Element, HtmlToMarkdown};
use tap_base::{Code, Error, Result};

use crate::table::{self, Cell};

pub fn write(html: &str) -> Result<String> {
    let options = Options {
        bullet_list_marker: BulletListMarker::Dash,
        hr_style: HrStyle::Dashes,
        ul_bullet_spacing: 1,
        ol_number_spacing: 1,
        ..Options::default()
    };
    let converter = HtmlToMarkdown::builder()
        .options(options)
        .add_handler(vec!["table"], table)
        .add_handler(vec!["del", "sup", "sub"], inline_markup)
        .add_handler(vec!["a"], link)
        .add_handler(vec!["img"], image)
        .add_handler(vec!["input"], checkbox);
    converter.build().convert(html).map_err(|error| Error::new(Code::Limit, format!("the converter failed: {error}")))
}

fn table(handlers: &dyn Handlers, element: &Element) -> Option<HandlerResult> {
    let cell = |node: Node| {
        let content = handlers.walk_children_content(&node, Context::BLOCK);
        let lines: Vec<_> = content.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
        let span = |name| node.attr(name).and_then(|value| value.parse().ok()).unwrap_or(1);
        let is_header = node.tag_name() == Some("th");
        Cell {
            text: lines.join("<br>").replace('|', "\\|"),
            is_header,
            columns: span("colspan"),
            rows: span("rowspan"),
        }
    };
    let rows: Vec<Vec<_>> = elements(element.node)
        .flat_map(|section| elements(&section))
        .map(|row| elements(&row).map(cell).collect())
        .collect();
    let has_text = rows.iter().flatten().any(|cell| !cell.text.is_empty());
    has_text.then(|| format!("\n\n{}\n", table::write(&rows)).into())
}

fn elements<'a>(node: &Node<'a>) -> impl Iterator<Item = Node<'a>> + use<'a> {
    std::iter::successors(node.first_child(), Node::next_sibling).filter(|child| child.tag_name().is_some())
}

/// Writes `<del>` as strikethrough. `<sup>` and `<sub>` keep their tags, or ten to the third would read as 103.
fn inline_markup(handlers: &dyn Handlers, element: &Element) -> Option<HandlerResult> {
    let content = handlers.walk_children_content(element.node, element.context);
    let tag = element.tag;
    wrap_trimmed(&content, |text| if tag == "del" { format!("~~{text}~~") } else { format!("<{tag}>{text}</{tag}>") })
}

/// Applies `mark` to the content, and leaves leading and trailing white space outside the marks.
fn wrap_trimmed(content: &str, mark: impl Fn(&str) -> String) -> Option<HandlerResult> {
    Some(content.replacen(content.trim(), &mark(content.trim()), 1).into())
}

fn link(handlers: &dyn Handlers, element: &Element) -> Option<HandlerResult> {
    let (content, address) =
        (handlers.walk_children_content(element.node, Context::INLINE), element.node.attr("href")?);
    wrap_trimmed(&content, |text| format!("[{}]({})", text.replace('\n', " "), destination(&address)))
}

fn image(_: &dyn Handlers, element: &Element) -> Option<HandlerResult> {
    let (alt, address) = (element.node.attr("alt")?, element.node.attr("src")?);
    let alt: String = alt
        .chars()
        .flat_map(|character| "\\[]`<*_&".contains(character).then_some('\\').into_iter().chain([character]))
        .collect();
    Some(format!("![{alt}]({})", destination(&address)).into())
}

/// Escapes a URL for use in a link. Agents copy URLs verbatim, so it escapes as little as it can.
fn destination(address: &str) -> String {
    let depth = address.chars().try_fold(0u8, |depth, character| match character {
        '(' => Some(depth + 1).filter(|depth| *depth < 3),
        ')' => depth.checked_sub(1),
        _ => Some(depth),
    });
    let needs_encoding = |character: char| {
        character.is_ascii_control() || " <>\\".contains(character) || (depth != Some(0) && "()".contains(character))
    };
    let mut text = String::with_capacity(address.len());
    for character in address.chars() {
        match character {
            _ if needs_encoding(character) => text.push_str(&format!("%{:02X}", u32::from(character))),
            '&' if address.contains(';') => text.push_str("\\&"),
            _ => text.push(character),
        }
    }
    text
}

fn checkbox(_: &dyn Handlers, element: &Element) -> Option<HandlerResult> {
    Some(if element.node.attr("checked").is_some() { "[x] " } else { "[ ] " }.into())
}
