//! Rewrites the marked parts of a Markdown page, and leaves its prose alone.

use std::path::{Path, PathBuf};
use std::{fs, io};

pub fn in_checkout(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

pub struct Document {
    path: &'static str,
    text: String,
}

impl Document {
    pub fn open(path: &'static str) -> io::Result<Self> {
        fs::read_to_string(in_checkout(path)).map(|text| Self { path, text })
    }

    /// Replaces what stands between `<!-- name -->` and `<!-- /name -->`.
    pub fn replace(&mut self, name: &str, content: &str) -> Result<(), String> {
        let (opening, closing) = (format!("<!-- {name} -->"), format!("<!-- /{name} -->"));
        let missing = || format!("{} needs the lines {opening} and {closing}", self.path);
        let start = self.text.find(&opening).ok_or_else(missing)? + opening.len();
        let length = self.text[start..].find(&closing).ok_or_else(missing)?;
        self.text.replace_range(start..start + length, &format!("\n\n{content}\n"));
        Ok(())
    }

    pub fn save(self) -> io::Result<()> {
        fs::write(in_checkout(self.path), self.text)
    }
}
