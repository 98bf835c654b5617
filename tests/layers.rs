//! Imports in `src/` point down the layers, and no files import each other in a circle.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use proc_macro2::{TokenStream, TokenTree};

/// The top-level modules, lowest first.
const LAYERS: [&str; 14] = [
    "base", "raw", "list", "time", "report", "tables", "runtime", "futures", "api", "tools",
    "durable", "rollback", "doctests", "manual",
];

/// A path such as `runtime::tick`, in segments.
type Segments = Vec<String>;

/// One file.
#[derive(Default)]
struct Module {
    /// The paths that its code uses. A re-export is not a use.
    imports: Vec<Segments>,
    /// The path behind each name that it imports or re-exports.
    names: BTreeMap<String, Segments>,
}

/// The files, by their paths from the crate's root.
#[derive(Default)]
struct Crate(BTreeMap<Segments, Module>);

fn tokens(code: TokenStream) -> Vec<TokenTree> {
    code.into_iter().collect()
}

fn is(token: Option<&TokenTree>, text: &str) -> bool {
    token.is_some_and(|it| !matches!(it, TokenTree::Group(_)) && it.to_string() == text)
}

/// The paths in the path or `use` tree at the start of `code`, each with the name that it binds.
fn paths(mut prefix: Segments, code: &[TokenTree]) -> Vec<(String, Segments)> {
    match code.first() {
        Some(TokenTree::Group(group)) => tokens(group.stream())
            .split(|token| is(Some(token), ","))
            .filter(|tree| !tree.is_empty())
            .flat_map(|tree| paths(prefix.clone(), tree))
            .collect(),
        Some(TokenTree::Ident(name)) => {
            prefix.extend((name != "self").then(|| name.to_string()));
            if is(code.get(1), ":") && is(code.get(2), ":") {
                return paths(prefix, &code[3..]);
            }
            let alias = code.get(2).filter(|_| is(code.get(1), "as")).map(ToString::to_string);
            Vec::from_iter(alias.or(prefix.last().cloned()).map(|name| (name, prefix)))
        }
        _ => vec![("*".into(), prefix)],
    }
}

impl Module {
    /// `depth` is how many inline modules `code` is in.
    fn read(&mut self, code: TokenStream, depth: usize) {
        let (code, mut at) = (tokens(code), 0);
        let found_at = |at: usize| {
            let mut found = paths(Vec::new(), &code[at..]);
            for (_, path) in &mut found {
                let supers = path.iter().take_while(|it| *it == "super").count();
                path.drain(..supers.min(depth));
            }
            found
        };
        while at < code.len() {
            let before = |steps| at.checked_sub(steps).map(|at| &code[at]);
            let token = Some(&code[at]);
            if is(token, "use") && !is(code.get(at + 1), "<") {
                let found = found_at(at + 1);
                if !is(before(1), "pub") && !is(before(2), "pub") {
                    self.imports.extend(found.iter().map(|(_, path)| path.clone()));
                }
                self.names.extend(found.into_iter().filter(|_| depth == 0));
                at += code[at..].iter().position(|it| is(Some(it), ";")).unwrap();
            } else if (is(token, "crate") || is(token, "super"))
                && is(code.get(at + 1), ":")
                && !(is(before(1), ":") && is(before(2), ":"))
            {
                self.imports.extend(found_at(at).into_iter().map(|(_, path)| path));
            } else if let TokenTree::Group(group) = &code[at] {
                self.read(group.stream(), depth + usize::from(is(before(2), "mod")));
            }
            at += 1;
        }
    }
}

impl Crate {
    /// `file` is relative to `src/`.
    fn add(&mut self, file: &Path, text: &str) {
        let file = file.with_extension("");
        let path = file.iter().map(|it| it.to_string_lossy().into_owned());
        let path: Segments = path.filter(|it| it != "mod" && it != "lib").collect();
        self.0.entry(path.clone()).or_default().read(text.parse().expect("it is Rust"), 0);
        // An exported macro is found at the root.
        for definition in text.split("#[macro_export]").skip(1) {
            let name = definition.split("macro_rules! ").nth(1).unwrap().split(' ').next().unwrap();
            self.0.entry(Vec::new()).or_default().names.insert(name.into(), path.clone());
        }
    }

