//! Rewrites a code block as plain text in `<pre><code class="language-x">`, whichever highlighter produced it.

use tap_dom::NodeRef;

const LANGUAGE_CLASSES: [&str; 5] = ["language-", "lang-", "highlight-source-", "mw-highlight-lang-", "highlight-"];
const NO_LANGUAGE: [&str; 4] = ["none", "default", "plaintext", "wrapper"];
const LINE_NUMBERS: [&str; 5] = ["lineno", "linenos", "line-number", "linenumber", "ln"];

pub fn normalise(block: NodeRef) {
    let (code, mut text) = (block.tree.new_element("code"), String::new());
    block.children_it(false).for_each(|child| collect_text(child, &mut text));
    code.set_text(text);
    let inner = block.children_it(false).find(|child| child.has_name("code"));
    let declared = inner.into_iter().chain([block]).chain(block.ancestors_it(Some(3))).find_map(language);
    if let Some(name) = declared {
        code.set_attr("class", &format!("language-{name}"));
    }
    block.remove_children();
    block.remove_all_attrs();
    block.append_child(&code);
}

/// Appends the node's code to `text`, without line numbers or buttons.
fn collect_text(node: NodeRef, text: &mut String) {
    if node.is_text() {
        return text.push_str(&node.text());
    }
    if node.has_name("button") || LINE_NUMBERS.iter().any(|class| node.has_class(class)) {
        return;
    }
    node.children_it(false).for_each(|child| collect_text(child, text));
    let is_line = ["div", "p", "li", "tr"].iter().any(|name| node.has_name(name));
    let is_ended = || {
        text.ends_with('\n') || node.next_sibling().is_some_and(|next| next.is_text() && next.text().starts_with('\n'))
    };
    if node.has_name("br") || (is_line && !is_ended()) {
        text.push('\n');
    }
}

fn language(node: NodeRef) -> Option<String> {
    let classes = node.attr("class").unwrap_or_default();
    let classes: Vec<_> = classes.split_whitespace().collect();
    let by_prefix =
        LANGUAGE_CLASSES.iter().find_map(|prefix| classes.iter().find_map(|class| class.strip_prefix(prefix)));
    let after_marker = || classes.iter().skip_while(|class| !["brush:", "sourceCode"].contains(class)).nth(1).copied();
    let by_attribute =
        node.attr("data-language").or(node.attr("data-lang")).or(node.attr("lang").filter(|_| node.has_name("pre")));
    let name = by_prefix.or_else(after_marker).or(by_attribute.as_deref())?.trim_end_matches(';').to_lowercase();
    let is_word = !name.is_empty()
        && name.chars().all(|character| character.is_ascii_alphanumeric() || "+#-_.".contains(character));
    (is_word && !NO_LANGUAGE.contains(&name.as_str())).then_some(name)
}
