//! Finds which fields a function reads from an object parameter.

use std::collections::BTreeSet;

use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};

#[derive(Debug, Default, PartialEq)]
pub struct FieldsRead {
    /// The fields that the function reads by name, as in `args.name` or `({ name })`.
    pub names: BTreeSet<String>,
    /// Whether it also uses the object whole, and so may read any field.
    pub is_open: bool,
}

/// Finds the fields that are read from the parameter at `position`, counted from 0. `function` is the source of a
/// function or a method.
pub fn fields_read(function: &str, position: usize) -> FieldsRead {
    let read = |program: &Program| {
        let mut reader = Reader { position, ..Reader::default() };
        reader.visit_program(program);
        reader.read
    };
    let as_method = || crate::parse(&format!("({{{function}\n}})"), read);
    let unknown = || FieldsRead { is_open: true, ..FieldsRead::default() };
    crate::parse(&format!("({function}\n)"), read).or_else(as_method).unwrap_or_else(unknown)
}

/// Collects the uses of one parameter. Scopes are not resolved, so an inner variable that shadows the parameter can
/// only add to what counts as read.
#[derive(Default)]
struct Reader {
    position: usize,
    has_seen_parameters: bool,
    parameter: Option<String>,
    read: FieldsRead,
}

impl Reader {
    fn is_parameter(&self, expression: &Expression) -> bool {
        self.parameter.as_ref().is_some_and(|name| expression.is_specific_id(name))
    }

    fn destructure(&mut self, pattern: &ObjectPattern) {
        let names: Vec<_> = pattern.properties.iter().map(|property| property.key.static_name()).collect();
        self.read.is_open |= pattern.rest.is_some() || names.contains(&None);
        self.read.names.extend(names.into_iter().flatten().map(String::from));
    }
}

impl<'a> Visit<'a> for Reader {
    fn visit_formal_parameters(&mut self, parameters: &FormalParameters<'a>) {
        if !std::mem::replace(&mut self.has_seen_parameters, true) {
            match parameters.items.get(self.position).map(|parameter| &parameter.pattern) {
                Some(BindingPattern::BindingIdentifier(binding)) => self.parameter = Some(binding.name.to_string()),
                Some(BindingPattern::ObjectPattern(pattern)) => self.destructure(pattern),
                Some(_) => self.read.is_open = true,
                None => self.read.is_open = parameters.rest.is_some(),
            }
        }
        walk::walk_formal_parameters(self, parameters);
    }

    fn visit_member_expression(&mut self, member: &MemberExpression<'a>) {
        match member.static_property_name().filter(|_| self.is_parameter(member.object())) {
            Some(name) => _ = self.read.names.insert(name.into()),
            None => walk::walk_member_expression(self, member),
        }
    }

    fn visit_variable_declarator(&mut self, declarator: &VariableDeclarator<'a>) {
        match (&declarator.id, &declarator.init) {
            (BindingPattern::ObjectPattern(pattern), Some(value)) if self.is_parameter(value) => {
                self.destructure(pattern);
                self.visit_object_pattern(pattern);
            }
            _ => walk::walk_variable_declarator(self, declarator),
        }
    }

    fn visit_identifier_reference(&mut self, reference: &IdentifierReference<'a>) {
        let name = reference.name.as_str();
        self.read.is_open |= self.parameter.as_deref() == Some(name) || matches!(name, "arguments" | "eval");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_field_is_read_by_its_name_or_by_any_use_of_the_whole_object() {
        for (function, names, is_open) in [
            ("(page) => page.status", vec![], false),
            (
                "async run(page, args) { return args.a + args?.['b-c'] /* args.d */ + 'args.e' }",
                vec!["a", "b-c"],
                false,
            ),
            ("function (page, { a, 'b-c': b = 1 } = {}) { return page.d }", vec!["a", "b-c"], false),
            ("(page, args) => { const { a, b = args.c } = args }", vec!["a", "b", "c"], false),
            ("(page, { a, ...rest }) => rest", vec!["a"], true),
            ("(page, args) => new URLSearchParams(args)", vec![], true),
            ("(page, args) => args[page.key]", vec![], true),
            ("(...all) => 1", vec![], true),
            ("run() { return arguments[1].a }", vec![], true),
            ("function () { [native code] }", vec![], true),
        ] {
            let names = names.into_iter().map(String::from).collect();
            assert_eq!(fields_read(function, 1), FieldsRead { names, is_open }, "{function}");
        }
    }
}
