//! The module loader. It resolves and reads a tap's source files, and maps errors to locations in them.

use std::cell::{Cell, OnceCell, RefCell};

use deno_core::error::ModuleLoaderError;
use deno_core::{
    ModuleLoadOptions, ModuleLoadReferrer, ModuleLoadResponse, ModuleLoader, ModuleSource, ModuleSourceCode,
    ModuleType, ResolutionKind,
};
use deno_error::JsErrorBox;
use percent_encoding::percent_decode_str;
use serde::Deserialize;
use tap_base::{Code, Error, Location, Result};
use tap_opencli::link as adapters;
use url::Url;

/// An error does not quote a source line that has more bytes than this, such as one of minified code.
const MAX_QUOTED_LINE: usize = 300;

pub type ReadModule = Box<dyn Fn(&Url) -> Result<String> + Send>;

/// A tap's entry module, and the function that reads its modules.
pub struct TapSource {
    pub entry: Url,
    /// Returns a module's source. It fails for a module outside the tap's folder.
    pub read: ReadModule,
}

/// A position in a function that ran in the page, relative to the start of that function's source.
#[derive(Deserialize)]
pub struct ScriptPosition {
    source: String,
    line: usize,
    column: usize,
}

#[derive(Default)]
pub struct Modules {
    /// Unset in an isolate that has been started ahead of its tap.
    pub program: OnceCell<TapSource>,
    sources: RefCell<Vec<(Url, String)>>,
    /// The last error in resolving or loading. It is saved here because `deno_core` keeps only its message.
    load_error: RefCell<Option<Error>>,
    /// Whether the program has imported the OpenCLI compatibility modules, which marks it as an adapter.
    is_adapter: Cell<bool>,
}

impl Modules {
    pub fn program(&self) -> &TapSource {
        self.program.get().expect("nothing runs before a tap is loaded")
    }

    pub fn take_load_error(&self) -> Option<Error> {
        self.load_error.take()
    }

    /// The innermost frame of a stack that lies in the tap's own files.
    pub fn locate(&self, stack: &str) -> Option<Location> {
        let sources = self.sources.borrow();
        stack.lines().filter(|line| line.trim_start().starts_with("at ")).find_map(|frame| {
            let mut parts = frame.trim_end_matches(')').rsplitn(3, ':');
            let (column, line) = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
            let file = decode(parts.next()?);
            let (url, source) = sources.iter().find(|(url, _)| file.ends_with(&decode(url.as_str())))?;
            Some(location(url, source, line, column))
        })
    }

    /// Maps a position in a function that ran in the page to the tap's files, by searching them for the function's
    /// source.
    pub fn locate_page_function(&self, position: &ScriptPosition) -> Option<Location> {
        self.sources.borrow().iter().find_map(|(url, source)| {
            let before = &source[..source.find(&position.source)?];
            let indent = before.rsplit('\n').next().filter(|_| position.line == 1).unwrap_or_default();
            let line = before.matches('\n').count() + position.line;
            Some(location(url, source, line, indent.encode_utf16().count() + position.column))
        })
    }

    fn record_error(&self, error: Error) -> ModuleLoaderError {
        let thrown = JsErrorBox::type_error(error.message.clone());
        self.load_error.replace(Some(error));
        thrown
    }
}

impl ModuleLoader for Modules {
    fn resolve(&self, specifier: &str, referrer: &str, _: ResolutionKind) -> Result<Url, ModuleLoaderError> {
        if specifier == self.program().entry.as_str() {
            return Ok(self.program().entry.clone());
        }
        if let Some(url) = specifier.starts_with(adapters::ROOT).then(|| specifier.parse().ok()).flatten() {
            self.is_adapter.set(true);
            return Ok(url);
        }
        let (relative, base) = (specifier.starts_with("./") || specifier.starts_with("../"), Url::parse(referrer).ok());
        if self.is_adapter.get() && !relative {
            let sources = self.sources.borrow();
            let source = sources.iter().find(|(url, _)| Some(url) == base.as_ref());
            return Ok(adapters::link(specifier, source.map_or("", |(_, text)| text.as_str())));
        }
        let mut url = base.as_ref().and_then(|base| base.join(specifier).ok());
        // `?again` makes a module evaluate a second time. Its imports inherit the query, so that they do too.
        if base.is_some_and(|base| base.query() == Some("again"))
            && let Some(url) = &mut url
        {
            url.set_query(Some("again"));
        }
        let is_allowed =
            |url: &Url| url.scheme() == self.program().entry.scheme() || referrer.starts_with(adapters::ROOT);
        url.filter(|url| relative && is_allowed(url)).ok_or_else(|| {
            let error = Error::new(Code::Script, format!("{} cannot import `{specifier}`", display(referrer)));
            self.record_error(
                error.hint("A tap imports only files beside it, such as ./utils.js: no packages and no Node."),
            )
        })
    }

    fn load(&self, url: &Url, _: Option<&ModuleLoadReferrer>, _: ModuleLoadOptions) -> ModuleLoadResponse {
        let source = if url.as_str().starts_with(adapters::ROOT) {
            adapters::text(url, self.sources.borrow().iter().skip(1).map(|(_, text)| text.as_str()))
                .ok_or_else(|| Error::new(Code::Script, format!("there is no module {url}")))
        } else {
            (self.program().read)(url).inspect(|source| self.sources.borrow_mut().push((url.clone(), source.clone())))
        };
        ModuleLoadResponse::Sync(source.map_err(|error| self.record_error(error)).map(|source| {
            ModuleSource::new(ModuleType::JavaScript, ModuleSourceCode::String(source.into()), url, None)
        }))
    }
}

fn location(url: &Url, source: &str, line: usize, column: usize) -> Location {
    let text =
        source.lines().nth(line.saturating_sub(1)).filter(|text| text.len() <= MAX_QUOTED_LINE).unwrap_or_default();
    Location { file: display(url.as_str()), line, column, text: text.into() }
}

fn display(url: &str) -> String {
    let path = Url::parse(url).ok().filter(|url| url.scheme() == "file").and_then(|url| url.to_file_path().ok());
    path.map_or_else(|| decode(url), |path| path.display().to_string())
}

fn decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into()
}