    fn add_folder(&mut self, src: &Path, folder: &Path) {
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            if path.is_dir() {
                self.add_folder(src, &path);
            } else if path.extension().is_some_and(|it| it == "rs") {
                self.add(path.strip_prefix(src).unwrap(), &fs::read_to_string(&path).unwrap());
            }
        }
    }

    /// The file that defines what `path` names in `module`. Another crate's name gives `module`.
    fn resolve(&self, module: &[String], path: &[String]) -> Segments {
        let Some((name, rest)) = path.split_first() else { return module.to_vec() };
        let child = [module, &path[..1]].concat();
        match (name.as_str(), self.0[module].names.get(name)) {
            ("crate", _) => self.resolve(&[], rest),
            ("super", _) => self.resolve(&module[..module.len() - 1], rest),
            _ if self.0.contains_key(&child) => self.resolve(&child, rest),
            (_, Some(bound)) if bound[0] != *name => self.resolve(module, &[bound, rest].concat()),
            _ => module.to_vec(),
        }
    }

    fn imports_of(&self, module: &Segments) -> BTreeSet<Segments> {
        let imports = self.0[module].imports.iter().map(|path| self.resolve(module, path));
        imports.filter(|import| import != module && !import.is_empty()).collect()
    }

    fn upward_imports(&self) -> Vec<String> {
        let layer = |module: &Segments| {
            let layer = LAYERS.iter().position(|it| *it == module[0]);
            layer.unwrap_or_else(|| panic!("add the module `{}` to LAYERS", module[0]))
        };
        let mut found = Vec::new();
        for module in self.0.keys().filter(|module| !module.is_empty()) {
            for import in self.imports_of(module).iter().filter(|it| layer(it) > layer(module)) {
                found.push(format!("{} imports {}", module.join("::"), import.join("::")));
            }
        }
        found
    }

    /// Each set of files that import each other, directly or not.
    fn circles(&self) -> BTreeSet<String> {
        let imports = BTreeMap::from_iter(self.0.keys().map(|it| (it, self.imports_of(it))));
        let reached_from = |start: &Segments| {
            let (mut reached, mut next) = (BTreeSet::new(), Vec::from_iter(&imports[start]));
            while let Some(module) = next.pop() {
                if reached.insert(module) {
                    next.extend(&imports[module]);
                }
            }
            reached
        };
        let reached = BTreeMap::from_iter(self.0.keys().map(|it| (it, reached_from(it))));
        let circle_of = |module: &Segments| {
            let members = reached[module].iter().filter(|it| reached[*it].contains(module));
            Vec::from_iter(members.map(|it| it.join("::"))).join(", ")
        };
        self.0.keys().map(circle_of).filter(|circle| !circle.is_empty()).collect()
    }
}

fn library() -> Crate {
    let (src, mut library) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), Crate::default());
    library.add_folder(&src, &src);
    assert!(library.0.len() > LAYERS.len());
    library
}

#[test]
fn imports_point_down_the_layers() {
    assert_eq!(library().upward_imports(), [""; 0]);
}

#[test]
fn no_files_import_each_other() {
    let circles = Vec::from_iter(library().circles());
    assert!(circles.is_empty(), "these files import each other:\n{}", circles.join("\n"));
}

fn example_with(span: &str) -> Crate {
    let mut example = Crate::default();
    for (file, text) in [
        ("lib.rs", "pub use api::Ctx; pub use base::Stopped;"),
        ("base/mod.rs", ""),
        ("api/mod.rs", "#[macro_export] macro_rules! race { () => {} }"),
        ("time/mod.rs", "pub(crate) use clock::Frame; pub use self::span::Span;"),
        ("time/clock.rs", "use super::Span;"),
        ("time/span.rs", span),
    ] {
        example.add(Path::new(file), text);
    }
    example
}

#[test]
fn each_way_to_name_a_higher_layer_is_found() {
    for text in [
        "use crate::api::Ctx;",
        "use crate::{Stopped, base::{a, b}, Ctx as C};",
        "fn f() { crate::Ctx::new(); }",
        "fn f() { crate::race!(); }",
        "use super::super::api;",
        "mod tests { use super::super::super::Ctx; }",
    ] {
        assert_eq!(example_with(text).upward_imports(), ["time::span imports api"], "{text}");
    }
    for text in [
        "/// See [`crate::Ctx`].\npub(crate) fn f() {} // crate::api",
        "use crate::{Stopped, time::Frame};",
        "mod tests { use super::super::Ctx; }",
    ] {
        assert_eq!(example_with(text).upward_imports(), [""; 0], "{text}");
    }
}

#[test]
fn a_circle_is_found_through_re_exports() {
    for text in ["use super::Frame;", "fn f(_: crate::time::clock::Frame) {}"] {
        assert_eq!(Vec::from_iter(example_with(text).circles()), ["time::clock, time::span"]);
    }
    assert!(example_with("use crate::Stopped;").circles().is_empty());
}
