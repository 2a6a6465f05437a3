//! Reads a tap's plan as data, and edits one property of an object, leaving every other byte as it is.

use std::ops::Range;

use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use oxc_span::{GetSpan, Span};
use serde_json::Value;

use crate::export::{default_export, object_literal};

const PLAN_METHODS: [&str; 3] = ["list", "record", "perform"];

/// The object that a path begins at.
#[derive(Clone, Copy)]
pub enum Root {
    /// The default export.
    Export,
    /// The first argument of the one call of `page.list`, `page.record` or `page.perform`.
    Plan,
}

/// The name of the method that a tap gives its plan to, and the plan if it is plain data. Returns `None` unless there is
/// exactly one such call.
pub fn plan_of(source: &str) -> Option<(String, Option<Value>)> {
    crate::parse(source, |program| {
        let (method, span) = find_plan(program)?;
        Some((method, span.and_then(|span| read_object(program, span, object_value))))
    })?
}

/// Returns the source with the property at `path` replaced by `text`, or added, or with `None`, removed. `text` gives the
/// whole property, such as `key: ["url"]`, for a given indentation. A path may count through arrays.
pub fn with_property(
    source: &str,
    root: Root,
    path: &[&str],
    text: Option<&(dyn Fn(usize) -> String + Sync)>,
) -> Option<String> {
    let (range, new) = crate::parse(source, |program| {
        let span = match root {
            Root::Export => object_literal(default_export(program)?.0?, program)?.span,
            Root::Plan => find_plan(program)?.1?,
        };
        read_object(program, span, |object| edit(source, object, path, text))
    })??;
    let line_end = if source.contains("\r\n") { "\r\n" } else { "\n" };
    Some([&source[..range.start], &new.replace('\n', line_end), &source[range.end..]].concat())
}

fn edit(
    source: &str,
    object: &ObjectExpression,
    path: &[&str],
    text: Option<&(dyn Fn(usize) -> String + Sync)>,
) -> Option<(Range<usize>, String)> {
    let (name, rest) = path.split_first()?;
    let mut properties = object.properties.iter().filter_map(ObjectPropertyKind::as_property);
    let property = properties.rfind(|property| property.key.is_specific_static_name(name));
    if let [next, after @ ..] = rest {
        return match property?.value.without_parentheses() {
            Expression::ObjectExpression(inner) => edit(source, inner, rest, text),
            Expression::ArrayExpression(items) => match items.elements.get(next.parse::<usize>().ok()?)? {
                ArrayExpressionElement::ObjectExpression(inner) => edit(source, inner, after, text),
                _ => None,
            },
            _ => None,
        };
    }
    let line_before = |at: usize| &source[source[..at].rfind('\n').map_or(0, |end| end + 1)..at];
    let indent_at = |at: usize| line_before(at).len() - line_before(at).trim_start().len();
    let range_of = |span: Span| span.start as usize..span.end as usize;
    Some(match (property.map(|property| range_of(property.span)), text) {
        (Some(range), Some(text)) => (range.clone(), text(indent_at(range.start))),
        (Some(Range { start, end }), None) => {
            let after = source[end..].trim_start().strip_prefix(',').unwrap_or(&source[end..]).trim_start_matches(' ');
            let whole_line =
                after.trim_start_matches('\r').strip_prefix('\n').filter(|_| line_before(start).trim().is_empty());
            let start = if whole_line.is_some() { start - line_before(start).len() } else { start };
            (start..source.len() - whole_line.unwrap_or(after).len(), String::new())
        }
        (None, Some(text)) => {
            // It goes before the last property, which in a plan is the columns and in a tap the entry point.
            let previous = object.properties.iter().rev().nth(1).map(|property| range_of(property.span()));
            let at = previous.as_ref().map_or(object.span.start as usize + 1, |range| range.start);
            let is_own_line = previous.is_some() && line_before(at).trim().is_empty();
            let gap = if is_own_line { format!("\n{}", line_before(at)) } else { " ".into() };
            (at..at, format!("{},{gap}", text(indent_at(at))))
        }
        (None, None) => (0..0, String::new()),
    })
}

