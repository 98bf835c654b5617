//! Rewrites the marked parts of `docs/performance.md`, and leaves its prose alone.

use std::{fs, io};

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/performance.md");
const CHART: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/performance.svg");

pub struct Document {
    text: String,
}

impl Document {
    pub fn open() -> io::Result<Self> {
        fs::read_to_string(PAGE).map(|text| Self { text })
    }

    /// Replaces what stands between `<!-- name -->` and `<!-- /name -->`.
    pub fn replace(&mut self, name: &str, content: &str) -> Result<(), String> {
        let (opening, closing) = (format!("<!-- {name} -->"), format!("<!-- /{name} -->"));
        let missing = || format!("docs/performance.md needs the lines {opening} and {closing}");
        let start = self.text.find(&opening).ok_or_else(missing)? + opening.len();
        let length = self.text[start..].find(&closing).ok_or_else(missing)?;
        self.text.replace_range(start..start + length, &format!("\n\n{content}\n"));
        Ok(())
    }

    pub fn save(self) -> io::Result<()> {
        fs::write(PAGE, self.text)
    }
}

pub fn save_chart(svg: &str) -> io::Result<()> {
    fs::write(CHART, svg)
}
