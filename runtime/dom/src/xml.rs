//! XML is parsed strictly, then copied into the same kind of tree as HTML, so that one selector engine serves both.

use dom_query::{Document, NodeData, NodeRef};
use encoding_rs::Encoding;
use html5ever::tree_builder::{ElementFlags, TreeSink};
use html5ever::{Attribute, QualName};
use roxmltree::{Node, NodeType, ParsingOptions};
use tap_base::{Code, Error, Limits, Result};

const XMLNS: &str = "http://www.w3.org/2000/xmlns/";

pub fn parse(source: &str, limits: &Limits) -> Result<Document> {
    // Only entity expansion can produce more nodes than the source has bytes, so this limit stops nothing else.
    let nodes_limit = u32::try_from(source.len() + 1024).unwrap_or(u32::MAX);
    let options = ParsingOptions { allow_dtd: true, nodes_limit, ..Default::default() };
    let parsed = roxmltree::Document::parse_with_options(source, options)
        .map_err(|error| Error::new(Code::Script, error.to_string()))?;
    let document = Document::default();
    let mut pending = vec![(parsed.root(), document.root().id, 0)];
    while let Some((parent, copy, depth)) = pending.pop() {
        if depth > limits.nesting {
            return Err(crate::too_deep(limits));
        }
        for child in parent.children() {
            let text = child.text().unwrap_or_default();
            let id = match (child.node_type(), child.pi()) {
                (_, Some(pi)) => document.create_pi(pi.target.into(), pi.value.unwrap_or_default().into()),
                (NodeType::Comment, _) => document.create_comment(text.into()),
                (NodeType::Text, _) => document.tree.new_text(text).id,
                _ => document.create_element(element_name(child), attributes(child), ElementFlags::default()),
            };
            document.tree.append_child_of(&copy, &id);
            if child.has_children() {
                pending.push((child, id, depth + 1));
            }
        }
    }
    Ok(document)
}

/// The encoding that `<?xml encoding="..."?>` declares.
pub fn declared_charset(bytes: &[u8]) -> Option<&'static Encoding> {
    /// The declaration may not come first, since a server may print a warning before it.
    const PROLOG_SCAN_BYTES: usize = 8 << 10;
    let start = bytes[..bytes.len().min(PROLOG_SCAN_BYTES)].windows(5).position(|window| window == b"<?xml")?;
    let declaration = bytes[start..].split(|byte| *byte == b'>').next()?;
    let (_, rest) = std::str::from_utf8(declaration).ok()?.split_once("encoding")?;
    Encoding::for_label(rest.split(['"', '\'']).nth(1)?.as_bytes()).map(Encoding::output_encoding)
}

fn element_name(element: Node) -> QualName {
    let tag = &element.document().input_text()[element.range().start + 1..];
    let written = tag.split(|c: char| c.is_ascii_whitespace() || c == '>' || c == '/').next().unwrap_or_default();
    qualify(written, element.tag_name().namespace(), element.tag_name().name())
}

fn qualify(written: &str, namespace: Option<&str>, local: &str) -> QualName {
    let prefix = written.split_once(':').map(|(prefix, _)| prefix.into());
    QualName::new(prefix, namespace.unwrap_or_default().into(), local.into())
}

/// As in a browser, the namespaces that an element declares are its first attributes.
fn attributes(element: Node) -> Vec<Attribute> {
    let inherited =
        |namespace| element.parent().is_some_and(|parent| parent.namespaces().any(|other| other == namespace));
    let declared = element.namespaces().filter(|namespace| !inherited(*namespace)).map(|namespace| Attribute {
        name: QualName::new(
            namespace.name().map(|_| "xmlns".into()),
            XMLNS.into(),
            namespace.name().unwrap_or("xmlns").into(),
        ),
        value: namespace.uri().into(),
    });
    let source = element.document().input_text();
    let own = element.attributes().map(|attribute| Attribute {
        name: qualify(source.get(attribute.range_qname()).unwrap_or_default(), attribute.namespace(), attribute.name()),
        value: attribute.value().into(),
    });
    declared.chain(own).collect()
}

pub fn serialize(node: NodeRef, outer: bool) -> String {
    let mut markup = String::new();
    if outer && !node.is_document() {
        write(node, &mut markup);
    } else {
        node.children_it(false).for_each(|child| write(child, &mut markup));
    }
    markup
}

fn write(node: NodeRef, markup: &mut String) {
    let escape = |text: &str| text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    node.query(|tree_node| match &tree_node.data {
        NodeData::Text { contents } => markup.push_str(&escape(contents)),
        NodeData::Comment { contents } => markup.extend(["<!--", contents, "-->"]),
        NodeData::ProcessingInstruction { target, contents } => markup.extend(["<?", target, " ", contents, "?>"]),
        _ => {
            let (name, ..) = crate::name(node);
            markup.extend(["<", &name]);
            for ((name, ..), value) in crate::attributes(node) {
                markup.extend([" ", &name, "=\"", &escape(&value).replace('"', "&quot;"), "\""]);
            }
            if node.first_child().is_none() {
                return markup.push_str("/>");
            }
            markup.push('>');
            node.children_it(false).for_each(|child| write(child, markup));
            markup.extend(["</", &name, ">"]);
        }
    });
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn content() -> impl Strategy<Value = String> {
        let leaf = "(é|x|&amp;|&lt;|<!--c-->|<[?]p q[?]>|<n:e/>){1,4}";
        leaf.prop_recursive(4, 24, 3, |inner| {
            ("pubDate|n:id", "( n:a=\"&quot;1\")?( B=\"2\")?", prop::collection::vec(inner, 1..3))
                .prop_map(|(name, attributes, children)| format!("<{name}{attributes}>{}</{name}>", children.concat()))
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_document_is_written_back_as_it_was_read(content in content()) {
            let source = format!("<feed xmlns=\"urn:a\" xmlns:n=\"urn:n\">{content}</feed>");
            prop_assert_eq!(serialize(parse(&source, &Limits::default()).unwrap().root(), true), source);
        }
    }
}
