//! Static analysis and editing of JavaScript source. It uses a parser, since a text search cannot tell code from a
//! comment or a string.

mod export;
mod imports;
mod literals;
mod objects;
mod parameters;

pub use export::with_fields;
pub use imports::{names_imported, specifiers};
pub use literals::{HOLE, first_arguments, strings, sub_taps};
pub use objects::{Root, plan_of, with_property};
use oxc_allocator::Allocator;
use oxc_ast::ast::Program;
use oxc_parser::Parser;
use oxc_span::SourceType;
pub use parameters::{FieldsRead, fields_read};

/// The parser is recursive, so its stack must be large enough for source that is nothing but opening brackets.
const STACK_PER_BYTE: usize = 4 << 10;
const MIN_STACK: usize = 1 << 20;
const MAX_STACK: usize = 256 << 20;

/// Parses a module and passes it to `read`. Returns `None` if the source does not parse.
fn parse<T: Send>(source: &str, read: impl FnOnce(&Program) -> T + Send) -> Option<T> {
    let work = || {
        let allocator = Allocator::default();
        let parsed = Parser::new(&allocator, source, SourceType::mjs()).parse();
        (!parsed.panicked).then(|| read(&parsed.program))
    };
    let stack = source.len().saturating_mul(STACK_PER_BYTE).clamp(MIN_STACK, MAX_STACK);
    std::thread::scope(|scope| {
        std::thread::Builder::new().stack_size(stack).spawn_scoped(scope, work).ok()?.join().ok()?
    })
}
