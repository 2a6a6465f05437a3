//! For `train.py`: `blocks MODEL_FOLDER FILE...` prints a line of JSON for each page, as that model sees it.

use std::path::Path;

use tap_markdown::training::{Model, example};

#[expect(clippy::print_stdout, reason = "the trainer reads it")]
fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [words, first] =
        ["words.tsv", "first.trees"].map(|name| std::fs::read(Path::new(&arguments[0]).join(name)).unwrap_or_default());
    let model = Model::new(std::str::from_utf8(&words)?, [&first, &[]]);
    for file in &arguments[1..] {
        println!("{}", serde_json::to_string(&example(&std::fs::read_to_string(file)?, &model).ok())?);
    }
    Ok(())
}
