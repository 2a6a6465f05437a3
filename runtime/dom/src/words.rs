//! A page's text from its tokens alone. It needs no tree, so no nesting is too deep for it.

use std::cell::{Cell, RefCell};

use html5ever::tokenizer::states::RawKind;
use html5ever::tokenizer::{BufferQueue, TagKind, Token, TokenSink, TokenSinkResult, Tokenizer};

const INLINE: [&str; 9] = ["a", "b", "i", "em", "strong", "span", "code", "font", "u"];

pub fn html_text(source: &str) -> String {
    let (tokenizer, input) = (Tokenizer::new(Words::default(), Default::default()), BufferQueue::default());
    input.push_back(source.into());
    _ = tokenizer.feed(&input);
    tokenizer.end();
    let text = tokenizer.sink.text.take();
    text.lines().map(str::trim).filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
}

#[derive(Default)]
struct Words {
    text: RefCell<String>,
    in_code: Cell<bool>,
}

impl TokenSink for Words {
    type Handle = ();

    fn process_token(&self, token: Token, _: u64) -> TokenSinkResult<()> {
        match token {
            Token::CharacterTokens(text) if !self.in_code.get() => self.text.borrow_mut().push_str(&text),
            Token::TagToken(tag) if !INLINE.contains(&&*tag.name) => {
                self.text.borrow_mut().push('\n');
                self.in_code.set(tag.kind == TagKind::StartTag && matches!(&*tag.name, "script" | "style"));
                if self.in_code.get() {
                    return TokenSinkResult::RawData(RawKind::Rawtext);
                }
            }
            _ => {}
        }
        TokenSinkResult::Continue
    }
}
