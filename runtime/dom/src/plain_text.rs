//! Extracts a page's text with the tokenizer alone. It builds no tree, so it works at any nesting depth.

use std::cell::{Cell, RefCell};

use html5ever::tokenizer::states::RawKind;
use html5ever::tokenizer::{BufferQueue, TagKind, Token, TokenSink, TokenSinkResult, Tokenizer};

const INLINE_TAGS: [&str; 9] = ["a", "b", "i", "em", "strong", "span", "code", "font", "u"];

/// Returns the text outside scripts and styles. Every tag but the common inline ones starts a new line.
pub fn html_text(source: &str) -> String {
    let (tokenizer, input) = (Tokenizer::new(TextSink::default(), Default::default()), BufferQueue::default());
    input.push_back(source.into());
    _ = tokenizer.feed(&input);
    tokenizer.end();
    let text = tokenizer.sink.text.take();
    text.lines().map(str::trim).filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
}

#[derive(Default)]
struct TextSink {
    text: RefCell<String>,
    in_script_or_style: Cell<bool>,
}

impl TokenSink for TextSink {
    type Handle = ();

    fn process_token(&self, token: Token, _: u64) -> TokenSinkResult<()> {
        match token {
            Token::CharacterTokens(text) if !self.in_script_or_style.get() => self.text.borrow_mut().push_str(&text),
            Token::TagToken(tag) if !INLINE_TAGS.contains(&&*tag.name) => {
                self.text.borrow_mut().push('\n');
                self.in_script_or_style.set(tag.kind == TagKind::StartTag && matches!(&*tag.name, "script" | "style"));
                if self.in_script_or_style.get() {
                    return TokenSinkResult::RawData(RawKind::Rawtext);
                }
            }
            _ => {}
        }
        TokenSinkResult::Continue
    }
}
