//! What a module's text says that it imports, read before any engine can.

use std::collections::BTreeSet;

/// The packages whose adapters we run.
pub const PACKAGES: [&str; 2] = ["@jackwener/opencli/", "@agentrhq/webcmd/"];

/// The names that a module takes from another: `default` for that, and for a namespace, each member that it uses.
pub fn names_imported<'a>(source: &'a str, specifier: &str) -> Vec<&'a str> {
    let is_letter = |it: char| it.is_alphanumeric() || "_$".contains(it);
    let first_word = |text: &'a str| text.trim_start().split(|it| !is_letter(it)).next().filter(|it| !it.is_empty());
    let mut names = BTreeSet::new();
    for (at, _) in
        source.match_indices(specifier).filter(|(at, _)| source[at + specifier.len()..].starts_with(['"', '\'']))
    {
        let Some(before) = source[..at].strip_suffix(['"', '\'']).and_then(|it| it.trim_end().strip_suffix("from"))
        else {
            continue;
        };
        let (before, list) = match before.trim_end().strip_suffix('}').and_then(|it| it.rsplit_once('{')) {
            Some((before, list)) => (before, list),
            None => (before, ""),
        };
        let entries = list.lines().flat_map(|line| line.split("//").next().unwrap_or_default().split(','));
        names.extend(entries.filter_map(|it| {
            first_word(it.split_once("*/").filter(|_| it.trim_start().starts_with("/*")).map_or(it, |it| it.1))
        }));
        let is_keyword =
            |(at, _): &(usize, &str)| !before[..*at].ends_with(is_letter) && !before[at + 6..].starts_with(is_letter);
        let start =
            before.rmatch_indices("import").find(is_keyword).max(before.rmatch_indices("export").find(is_keyword));
        let clause = start.map_or("", |(at, _)| &before[at + 6..]);
        names.extend(first_word(clause).map(|_| "default"));
        if let Some(space) = clause.split_once('*').and_then(|it| first_word(it.1.trim_start().strip_prefix("as")?)) {
            let uses = source
                .match_indices(space)
                .filter(|(at, _)| !source[..*at].ends_with(|it| is_letter(it) || "./".contains(it)));
            names.extend(uses.filter_map(|(at, _)| first_word(source[at + space.len()..].strip_prefix('.')?)));
        }
    }
    names.into_iter().filter(|it| !it.starts_with(|it: char| it.is_numeric())).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn each_form_of_import_gives_its_names_and_no_other_modules(
            names in prop::collection::btree_set("(export|import|a)[A-Z_$]{1,4}", 1..4),
            between in prop::sample::select(vec![",", ", ", ",\r\n  ", ", // import it\n", " as b,", ", /* why */ "]),
            noise in "[ -~界]{0,30}",
        ) {
            let names: Vec<_> = names.iter().map(String::as_str).collect();
            let (other, list) = ("import x, { y } from 'node:fs/promises';\n", names.join(between));
            for verb in ["import", "export"] {
                let source = format!("{other}{verb} {{{list}}} from \"node:fs\";{other}");
                prop_assert_eq!(&names_imported(&source, "node:fs"), &names);
            }
            let source = format!("{other}import * as fs from'node:fs'; gfs.no(); fs.{}()", names.join("(); fs."));
            prop_assert_eq!(&names_imported(&source, "node:fs"), &names);
            prop_assert_eq!(names_imported(other, "node:fs/promises"), ["default", "y"]);
            _ = names_imported(&format!("{noise} from 'fs'{noise}"), "fs");
        }
    }
}