/// The method, and the place of the object literal that it is given, directly or through a `const`.
fn find_plan(program: &Program) -> Option<(String, Option<Span>)> {
    #[derive(Default)]
    struct Found {
        calls: Vec<(String, Result<Span, Option<String>>)>,
        constants: Vec<(String, Span)>,
    }

    impl<'a> Visit<'a> for Found {
        fn visit_call_expression(&mut self, call: &CallExpression<'a>) {
            let method =
                call.callee_name().filter(|name| PLAN_METHODS.contains(name) && call.callee.is_member_expression());
            self.calls.extend(method.map(String::from).zip(call.arguments.first().map(|first| match first {
                Argument::ObjectExpression(object) => Ok(object.span),
                Argument::Identifier(reference) => Err(Some(reference.name.to_string())),
                _ => Err(None),
            })));
            walk::walk_call_expression(self, call);
        }

        fn visit_variable_declarator(&mut self, declarator: &VariableDeclarator<'a>) {
            if let (BindingPattern::BindingIdentifier(id), Some(Expression::ObjectExpression(object))) =
                (&declarator.id, &declarator.init)
            {
                self.constants.push((id.name.to_string(), object.span));
            }
            walk::walk_variable_declarator(self, declarator);
        }
    }

    let mut found = Found::default();
    found.visit_program(program);
    let [(method, argument)] = <[_; 1]>::try_from(found.calls).ok()?;
    let by_name = |name: Option<String>| {
        found.constants.retain(|(known, _)| Some(known) == name.as_ref());
        <[_; 1]>::try_from(found.constants).ok().map(|[(_, span)]| span)
    };
    Some((method, argument.map_or_else(by_name, Some)))
}

fn read_object<T>(program: &Program, span: Span, read: impl Fn(&ObjectExpression) -> Option<T>) -> Option<T> {
    struct Reader<F, T>(Span, F, Option<T>);

    impl<'a, F: Fn(&ObjectExpression) -> Option<T>, T> Visit<'a> for Reader<F, T> {
        fn visit_object_expression(&mut self, object: &ObjectExpression<'a>) {
            if object.span == self.0 { self.2 = self.1(object) } else { walk::walk_object_expression(self, object) }
        }
    }

    let mut reader = Reader(span, read, None);
    reader.visit_program(program);
    reader.2
}

fn object_value(object: &ObjectExpression) -> Option<Value> {
    let field = |property: &ObjectPropertyKind| {
        let property = property.as_property()?;
        Some((property.key.static_name()?.into(), value_of(&property.value)?))
    };
    object.properties.iter().map(field).collect::<Option<_>>().map(Value::Object)
}

fn value_of(expression: &Expression) -> Option<Value> {
    let number =
        |value: f64| if value.fract() == 0.0 && value.abs() < 1e15 { Value::from(value as i64) } else { value.into() };
    match expression.without_parentheses() {
        Expression::ObjectExpression(object) => object_value(object),
        Expression::ArrayExpression(items) => {
            items.elements.iter().map(|item| value_of(item.as_expression()?)).collect()
        }
        Expression::NumericLiteral(literal) => Some(number(literal.value)),
        Expression::UnaryExpression(unary) if unary.operator == UnaryOperator::UnaryNegation => {
            Some(number(-value_of(&unary.argument)?.as_f64()?))
        }
        Expression::BooleanLiteral(literal) => Some(literal.value.into()),
        Expression::NullLiteral(_) => Some(Value::Null),
        other => crate::literals::text_of(other).map(Value::from),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn an_edit_changes_its_one_property_and_keeps_comments(
            gap in prop::sample::select(vec![",", ", ", ",\n  ", ",\r\n", " , // mine\n", ", /* mine */ "]),
            name in "[a-d]", value in prop::option::of("\\PC{0,5}"),
        ) {
            let source = format!("const plan = {{ s: [{{ a: -1{gap}'b': `x`{gap}c: [null]{gap}}}] }}; page.list(plan)");
            let text = |_| format!("{name}: {}", json!(value));
            let edited = with_property(&source, Root::Plan, &["s", "0", &name], value.as_ref().map(|_| &text as _)).unwrap();
            let mut expected = json!({ "a": -1, "b": "x", "c": [null] });
            match &value {
                Some(value) => expected[&name] = json!(value),
                None => _ = expected.as_object_mut().unwrap().remove(&name),
            }
            prop_assert_eq!(plan_of(&edited), Some(("list".into(), Some(json!({ "s": [expected] })))));
            prop_assert_eq!(edited.matches("mine").count(), source.matches("mine").count());
        }
    }
}
