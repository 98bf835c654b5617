//! Imports in `src/` point down the layers, never up.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use proc_macro2::{TokenStream, TokenTree};

/// The top-level modules, lowest first.
const LAYERS: &[&[&str]] = &[
    &["base"],
    &["list", "raw"],
    &["time"],
    &["report"],
    &["tables"],
    &["runtime"],
    &["futures"],
    &["api"],
    &["tools"],
    &["durable"],
    &["rollback"],
    &["doctests", "manual"],
];

fn layer(module: &str) -> usize {
    let layer = LAYERS.iter().position(|modules| modules.contains(&module));
    layer.unwrap_or_else(|| panic!("give the module `{module}` a place in LAYERS"))
}

/// A source file below the crate's root.
struct Source {
    path: PathBuf,
    code: TokenStream,
}

impl Source {
    /// `path` is relative to `src/`.
    fn new(path: impl Into<PathBuf>, text: &str) -> Self {
        Self { path: path.into(), code: text.parse().expect("it is Rust") }
    }

    fn top_module(&self) -> String {
        self.path.with_extension("").iter().next().unwrap().to_string_lossy().into()
    }

    /// How many `super`s lead from this file to the root.
    fn depth(&self) -> usize {
        self.path.iter().count() - usize::from(self.path.ends_with("mod.rs"))
    }
}

fn read_sources(src: &Path, folder: &Path, sources: &mut Vec<Source>) {
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            read_sources(src, &path, sources);
        } else if path.extension().is_some_and(|it| it == "rs") && path != src.join("lib.rs") {
            let text = fs::read_to_string(&path).unwrap();
            sources.push(Source::new(path.strip_prefix(src).unwrap(), &text));
        }
    }
}

fn tokens(code: TokenStream) -> Vec<TokenTree> {
    code.into_iter().collect()
}

fn is(token: &TokenTree, text: &str) -> bool {
    !matches!(token, TokenTree::Group(_)) && token.to_string() == text
}

/// Every identifier in `code`, at any depth.
fn identifiers(code: &[TokenTree]) -> Vec<String> {
    let within = |token: &TokenTree| match token {
        TokenTree::Ident(name) => vec![name.to_string()],
        TokenTree::Group(group) => identifiers(&tokens(group.stream())),
        _ => Vec::new(),
    };
    code.iter().flat_map(within).collect()
}

/// The top-level module behind each name in the root: its modules, re-exports and macros.
fn root_names(lib: &str, sources: &[Source]) -> HashMap<String, String> {
    let mut names = HashMap::new();
    for item in tokens(lib.parse().unwrap()).split(|token| is(token, ";")) {
        if let Some(start) = item.iter().position(|token| is(token, "use")) {
            let mut path = identifiers(&item[start + 1..]);
            path.retain(|name| !["crate", "self"].contains(&name.as_str()));
            names.extend(path.iter().map(|name| (name.clone(), path[0].clone())));
        }
    }
    for source in sources {
        let words = identifiers(&tokens(source.code.clone()));
        for pair in words.windows(2).filter(|pair| pair[0] == "macro_rules") {
            names.insert(pair[1].clone(), source.top_module());
        }
    }
    names.extend(sources.iter().map(|source| (source.top_module(), source.top_module())));
    names
}

/// Collects the names that `code` takes from the root, which is `depth` modules above it.
fn names_from_root(code: TokenStream, depth: usize, names: &mut Vec<String>) {
    let code = tokens(code);
    let mut supers = 0;
    for (index, token) in code.iter().enumerate() {
        match token {
            TokenTree::Group(group) => {
                let is_module = index >= 2 && is(&code[index - 2], "mod");
                names_from_root(group.stream(), depth + usize::from(is_module), names);
            }
            _ if is(token, "super") => supers += 1,
            _ if !is(token, ":") => supers = 0,
            _ => {}
        }
        let is_root = is(token, "crate") || is(token, "super") && supers == depth;
        match &code[index + 1..] {
            [colon, _, TokenTree::Group(list), ..] if is_root && is(colon, ":") => {
                let list = tokens(list.stream());
                let paths = list.split(|token| is(token, ","));
                names.extend(paths.filter_map(|path| path.first()).map(TokenTree::to_string));
            }
            [colon, _, name, ..] if is_root && is(colon, ":") => names.push(name.to_string()),
            _ => {}
        }
    }
}

fn upward_imports(lib: &str, sources: &[Source]) -> Vec<String> {
    let modules = root_names(lib, sources);
    let mut found = Vec::new();
    for source in sources {
        let (path, own_layer) = (source.path.display(), layer(&source.top_module()));
        let mut names = Vec::new();
        names_from_root(source.code.clone(), source.depth(), &mut names);
        for name in names {
            let module = modules.get(&name);
            let module = module.unwrap_or_else(|| panic!("{path}: which module has `{name}`?"));
            if layer(module) > own_layer {
                found.push(format!("{path} takes `{name}` from {module}"));
            }
        }
    }
    found.sort();
    found.dedup();
    found
}

#[test]
fn imports_point_down_the_layers() {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut sources = Vec::new();
    read_sources(&src, &src, &mut sources);
    assert!(sources.len() > LAYERS.len());
    let found = upward_imports(&fs::read_to_string(src.join("lib.rs")).unwrap(), &sources);
    assert!(found.is_empty(), "these imports point up the layers:\n{}", found.join("\n"));
}

#[test]
fn each_way_to_name_a_higher_layer_is_found() {
    let found_in = |text| {
        let others = [("base/mod.rs", ""), ("api/mod.rs", "macro_rules! race { () => {} }")];
        let sources = others.into_iter().chain([("time/span.rs", text)]);
        let sources: Vec<_> = sources.map(|(path, text)| Source::new(path, text)).collect();
        upward_imports("pub use api::{ctx::Ctx, wait::Wait}; pub use base::Stopped;", &sources)
    };
    for (text, name) in [
        ("use crate::api::ctx::Ctx;", "api"),
        ("use crate::{Stopped, base::{a, b}, Wait};", "Wait"),
        ("fn f() { crate::Ctx::new(); }", "Ctx"),
        ("fn f() { crate::race!(); }", "race"),
        ("use super::super::api;", "api"),
        ("mod tests { use super::super::super::Ctx; }", "Ctx"),
    ] {
        assert_eq!(found_in(text), [format!("time/span.rs takes `{name}` from api")]);
    }
    for text in [
        "/// See [`crate::Ctx`].\npub(crate) fn f() {} // crate::api",
        "use crate::{Stopped, time::Span};",
        "mod tests { use super::super::Wait; }",
    ] {
        assert_eq!(found_in(text), [""; 0]);
    }
}
