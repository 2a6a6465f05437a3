//! Splits long Markdown into parts at natural boundaries.

use pulldown_cmark::{Event, Options, Parser, Tag};

#[derive(Debug)]
pub struct Part<'a> {
    pub text: &'a str,
    /// The level and the text of each heading in the part.
    pub headings: Vec<(usize, String)>,
}

/// Splits into parts of at most `size` bytes, which concatenate to the input. A part ends before a heading if one is
/// near enough, otherwise before a block, and otherwise after a line.
pub fn split(markdown: &str, size: usize) -> Vec<Part<'_>> {
    let (mut headings, mut blocks) = (Vec::<(usize, usize, String)>::new(), vec![]);
    let (mut depth, mut heading_end) = (0, 0);
    for (event, range) in Parser::new_ext(markdown, Options::ENABLE_TABLES).into_offset_iter() {
        match event {
            Event::Start(tag) => {
                if let (0, Tag::Heading { level, .. }) = (depth, tag) {
                    headings.push((range.start, level as usize, String::new()));
                    heading_end = range.end;
                }
                if depth == 0 {
                    blocks.push(range.start);
                }
                depth += 1;
            }
            Event::End(_) => depth -= 1,
            Event::Text(text) | Event::Code(text) if range.end <= heading_end => {
                if let Some((_, _, title)) = headings.last_mut() {
                    title.push_str(&text);
                }
            }
            _ => {}
        }
    }
    let starts: Vec<_> = headings.iter().map(|heading| heading.0).collect();
    let (mut parts, mut start, mut headings) = (vec![], 0, headings.into_iter().peekable());
    while start < markdown.len() || parts.is_empty() {
        let max_end = markdown.floor_char_boundary(start + size);
        let min_end = start + size / 8;
        let last = |all: &[usize]| {
            all[..all.partition_point(|offset| *offset <= max_end)].last().copied().filter(|offset| *offset > min_end)
        };
        let line = || {
            markdown[start..max_end].rfind('\n').map(|newline| start + newline + 1).filter(|offset| *offset > min_end)
        };
        let end = (max_end < markdown.len())
            .then(|| last(&starts).or(last(&blocks)).or_else(line))
            .flatten()
            .unwrap_or(max_end);
        let in_part =
            std::iter::from_fn(|| headings.next_if(|heading| heading.0 < end)).map(|(_, level, text)| (level, text));
        parts.push(Part { text: &markdown[start..end], headings: in_part.collect() });
        start = end;
    }
    parts
}
