//! The manual. This module exists only in the documentation, and holds no code.
//!
//! Read the [guide] first. Then use the [cookbook] and the [pitfalls] as you need them.
//!
//! # In the repository
//!
//! The pages also refer to files that are only in the source repository:
//!
//! | Path | Holds |
//! |---|---|
//! | `README.md` | The guarantees, and when not to use this library |
//! | `examples/` | Small games. Run one with `cargo run --example` and its name. |
//! | `examples/demo/README.md` | How to play the demo, a boss fight in macroquad |
//! | `profiling/README.md` | How to profile the heap |

/// Makes a module of a page under `docs/`. The page's Rust blocks run as doctests.
///
/// The first definition of a Markdown link wins, so those in `links.md` override the page's own,
/// which are for a git host. A page that `needs` a feature is tested only with it. A `chart` is an
/// SVG file to show above the page.
macro_rules! page {
    ($name:ident, $summary:literal $(, needs $feature:literal)? $(, chart $chart:literal)?) => {
        #[doc = concat!($summary, "\n\n", include_str!("links.md"))]
        $(#[doc = concat!(
            "<div><style>.docblock svg { max-width: 100%; height: auto }</style>\n",
            include_str!(concat!("../../docs/", $chart)),
            "</div>\n\n",
        )])?
        #[cfg_attr(
            any(not(doctest), all($(feature = $feature)?)),
            doc = include_str!(concat!("../../docs/", stringify!($name), ".md"))
        )]
        pub mod $name {}
    };
}

page!(guide, "A tour of the library. Start here.");
page!(cookbook, "Recipes for common jobs: cooldowns, stuns, cutscenes and more.", needs "durable");
page!(pitfalls, "Common mistakes, each with its fix.");
page!(porting, "Calls from other engines, beside the calls here.");
page!(rules, "The contract: timing, order and endings.");
page!(saving, "Saving a whole game, and rolling it back.", needs "durable");
page!(durable, "Sequences that can be saved and rolled back.", needs "durable");
page!(format, "The bytes of a save.");
page!(determinism, "Lockstep, the checksum, and what breaks it.");
page!(performance, "Measured figures, and how to repeat them.", chart "performance.svg");
page!(architecture, "How the library works inside, for those who change it.");
