//! Packs plotly.js, which every page carries, to two fifths of its size.

use std::path::Path;
use std::{env, fs};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

fn main() {
    // The crate gives it only as the first of two script elements.
    let elements = plotly::Plot::offline_js_sources();
    let script = elements.split_once('>').and_then(|(_, rest)| rest.split_once("</script>"));
    let script = script.map(|parts| parts.0).filter(|script| script.contains("plotly.js v"));
    let packed =
        miniz_oxide::deflate::compress_to_vec_zlib(script.expect("plotly.js").as_bytes(), 6);
    let path = Path::new(&env::var_os("OUT_DIR").expect("cargo sets it")).join("plotly.base64");
    fs::write(path, BASE64_STANDARD.encode(packed)).expect("the build folder is writable");
    println!("cargo::rerun-if-changed=build.rs");
}
