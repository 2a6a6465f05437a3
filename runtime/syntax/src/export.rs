//! Sets fields on a module's default export, and leaves every other byte of the source as it is.

use std::ops::Range;

use oxc_ast::ast::*;
use oxc_span::{GetSpan, Span};

type Edit = (Range<usize>, String);

/// Returns the source with `fields` set on its default export, or `None` if it has none or does not parse.
///
/// Each field is a name and its whole text, such as `needs: []`. A field that the exported object already has is
/// replaced. The others are inserted in front of its first property that is named in `before`.
pub fn with_fields(source: &str, fields: &[(&str, String)], before: &[&str]) -> Option<String> {
    let mut edits = crate::parse(source, |program| {
        let (value, keyword) = default_export(program)?;
        match value.and_then(|value| object_literal(value, program)) {
            Some(object) => Some(edit_object(source, object, fields, before)),
            None => Some(wrap_export(source, keyword, fields)),
        }
    })??;
    edits.sort_by_key(|(range, _)| std::cmp::Reverse((range.start, range.end)));
    let line_end = if source.contains("\r\n") { "\r\n" } else { "\n" };
    let mut edited = source.to_owned();
    for (range, text) in edits {
        edited.replace_range(range, &text.replace('\n', line_end));
    }
    Some(edited)
}

/// The keywords that mark the default export.
pub(crate) enum Keyword {
    /// `export default`
    Statement(Range<usize>),
    /// The `default` of `export { local as default }`.
    Specifier { local: String, span: Span },
}

/// The exported expression, if it can be found, and the keywords that export it.
pub(crate) fn default_export<'p, 'a>(program: &'p Program<'a>) -> Option<(Option<&'p Expression<'a>>, Keyword)> {
    program.body.iter().find_map(|statement| match statement {
        Statement::ExportDefaultDeclaration(export) => {
            let keyword = export.span.start as usize..export.declaration.span().start as usize;
            Some((Some(export.declaration.as_expression()?), Keyword::Statement(keyword)))
        }
        Statement::ExportNamedDeclaration(export) => {
            let specifier = export.specifiers.iter().find(|specifier| specifier.exported.name() == "default")?;
            let local = specifier.local.name().to_string();
            Some((constant(program, &local), Keyword::Specifier { local, span: specifier.exported.span() }))
        }
        _ => None,
    })
}

/// The value of a top-level `const`.
fn constant<'p, 'a>(program: &'p Program<'a>, name: &str) -> Option<&'p Expression<'a>> {
    let declarations = program.body.iter().filter_map(|statement| match statement {
        Statement::VariableDeclaration(declaration) if declaration.kind.is_const() => Some(&declaration.declarations),
        _ => None,
    });
    let is_named = |declarator: &&VariableDeclarator| matches!(&declarator.id, BindingPattern::BindingIdentifier(id) if id.name == name);
    declarations.flatten().find(is_named)?.init.as_ref()
}

/// The object literal that `value` is, or that it refers to through a top-level `const`.
pub(crate) fn object_literal<'p, 'a>(
    value: &'p Expression<'a>,
    program: &'p Program<'a>,
) -> Option<&'p ObjectExpression<'a>> {
    let value = match value.without_parentheses() {
        Expression::Identifier(reference) => constant(program, &reference.name)?.without_parentheses(),
        value => value,
    };
    let Expression::ObjectExpression(object) = value else { return None };
    Some(object)
}

fn edit_object(source: &str, object: &ObjectExpression, fields: &[(&str, String)], before: &[&str]) -> Vec<Edit> {
    let index_of = |name: &str| {
        let has_name = |property: &ObjectProperty| property.key.is_specific_static_name(name);
        object.properties.iter().rposition(|property| property.as_property().is_some_and(has_name))
    };
    let range =
        |index: usize| object.properties[index].span().start as usize..object.properties[index].span().end as usize;
    let (mut edits, mut added) = (vec![], String::new());
    for (name, text) in fields {
        match index_of(name) {
            Some(index) => edits.push((range(index), text.clone())),
            None => added += &format!("\n  {text},"),
        }
    }
    // Insert at the end of the previous property's line, so that a comment above the next one stays with it.
    let previous = before.iter().filter_map(|name| index_of(name)).min().and_then(|index| index.checked_sub(1));
    let line_end = previous.and_then(|index| {
        let gap = &source[range(index).end..range(index + 1).start];
        let rest_of_line = &gap[..gap.find(['\r', '\n'])?];
        let after_comma = rest_of_line.trim_start().strip_prefix(',')?.trim_start();
        (after_comma.is_empty() || after_comma.starts_with("//")).then(|| range(index).end + rest_of_line.len())
    });
    let insert_at = line_end.unwrap_or(object.span.start as usize + 1);
    edits.push((insert_at..insert_at, added));
    edits
}

/// Edits an export that is not an object literal, by adding a new one that spreads it and sets the fields.
fn wrap_export(source: &str, keyword: Keyword, fields: &[(&str, String)]) -> Vec<Edit> {
    let unused = (0..).map(|count| format!("unchecked{}", "_".repeat(count))).find(|name| !source.contains(name));
    let unused = unused.expect("the source is finite");
    let (edit, name) = match keyword {
        Keyword::Statement(range) => ((range, format!("const {unused} = ")), unused),
        Keyword::Specifier { local, span } => ((span.start as usize..span.end as usize, unused), local),
    };
    let lines: String = fields.iter().map(|(_, text)| format!("  {text},\n")).collect();
    vec![edit, (source.len()..source.len(), format!("\nexport default {{\n  ...{name},\n{lines}}};\n"))]
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn with_needs(source: &str) -> String {
        with_fields(source, &[("needs", "needs: []".into())], &["run"]).unwrap()
    }

    #[test]
    fn a_field_is_replaced_where_the_export_has_it_and_else_added_before_the_entry() {
        assert_eq!(
            with_needs("export default { 'needs': [\n'a'], run() {} }"),
            "export default { needs: [], run() {} }"
        );
        assert_eq!(
            with_needs(
                "const tap = {\r\n  a: 1, // one\r\n  // It runs.\r\n  run() {},\r\n};\r\nexport { tap as default };"
            ),
            "const tap = {\r\n  a: 1, // one\r\n  needs: [],\r\n  // It runs.\r\n  run() {},\r\n};\r\nexport { tap as default };"
        );
        assert_eq!(
            with_needs("export default make({}) // end"),
            "const unchecked = make({}) // end\nexport default {\n  ...unchecked,\n  needs: [],\n};\n"
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn code_that_only_looks_like_the_field_or_the_export_is_kept(
            decoys in prop::collection::vec(prop::sample::select(vec![
                "{\n  needs: [\"é\"],\n}", "`\n  needs: [],\nexport default {\n`", "1 /* export default { */", "/}/", "'a as default'",
            ]), 3),
            gap in prop::sample::select(vec![",", ", ", ",\n  ", " ,// x\n", ", /*\n*/", "\n,"]),
        ) {
            let source = format!("let a = {};\nexport default {{ b: {}{gap}run: () => ({}) }}", decoys[0], decoys[1], decoys[2]);
            let edited = with_needs(&source);
            let at = source.bytes().zip(edited.bytes()).take_while(|(old, new)| old == new).count();
            prop_assert_eq!(format!("{}{}", &edited[..at], &edited[at + "\n  needs: [],".len()..]), source);
            // It is now a field of the export: setting it again changes nothing.
            prop_assert_eq!(with_needs(&edited), edited);
        }
    }
}
