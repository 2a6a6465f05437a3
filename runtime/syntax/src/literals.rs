//! Finds string and template literals in a module.

use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};

/// The placeholder for each `${...}` of a template.
pub const HOLE: &str = "${}";

/// The text of every string and template literal.
pub fn strings(source: &str) -> Vec<String> {
    struct Strings(Vec<String>);

    impl<'a> Visit<'a> for Strings {
        fn visit_string_literal(&mut self, literal: &StringLiteral<'a>) {
            self.0.push(literal.value.to_string());
        }

        fn visit_template_literal(&mut self, template: &TemplateLiteral<'a>) {
            self.0.push(with_holes(template));
            walk::walk_template_literal(self, template);
        }
    }

    visit(source, Strings(vec![])).map(|found| found.0).unwrap_or_default()
}

/// The string literals that are the first argument of a call, or the value of a property, with one of these names.
/// `source` may be a module, an expression or a function's body.
pub fn first_arguments(source: &str, names: &[&str]) -> Vec<String> {
    struct Arguments<'n>(&'n [&'n str], Vec<String>);

    impl<'a> Visit<'a> for Arguments<'_> {
        fn visit_call_expression(&mut self, call: &CallExpression<'a>) {
            self.visit_expression(&call.callee);
            if call.callee_name().is_some_and(|name| self.0.contains(&name)) {
                self.1.extend(call.arguments.first().and_then(|first| text_of(first.as_expression()?)));
            }
            self.visit_arguments(&call.arguments);
        }

        fn visit_object_property(&mut self, property: &ObjectProperty<'a>) {
            if property.key.static_name().is_some_and(|name| self.0.contains(&&*name)) {
                self.1.extend(text_of(&property.value));
            }
            walk::walk_object_property(self, property);
        }
    }

    let read = |source: &str| visit(source, Arguments(names, vec![]));
    read(&format!("({source}\n)")).or_else(|| read(source)).map(|found| found.1).unwrap_or_default()
}

/// The site and name in each call such as `page.tap("github", "trending")`, where both are literals.
pub fn sub_taps(source: &str) -> Vec<[String; 2]> {
    struct Calls(Vec<[String; 2]>);

    impl<'a> Visit<'a> for Calls {
        fn visit_call_expression(&mut self, call: &CallExpression<'a>) {
            let text = |index: usize| text_of(call.arguments.get(index)?.as_expression()?);
            if let (Some("tap" | "run"), Some(site), Some(name)) = (call.callee_name(), text(0), text(1)) {
                self.0.push([site, name]);
            }
            walk::walk_call_expression(self, call);
        }
    }

    visit(source, Calls(vec![])).map(|found| found.0).unwrap_or_default()
}

/// Runs the visitor over the whole module, and returns it. Returns `None` if the source does not parse.
fn visit<V: for<'a> Visit<'a> + Send>(source: &str, mut visitor: V) -> Option<V> {
    crate::parse(source, |program| visitor.visit_program(program)).map(|()| visitor)
}

/// The value of a string, or of a template with no `${...}`.
pub(crate) fn text_of(expression: &Expression) -> Option<String> {
    match expression {
        Expression::StringLiteral(literal) => Some(literal.value.to_string()),
        Expression::TemplateLiteral(template) if template.expressions.is_empty() => Some(with_holes(template)),
        _ => None,
    }
}

fn with_holes(template: &TemplateLiteral) -> String {
    let parts = template.quasis.iter().map(|part| part.value.cooked.unwrap_or(part.value.raw).as_str());
    parts.collect::<Vec<_>>().join(HOLE)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strings_are_read_as_the_engine_reads_them_and_comments_are_not() {
        let source = r#"/* "no" */ const a = "x\/y", b = `p${f("q")}r`, c = /"no"/; // 'no'"#;
        assert_eq!(strings(source), ["x/y", "p${}r", "q"]);
    }

    #[test]
    fn arguments_are_found_in_a_module_an_expression_and_a_body() {
        let found = |source| first_arguments(source, &["find", "wait"]);
        assert_eq!(
            found(r#"export default { wait: "a", run: () => x.find ('b[c=\'d\']').find(`e`) }"#),
            ["a", "b[c='d']", "e"]
        );
        assert_eq!(found("{ a: x.find('f'), b: x.find(`${g}`) } // x.find('no')"), ["f"]);
        assert_eq!(found("const a = await x.find('h'); return a"), ["h"]);
    }
}
