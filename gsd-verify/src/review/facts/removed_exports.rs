//! Public names that a change took away.

use std::collections::HashSet;

use gsd_core::Finding;

use super::{Change, is_product, is_within};
use crate::code::{File, Item, ItemKind, Role, Taken, Visibility, words};
use crate::review::{Pair, fingerprint};
use crate::{Report, paths};

/// How alike two declarations must be, from 0 to 1, for one to be the other renamed.
const RENAMED: f64 = 0.75;
const MAX_NAMED: usize = 8;

/// A public declaration or re-export.
struct Export<'a> {
    /// `name`, or `Type.member`.
    full_name: String,
    name: &'a str,
    owner: Option<&'a str>,
    item: Option<&'a Item>,
    file: &'a File,
}

pub(super) fn review(change: &Change<'_>, report: &mut Report) {
    let added: Vec<Export<'_>> = change
        .pairs
        .iter()
        .flat_map(|pair| only_in(&pair.after, &pair.before))
        .collect();
    let removed: Vec<(&Pair, Vec<Export<'_>>)> = change
        .pairs
        .iter()
        .map(|pair| (pair, only_in(&pair.before, &pair.after)))
        .collect();
    // A request to remove something excuses whatever goes, unless it names what it means.
    let request = change.request;
    let names_some = removed
        .iter()
        .flat_map(|(_, gone)| gone)
        .any(|export| request.quotes(export.name));
    if !names_some
        && request.mentions("remov*|delet*|drop|deprecat*|revert*|unused|dead code|private|inline")
    {
        return;
    }
    for (pair, mut gone) in removed {
        let Some(before) = pair.before.as_ref().filter(|file| is_product(file)) else {
            continue;
        };
        if pair.after.is_none()
            && (request.lists(&before.path) || request.quotes(paths::stem(&before.path)))
        {
            continue;
        }
        let types: HashSet<&str> = gone.iter().map(|export| export.name).collect();
        gone.retain(|export| {
            export.owner.is_none_or(|owner| !types.contains(owner))
                && !request.quotes(export.name)
                && !added.iter().any(|new| is_same(export, new))
                && !may_remain(export, pair)
                && !is_helper(change, export)
        });
        if gone.is_empty() {
            continue;
        }
        let mut names: Vec<String> = gone
            .iter()
            .take(MAX_NAMED)
            .map(|export| format!("`{}`", export.full_name))
            .collect();
        if gone.len() > MAX_NAMED {
            names.push(format!("and {} more", gone.len() - MAX_NAMED));
        }
        let path = &pair.after.as_ref().unwrap_or(before).path;
        let message = format!("`{path}` no longer exports {}", names.join(", "));
        let finding = Finding::justifiable("export-removed", path, message)
            .with_remedy("Restore what was removed, and keep it working.");
        report.findings.push(pair.error_if_certain(finding));
    }
}

/// The exports of one version of a file that the other lacks.
fn only_in<'a>(version: &'a Option<File>, other: &Option<File>) -> Vec<Export<'a>> {
    let others: HashSet<String> = other
        .iter()
        .flat_map(exports)
        .map(|export| export.full_name)
        .collect();
    let mut found: Vec<Export<'a>> = version.iter().flat_map(exports).collect();
    let mut seen = HashSet::new();
    found.retain(|export| {
        !others.contains(&export.full_name) && seen.insert(export.full_name.clone())
    });
    found
}

fn exports(file: &File) -> Vec<Export<'_>> {
    let is_public = |item: &&Item| {
        // The compiler sees every user of a `pub(crate)` item.
        let is_restricted = file.slice(item.header.clone()).starts_with("pub(");
        let is_test_code = item.role == Role::Exempt && item.kind == ItemKind::Module;
        item.visibility == Visibility::Public
            && !item.name.starts_with('_')
            && !is_restricted
            && !is_test_code
    };
    let mut found = Vec::new();
    for item in file.module().items.iter().filter(is_public) {
        let name = item.name.as_str();
        if item.kind != ItemKind::Impl {
            found.push(Export {
                full_name: name.to_owned(),
                name,
                owner: None,
                item: Some(item),
                file,
            });
        }
        for member in item
            .members
            .iter()
            .filter(is_public)
            .filter(|member| member.name != "constructor")
        {
            found.push(Export {
                full_name: format!("{name}.{}", member.name),
                name: &member.name,
                owner: Some(name),
                item: Some(member),
                file,
            });
        }
    }
    for import in file
        .imports()
        .iter()
        .filter(|import| import.reexported && !import.local.is_empty())
    {
        if !file.slice(import.span.clone()).starts_with("pub(") {
            found.push(Export {
                full_name: import.local.clone(),
                name: &import.local,
                owner: None,
                item: None,
                file,
            });
        }
    }
    found
}

/// Whether a new export is the old one, moved or renamed.
fn is_same(old: &Export<'_>, new: &Export<'_>) -> bool {
    if old.name == new.name {
        return true;
    }
    let Some((old_item, new_item)) = old.item.zip(new.item) else {
        // A re-export follows the declaration that was renamed.
        return old.file.path == new.file.path && old.item.is_none() && new.item.is_none();
    };
    let code = |export: &Export<'_>, item: &Item| {
        fingerprint(export.file, item.span.clone()).replace(export.name, "")
    };
    old_item.kind == new_item.kind
        && strsim::sorensen_dice(&code(old, old_item), &code(new, new_item)) >= RENAMED
}

/// Whether the file may still provide the name: by an import, a star, a macro or a base class.
fn may_remain(export: &Export<'_>, pair: &Pair) -> bool {
    let Some(after) = &pair.after else {
        return false;
    };
    if let Some(owner) = export.owner {
        // A type that now lies in another file took its members along, and an override leaves what it overrode.
        let is_override = export.item.is_some_and(|item| {
            words::mentions(
                export.file.slice(item.span.start..item.header.end),
                "override",
            )
        });
        let mut types = after.items_named(owner).peekable();
        return is_override
            || types.peek().is_none()
            || types.any(|item| item.kind == ItemKind::Class && item.inherits);
    }
    let passes_on = after.imports().iter().any(|import| {
        import.reexported && import.taken == Taken::All
            || import.local == export.name && after.module().imported > Visibility::Private
    });
    passes_on
        || after
            .module()
            .opaque
            .iter()
            .any(|part| words::has(after.slice(part.clone()), export.name))
}

/// Whether it served the project's own code, which the change has reworked to do without it.
fn is_helper(change: &Change<'_>, export: &Export<'_>) -> bool {
    let stem = paths::stem(&export.file.path);
    if stem.starts_with('_') && !stem.ends_with("__") {
        return true;
    }
    let Some(item) = export.item else {
        return false;
    };
    // Where every name is public unless marked, as in Python, a variable is seldom meant to be.
    if item.kind == ItemKind::Value && export.file.module().imported > Visibility::Private {
        return true;
    }
    change.earlier_product().any(|parsed| {
        let file = parsed.file;
        let mut no_uses = parsed.test_parts();
        no_uses.extend(file.imports().iter().map(|import| import.span.clone()));
        let declarations = file
            .module()
            .items
            .iter()
            .flat_map(|item| item.members.iter().chain([item]));
        no_uses.extend(
            declarations
                .filter(|item| item.name == export.name)
                .map(|item| item.span.clone()),
        );
        let is_name = |offset: usize| {
            parsed
                .root
                .path_to(offset)
                .last()
                .is_some_and(|node| node.kind().contains("identifier"))
        };
        words::find(file.code(), export.name)
            .any(|offset| !is_within(&no_uses, offset) && is_name(offset))
    })
}
