//! The library's list of waits is built in here from its source, to time the sweep alone.

fn main() {
    println!("cargo::rustc-cfg=feature=\"rayon\"");
    println!("cargo::rerun-if-changed=build.rs");
}
