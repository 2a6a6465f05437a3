//! A parsed, read-only document. Scripts see it through `stdlib/dom`; this crate holds the tree and the selectors.

mod html;
mod index;
mod page_parser;
mod plain_text;
mod select;
mod xml;

use dom_query::NodeData;
pub use dom_query::{NodeId, NodeRef};
pub use html::declared_charset as html_charset;
use html5ever::QualName;
pub use index::AttributeIndex;
pub use page_parser::PageParser;
pub use plain_text::html_text;
pub use select::Selector;
use serde::Deserialize;
use tap_base::{Code, Error, Limits, Result};
pub use xml::declared_charset as xml_charset;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Syntax {
    /// HTML as a tab parses it: `<noscript>` holds text.
    Page,
    /// HTML as `DOMParser` parses it: `<noscript>` holds elements.
    Html,
    Xml,
}

pub struct Document {
    tree: dom_query::Document,
    syntax: Syntax,
}

impl Document {
    /// Fails with `limit`, or with `script` for XML that is not well formed.
    pub fn parse(source: &str, syntax: Syntax, limits: &Limits) -> Result<Self> {
        if source.len() > limits.reply.bytes() {
            return Err(Error::new(Code::Limit, format!("a document is larger than {}", limits.reply)).bound("reply"));
        }
        let tree = match syntax {
            Syntax::Xml => xml::parse(source, limits)?,
            _ => html::Parser::new(syntax == Syntax::Page).finish(source, limits)?,
        };
        Ok(Self { tree, syntax })
    }

    pub fn root(&self) -> NodeRef<'_> {
        self.tree.root()
    }

    pub fn node(&self, id: NodeId) -> NodeRef<'_> {
        self.tree.tree.get_unchecked(&id)
    }

    /// Lists every node, including the contents of templates. The document comes first, and the same source always
    /// gives the same order.
    pub fn node_ids(&self) -> Vec<NodeId> {
        let mut ids = vec![self.root().id];
        for next in 0.. {
            let Some(node) = ids.get(next).map(|id| self.node(*id)) else { break };
            ids.extend(node.children_it(false).chain(template_contents(node)).map(|child| child.id));
        }
        ids
    }

    /// Returns the node's `outerHTML` if `outer` is set, and otherwise its `innerHTML`.
    pub fn markup(&self, node: NodeRef, outer: bool) -> String {
        match self.syntax {
            Syntax::Xml => xml::serialize(node, outer),
            _ => html::serialize(node, outer, self.syntax == Syntax::Page),
        }
    }
}

/// Returns the node's `textContent`, which for a comment or a processing instruction is its data.
pub fn text(node: NodeRef) -> String {
    let data = node.query_or(None, |tree_node| match &tree_node.data {
        NodeData::Comment { contents } | NodeData::ProcessingInstruction { contents, .. } => Some(contents.to_string()),
        _ => None,
    });
    data.unwrap_or_else(|| node.text().into())
}

pub fn template_contents(node: NodeRef) -> Option<NodeRef> {
    node.element_ref()?.template_contents.map(|id| node.tree.get_unchecked(&id))
}

/// Returns the DOM's `nodeType` number.
pub fn node_type(node: NodeRef) -> u8 {
    node.query_or(0, |tree_node| match tree_node.data {
        NodeData::Element(_) => 1,
        NodeData::Text { .. } => 3,
        NodeData::ProcessingInstruction { .. } => 7,
        NodeData::Comment { .. } => 8,
        NodeData::Document => 9,
        NodeData::Doctype { .. } => 10,
        NodeData::Fragment => 11,
    })
}

/// A qualified name, a local name and a namespace.
pub type Name = (String, String, String);

pub fn name(node: NodeRef) -> Name {
    node.query_or(Name::default(), |tree_node| match &tree_node.data {
        NodeData::Element(element) => name_parts(&element.name),
        NodeData::Doctype { name, .. } | NodeData::ProcessingInstruction { target: name, .. } => {
            (name.to_string(), String::new(), String::new())
        }
        _ => Name::default(),
    })
}

pub fn attributes(node: NodeRef) -> Vec<(Name, String)> {
    node.attrs().iter().map(|attribute| (name_parts(&attribute.name), attribute.value.to_string())).collect()
}

/// Looks up an attribute by its qualified name, as `getAttribute` does.
pub fn attribute(node: NodeRef, qualified: &str) -> Option<String> {
    let is_named = |name: &QualName| match name.prefix.as_deref() {
        None | Some("") => *name.local == *qualified,
        Some(prefix) => qualified.split_once(':') == Some((prefix, &name.local)),
    };
    node.element_ref()?
        .attrs
        .iter()
        .find(|attribute| is_named(&attribute.name))
        .map(|attribute| attribute.value.to_string())
}

fn name_parts(name: &QualName) -> Name {
    let qualified = match name.prefix.as_deref() {
        None | Some("") => name.local.to_string(),
        Some(prefix) => format!("{prefix}:{}", name.local),
    };
    (qualified, name.local.to_string(), name.ns.to_string())
}

fn too_deep(limits: &Limits) -> Error {
    Error::new(Code::Limit, format!("a document nests elements more than {} deep", limits.nesting))
        .hint("Fetch it as text instead.")
        .bound("nesting")
}
