//! One file must use another.

use std::rc::Rc;

use gsd_core::{Finding, Link};
use regex::RegexBuilder;

use super::project::{Hop, Project};
use super::references::{Reference, names_it, references};
use crate::code::{File, Import, Taken, Visibility, words};
use crate::{Report, Sources, lang, paths};

pub(crate) fn link(sources: &Sources, link: &Link) -> Report {
    let mut report = Report { files: 1, ..Report::default() };
    let from = match sources.open(&link.from) {
        Ok(from) => from,
        Err(finding) if finding.is_error() => return Report::of(finding),
        Err(finding) => {
            report.unproven(finding);
            return report;
        }
    };
    let symbol = link.symbol.as_deref().map(str::trim).filter(|symbol| !symbol.is_empty());
    if let Some(pattern) = link.pattern.as_deref().filter(|pattern| !pattern.is_empty()) {
        check_pattern(&from, pattern, &link.to, &mut report);
        if symbol.is_none() || !sources.is_file(&link.to) {
            return report;
        }
    }
    let place = match sources.locate(&link.to) {
        Ok(place) => place,
        Err(finding) => return report.joined(Report::of(finding)),
    };
    let mut targets = vec![place.path.clone()];
    if place.is_folder {
        targets = sources.walk(&place.path).filter(|path| lang::of(path).is_some()).collect();
        targets.sort();
    }
    let judge = |path: &String| {
        let to = Rc::new(sources.open_located(path).unwrap_or_else(|_| File::new(path, String::new())));
        Wiring { project: Project::new(sources, Some(Rc::clone(&to))), from: &from, to, symbol }.judge()
    };
    let mut best = Verdict::Absent;
    for verdict in targets.iter().map(judge) {
        best = best.max(verdict);
        if best == Verdict::Holds {
            break;
        }
    }
    conclude(best, &from, &place.path, symbol, &mut report);
    report
}

fn check_pattern(from: &File, pattern: &str, to: &str, report: &mut Report) {
    let path = &from.path;
    match RegexBuilder::new(pattern).multi_line(true).build() {
        // `fetch('/api')` was more likely meant as text than as a group.
        Ok(regex) if regex.is_match(from.code()) || from.code().contains(pattern) => {}
        Ok(regex) => {
            let hint = if regex.is_match(&from.text) { " outside its comments" } else { "" };
            let message = format!("nothing in `{path}`{hint} matches `{pattern}`, the link to `{to}`");
            let remedy = format!("Make the code of `{path}` use `{to}` in a way that matches the pattern.");
            report.findings.push(Finding::error("missing-link", path, message).with_remedy(remedy));
        }
        Err(_) => {
            let is_found = from.code().contains(pattern) || from.code().contains(&pattern.replace('\\', ""));
            let outcome = if is_found { "found" } else { "not found" };
            let message =
                format!("`{pattern}` does not compile as a regular expression here; as plain text it was {outcome}");
            report.findings.push(Finding::warning("bad-pattern", path, message));
            report.proved &= is_found;
        }
    }
}

/// From worst to best. The lines are those of the import.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    Absent,
    OtherNames(u32),
    Undefined(u32),
    Unused(u32),
    TypeOnly(u32),
    Unknown,
    Holds,
}

fn conclude(verdict: Verdict, from: &File, to: &str, symbol: Option<&str>, report: &mut Report) {
    let path = &from.path;
    let what = symbol.map_or_else(|| format!("`{to}`"), |symbol| format!("`{symbol}` from `{to}`"));
    let wire = format!("Import {what} in `{path}`, and use it where the work is done.");
    let error = |rule, message: String| Finding::error(rule, path, message).with_remedy(&wire);
    let finding = match verdict {
        Verdict::Holds => return,
        Verdict::Absent => error("missing-import", format!("`{path}` does not import {what}")),
        Verdict::OtherNames(line) => {
            error("missing-import", format!("`{path}` imports the module but does not use {what}")).at(line)
        }
        Verdict::Unused(line) => error("unused-import", format!("`{path}` imports {what} but never uses it")).at(line),
        Verdict::TypeOnly(line) => {
            error("unused-import", format!("`{path}` uses only the type of {what}, and never calls it")).at(line)
        }
        Verdict::Undefined(line) => error("missing-export", format!("`{path}` imports {what}, which has no such name"))
            .at(line)
            .with_remedy(format!("Define and export it in `{to}`.")),
        Verdict::Unknown => {
            report.findings.extend(from.doubt());
            return report.unproven(Finding::warning(
                "unproven",
                path,
                format!("cannot tell whether `{path}` uses {what}"),
            ));
        }
    };
    report.findings.extend(from.doubt());
    report.findings.push(finding);
}

struct Wiring<'a> {
    project: Project<'a>,
    from: &'a File,
    to: Rc<File>,
    symbol: Option<&'a str>,
}

