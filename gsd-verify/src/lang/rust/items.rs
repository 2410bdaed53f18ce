//! What a Rust file declares.

use std::ops::Range;

use super::Rust;
use crate::code::{Item, Module, Node, Role, Visibility, hollow, words};
use crate::lang::MAX_NESTING;
use crate::paths;

pub(super) fn module(root: Node<'_>, path: &str) -> Module {
    let mut module = Module::default();
    let is_fallback = words::is_one_of(paths::stem(path), "unsupported|fallback|noop|dummy")
        || root
            .children_of_kind("inner_attribute_item")
            .into_iter()
            .any(|attribute| role_of(attribute) == Role::Fallback);
    let role = if is_fallback { Role::Fallback } else { Role::Plain };
    module.items = collect(root, role, 0, &mut module.opaque);
    module
}

/// Each item of a block, with the attributes before it.
pub(super) fn attributed(block: Node<'_>) -> Vec<(Node<'_>, Vec<Node<'_>>)> {
    let (mut found, mut attributes) = (Vec::new(), Vec::new());
    for node in block.children() {
        if node.kind() == "attribute_item" {
            attributes.push(node);
        } else {
            found.push((node, std::mem::take(&mut attributes)));
        }
    }
    found
}

pub(super) fn attribute_name(attribute: Node<'_>) -> &str {
    words::bare(attribute.text().split('=').next().unwrap_or_default())
}

pub(super) fn marks_test(attribute: Node<'_>) -> bool {
    let name = attribute_name(attribute);
    name.ends_with("test") || name == "test_case"
}

pub(super) fn is_public(node: Node<'_>) -> bool {
    node.child("visibility_modifier").is_some_and(|modifier| modifier.text() != "pub(self)")
}

fn role_of(attribute: Node<'_>) -> Role {
    let text = attribute.text();
    match attribute_name(attribute) {
        "cfg" if words::has(text, "test") && !text.contains("not(") => Role::Exempt,
        "cfg" if words::mentions(text, "not|target|windows|miri") => Role::Fallback,
        "allow" | "expect" if words::has(text, "unused_variables") => Role::MayOverride,
        "proc_macro_derive" | "proc_macro_attribute" | "deprecated" => Role::MayOverride,
        _ if marks_test(attribute) => Role::Exempt,
        _ => Role::Plain,
    }
}

fn collect(block: Node<'_>, role: Role, depth: usize, opaque: &mut Vec<Range<usize>>) -> Vec<Item> {
    let (mut items, mut impls) = (Vec::new(), Vec::new());
    for (node, attributes) in attributed(block) {
        let kind = match node.kind() {
            "function_item" | "function_signature_item" => "function",
            "struct_item" | "union_item" => "struct",
            "enum_item" => "enum",
            "trait_item" => "trait",
            "type_item" => "type",
            "const_item" | "static_item" => "value",
            "mod_item" => "module",
            "macro_definition" => "macro",
            "impl_item" => "impl",
            "foreign_mod_item" if depth < MAX_NESTING => {
                let is_negated = words::names(node.text()).next().is_some_and(|name| words::mentions(name, "not"));
                let role = if is_negated { role.max(Role::Fallback) } else { role };
                let inner = node.field("body").map(|body| collect(body, role, depth + 1, opaque)).unwrap_or_default();
                for item in inner {
                    if item.kind == "impl" { impls.push(item) } else { items.push(item) }
                }
                continue;
            }
            "macro_invocation" | "expression_statement" => {
                opaque.push(node.range());
                continue;
            }
            _ => continue,
        };
        let name = if kind == "impl" { words::bare(node.field_text("type")) } else { node.field_text("name") };
        let is_exported_macro = attributes.iter().any(|attribute| attribute_name(*attribute) == "macro_export");
        let mut item = Item::new(name, kind, node, Visibility::public_if(is_public(node) || is_exported_macro));
        item.span.start = attributes.first().unwrap_or(&node).range().start;
        item.role = attributes.iter().map(|attribute| role_of(*attribute)).fold(role, Role::max);
        if kind == "function" {
            function(&mut item, node);
        } else {
            // A `pub fn` is judged as public, whatever holds it.
            item.exposed = true;
            if let Some(body) = node.field("body").filter(|_| depth < MAX_NESTING) {
                item.members = members(node, body, item.role, depth, opaque);
            }
        }
        if kind == "macro" {
            item.header.end = node.field("name").map_or(item.header.end, |name| name.range().end);
        }
        if kind == "impl" { impls.push(item) } else { items.push(item) }
    }
    for mut methods in impls {
        methods.visibility =
            Visibility::public_if(methods.members.iter().any(|method| method.visibility == Visibility::Public));
        methods.role = Role::Plain;
        Module::attach(&mut items, methods);
    }
    items
}

fn members(owner: Node<'_>, body: Node<'_>, role: Role, depth: usize, opaque: &mut Vec<Range<usize>>) -> Vec<Item> {
    let (visibility, own_role) = match owner.kind() {
        "mod_item" => return collect(body, role, depth + 1, opaque),
        "enum_item" => {
            let variant = |node: Node<'_>| Item::new(node.field_text("name"), "value", node, Visibility::Unlisted);
            return body.children_of_kind("enum_variant").into_iter().map(variant).collect();
        }
        "trait_item" => (Visibility::Public, Role::Overridable),
        "impl_item" if owner.field("trait").is_some() => (Visibility::Unlisted, Role::MayOverride),
        "impl_item" => (Visibility::Private, Role::Plain),
        _ => return Vec::new(),
    };
    let mut members = collect(body, role.max(own_role), depth + 1, opaque);
    for member in &mut members {
        member.visibility = member.visibility.max(visibility);
        member.exposed = member.visibility > Visibility::Private;
        if member.kind == "function" {
            member.kind = "method";
        }
    }
    members
}

fn function(item: &mut Item, node: Node<'_>) {
    if item.name == "main" {
        item.visibility = item.visibility.max(Visibility::Unlisted);
    }
    let Some(body) = node.field("body") else { return };
    let patterns = node.children_of("parameters").into_iter().filter_map(|parameter| parameter.field("pattern"));
    let is_binding = |name: &&str| !matches!(*name, "mut" | "ref" | "self") && !words::is_capitalised(name);
    let parameters: Vec<&str> = patterns.flat_map(|pattern| words::names(pattern.text())).filter(is_binding).collect();
    hollow::examine(&Rust, item, &parameters, body);
}
