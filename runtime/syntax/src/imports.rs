//! What a module imports.

use std::collections::BTreeSet;

use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};

/// The modules that this one imports or re-exports, `import("...")` included. `None` if it does not parse.
pub fn specifiers(source: &str) -> Option<Vec<String>> {
    struct Specifiers(Vec<String>);

    impl<'a> Visit<'a> for Specifiers {
        fn visit_import_expression(&mut self, import: &ImportExpression<'a>) {
            self.0.extend(crate::literals::text_of(&import.source));
            walk::walk_import_expression(self, import);
        }
    }

    let read = |program: &Program| {
        let declared = program.body.iter().filter_map(|statement| match statement {
            Statement::ImportDeclaration(import) => Some(&import.source),
            Statement::ExportFromDeclaration(export) => Some(&export.source),
            Statement::ExportAllDeclaration(export) => Some(&export.source),
            _ => None,
        });
        let mut found = Specifiers(declared.map(|literal| literal.value.to_string()).collect());
        found.visit_program(program);
        found.0
    };
    crate::parse(source, read)
}

/// The names that a module imports from `specifier`. A default import counts as `default`, and a namespace import as
/// each member that is used.
pub fn names_imported(source: &str, specifier: &str) -> BTreeSet<String> {
    #[derive(Default)]
    struct Imported {
        names: BTreeSet<String>,
        namespaces: Vec<String>,
    }

    impl<'a> Visit<'a> for Imported {
        fn visit_static_member_expression(&mut self, member: &StaticMemberExpression<'a>) {
            if self.namespaces.iter().any(|namespace| member.object.is_specific_id(namespace)) {
                self.names.insert(member.property.name.to_string());
            }
            walk::walk_static_member_expression(self, member);
        }
    }

    let read = |program: &Program| {
        let mut found = Imported::default();
        for statement in &program.body {
            match statement {
                Statement::ImportDeclaration(import) if import.source.value == specifier => {
                    for binding in import.specifiers.iter().flatten() {
                        use ImportDeclarationSpecifier::*;
                        match binding {
                            ImportSpecifier(named) => _ = found.names.insert(named.imported.name().to_string()),
                            ImportDefaultSpecifier(_) => _ = found.names.insert("default".into()),
                            ImportNamespaceSpecifier(all) => found.namespaces.push(all.local.name.to_string()),
                        }
                    }
                }
                Statement::ExportFromDeclaration(export) if export.source.value == specifier => {
                    found.names.extend(export.specifiers.iter().map(|named| named.local.name().to_string()));
                }
                _ => {}
            }
        }
        found.visit_program(program);
        found.names
    };
    crate::parse(source, read).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn each_form_of_import_gives_its_names_and_no_comment_or_string_does(
            names in prop::collection::btree_set("(export|import|a)[A-Z_$]{1,4}", 1..4),
            between in prop::sample::select(vec![",", ", ", ",\r\n  ", ", // import it }\n", " as b,", ", /* { */ "]),
        ) {
            let other = "import x, { y } from 'node:fs/promises'; // import { z } from 'node:fs'\n`import { q } from 'node:fs'`;";
            let list = Vec::from_iter(names.iter().cloned());
            for verb in ["import", "export"] {
                let source = format!("{verb} {{{}}} from \"node:fs\";{other}", list.join(between));
                prop_assert_eq!(&names_imported(&source, "node:fs"), &names);
                prop_assert_eq!(specifiers(&source).unwrap(), ["node:fs", "node:fs/promises"]);
            }
            let source = format!("{other}import * as fs from'node:fs'; gfs.no(); 'fs.no'; fs.{}()", list.join("(); fs?."));
            prop_assert_eq!(&names_imported(&source, "node:fs"), &names);
            prop_assert_eq!(Vec::from_iter(names_imported(other, "node:fs/promises")), ["default", "y"]);
        }
    }

    #[test]
    fn source_that_is_nested_deeply_or_broken_imports_nothing() {
        assert!(specifiers(&format!("import 'a'; {}", "[(".repeat(10_000))).is_none());
    }
}