impl Wiring<'_> {
    fn judge(&self) -> Verdict {
        let verdict = self.by_syntax();
        let family = |file: &File| lang::of(&file.path).map(|language| language.name(""));
        let is_foreign = lang::of(&self.to.path).is_some() && family(self.from) != family(&self.to);
        if verdict == Verdict::Holds || self.from.is_certain() && !is_foreign {
            return verdict;
        }
        // Without a full tree, a use may be missed anywhere, but an import only where its keyword stands unread.
        let (code, imports) = (self.from.code(), self.from.imports());
        let stands_unread =
            |word| words::find(code, word).any(|at| !imports.iter().any(|import| import.span.contains(&at)));
        let needs_no_import = imports.iter().any(|import| import.span.is_empty());
        let may_import = self.from.syntax().is_none()
            || is_foreign
            || needs_no_import
            || verdict > Verdict::OtherNames(u32::MAX)
            || ["import", "require"].into_iter().any(stands_unread)
            || imports.iter().any(|import| !matches!(import.taken, Taken::Name(_)) && self.is_of_target(import));
        let may_hold = may_import
            && self.symbol.is_none_or(|symbol| {
                let aliases = imports.iter().filter(|import| import.taken == Taken::Name(symbol.to_owned()));
                aliases.map(|import| import.local.as_str()).chain([words::bare(symbol)]).any(stands_unread)
            });
        if may_hold { Verdict::Unknown } else { verdict }
    }

    fn by_syntax(&self) -> Verdict {
        let Some(symbol) = self.symbol else { return self.uses(None) };
        let parts: Vec<&str> = words::names(symbol).collect();
        let items = &self.to.module().items;
        let is_member = |name: &str| {
            !items.iter().any(|item| item.name == name)
                && items.iter().flat_map(|item| &item.members).any(|member| member.name == name)
        };
        match parts.as_slice() {
            [name] if !is_member(name) => self.uses(Some(name)),
            [.., member] => self.uses_member(member),
            [] => self.uses(None),
        }
    }

    /// Without types, a method counts as used if its name is, and so is something from its file.
    fn uses_member(&self, member: &str) -> Verdict {
        let is_in_scope = |import: &Import| import.taken != Taken::Nothing && self.is_of_target(import);
        match (self.uses(None), names_it(self.from, member) || self.uses(Some(member)) == Verdict::Holds) {
            (Verdict::Holds, true) => Verdict::Holds,
            (Verdict::Holds, false) => Verdict::OtherNames(
                self.from.imports().iter().find(|import| is_in_scope(import)).map_or(1, |import| import.line.max(1)),
            ),
            (_, true)
                if self
                    .from
                    .imports()
                    .iter()
                    .any(|import| !matches!(import.taken, Taken::Name(_)) && is_in_scope(import)) =>
            {
                Verdict::Unknown
            }
            (verdict, _) => verdict,
        }
    }

    fn uses(&self, symbol: Option<&str>) -> Verdict {
        let imports = self.from.imports();
        let declared = &self.to.module().items;
        let is_of_interest = |name: &str| match symbol {
            Some(symbol) => name == symbol,
            None => {
                name == paths::stem(&self.to.path)
                    || declared
                        .iter()
                        .any(|item| item.name == name || item.members.iter().any(|member| member.name == name))
            }
        };
        let is_imported = |name: &str| imports.iter().any(|import| import.local == name);
        let mut found = references(self.from, |root, rest| {
            is_imported(root) || is_of_interest(root) || rest.iter().any(|name| is_of_interest(name))
        });
        // The likeliest first, so that a link that holds opens few files.
        found.sort_by_key(|reference| {
            !is_of_interest(reference.root) && !reference.rest.iter().any(|name| is_of_interest(name))
        });
        let mut best = Verdict::Absent;
        for reference in &found {
            best = best.max(self.by_reference(reference, symbol));
            if best == Verdict::Holds {
                return best;
            }
        }
        imports
            .iter()
            .filter(|import| !import.span.is_empty())
            .map(|import| self.by_import(import, symbol, &found))
            .fold(best, Verdict::max)
    }

    fn by_reference(&self, reference: &Reference<'_>, symbol: Option<&str>) -> Verdict {
        let imports = || self.from.imports().iter().filter(|import| !import.passes_by);
        let whole = [&[reference.root], reference.rest.as_slice()].concat();
        // A Go package goes by the name in its own clause, which need not be the end of its path.
        let is_package = self.to.module().packages.iter().any(|name| name == reference.root);
        let binds = |import: &&Import| {
            import.local == reference.root
                || is_package && import.taken == Taken::Module && import.module.ends_with(&import.local)
        };
        let mut ways: Vec<(&Import, &[&str])> =
            imports().filter(binds).map(|import| (import, reference.rest.as_slice())).collect();
        let is_own = self
            .from
            .module()
            .items
            .iter()
            .any(|item| item.name == reference.root && !matches!(item.kind, "module" | "impl"));
        if ways.is_empty() && !is_own {
            ways.extend(imports().filter(|import| import.taken == Taken::All).map(|import| (import, whole.as_slice())));
        }
        let verdict = |(import, rest): (&Import, &[&str])| {
            let mut hops = self.project.follow(self.from, import, rest);
            if hops.is_empty() && !rest.is_empty() && import.taken == Taken::Name("default".to_owned()) {
                // The default import of a CommonJS module is the module.
                hops = self.project.follow(self.from, &Import { taken: Taken::Module, ..import.clone() }, rest);
            }
            let is_any_use =
                symbol.is_none() && hops.is_empty() && import.taken != Taken::All && self.is_of_target(import);
            if !is_any_use && !self.arrives(&hops, import, symbol) {
                return Verdict::Absent;
            }
            let is_function = hops
                .last()
                .is_some_and(|hop| hop.items().next().is_some() && hop.items().all(|item| item.is_function()));
            if is_function && (import.type_only || reference.in_type) {
                Verdict::TypeOnly(import.line)
            } else {
                Verdict::Holds
            }
        };
        ways.into_iter().map(verdict).max().unwrap_or(Verdict::Absent)
    }

    /// What an import shows by itself, when no use of it leads to the target.
    fn by_import(&self, import: &Import, symbol: Option<&str>, used: &[Reference<'_>]) -> Verdict {
        let rest = if import.taken == Taken::All { symbol.as_slice() } else { &[] };
        let arrives = self.arrives(&self.project.follow(self.from, import, rest), import, symbol);
        let is_of_target = self.is_of_target(import);
        // If the file itself uses the name, passing it on does not supply it.
        let is_unbound =
            import.passes_by && symbol.is_some_and(|symbol| used.iter().any(|reference| reference.root == symbol));
        // In Python every star import passes names on, but outside a package's front file that is not its purpose.
        let is_for_own_use = import.taken == Taken::All
            && self.from.module().imported > Visibility::Private
            && paths::stem(&self.from.path) != "__init__";
        let needs_no_use = import.reexported && !is_unbound && !is_for_own_use
            || import.local.is_empty() && import.taken == Taken::Module
            || import.taken == Taken::Nothing && symbol.is_none();
        let takes_symbol = symbol.is_some_and(|symbol| import.taken == Taken::Name(symbol.to_owned()));
        if (arrives || is_of_target && symbol.is_none()) && needs_no_use {
            Verdict::Holds
        } else if arrives || is_of_target && symbol.is_none() {
            Verdict::Unused(import.line)
        } else if is_of_target && takes_symbol {
            let is_used = used.iter().any(|reference| reference.root == import.local) || import.reexported;
            let is_unreadable =
                self.to.syntax().is_none() || self.to.text.is_empty() && lang::of(&self.to.path).is_none();
            match symbol {
                _ if !is_used => Verdict::Unused(import.line),
                _ if is_unreadable => Verdict::Holds,
                Some(symbol) if self.project.has_unknown_star(&self.to, symbol) => Verdict::Holds,
                _ => Verdict::Undefined(import.line),
            }
        } else if is_of_target {
            // The default import of a stylesheet or a component file goes by its local name.
            let is_asset = self.to.syntax().is_none()
                && used.iter().any(|reference| {
                    reference.root == import.local && (symbol == Some(reference.root) || symbol == Some("default"))
                });
            if is_asset { Verdict::Holds } else { Verdict::OtherNames(import.line) }
        } else {
            Verdict::Absent
        }
    }

    fn is_of_target(&self, import: &Import) -> bool {
        self.project.targets(self.from, import).contains(&self.to.path)
    }

    /// Whether a trace passes through the target, as the symbol if there is one.
    fn arrives(&self, hops: &[Hop], import: &Import, symbol: Option<&str>) -> bool {
        let mut inside = hops.iter().filter(|hop| hop.file.path == self.to.path);
        let Some(symbol) = symbol else { return inside.next().is_some() };
        let default_is_symbol = || {
            let mut defaults = self.to.module().items.iter().filter(|item| item.name == "default");
            defaults
                .any(|item| symbol == "default" || import.local == symbol || item.alias_of.as_deref() == Some(symbol))
        };
        inside.any(|hop| match hop.names.as_slice() {
            // The module is handed on whole, or taken apart later.
            [] => {
                default_is_symbol() || names_it(self.from, symbol) && !self.project.trace(&self.to, symbol).is_empty()
            }
            [first, rest @ ..] if first == "default" => {
                default_is_symbol() || rest.first().is_some_and(|name| name == symbol)
            }
            [first, ..] => first == symbol,
        })
    }
}
