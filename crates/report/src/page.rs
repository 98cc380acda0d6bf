//! The page: a heading, figures and tables.

use std::fmt::Write;

use serde_json::Value;

use crate::Figure;
use crate::figure::escaped;

const PLOTLY: &str = include_str!(concat!(env!("OUT_DIR"), "/plotly.base64"));
const SCRIPT: &str = include_str!("report.js");
const STYLE: &str = include_str!("report.css");
/// The page can reach nothing outside itself. plotly's WebGL code compiles functions as it runs.
const POLICY: &str = "default-src 'none'; script-src 'unsafe-inline' 'unsafe-eval'; \
                      style-src 'unsafe-inline'; img-src data: blob:";
/// Longer texts are cut.
const MOST_CHARACTERS: usize = 1000;

/// A report. All its texts are plain.
#[derive(Clone, Debug, Default)]
pub struct Page {
    /// The heading.
    pub title: String,
    /// What the reader must know first, such as that the run has not finished.
    pub notices: Vec<String>,
    /// The main results, each with its name.
    pub facts: Vec<[String; 2]>,
    /// The plots.
    pub figures: Vec<Figure>,
    /// Headings, each over names and values.
    pub tables: Vec<(String, Vec<[String; 2]>)>,
}

fn text(plain: &str) -> String {
    let end = plain.char_indices().nth(MOST_CHARACTERS).map(|(end, _)| end);
    escaped(&plain[..end.unwrap_or(plain.len())]) + end.map_or("", |_| "…")
}

fn list(class: &str, rows: &[[String; 2]]) -> String {
    let row = |[name, value]: &[String; 2]| {
        format!("<div><dt>{}</dt><dd>{}</dd></div>", text(name), text(value))
    };
    format!("<dl class=\"{class}\">{}</dl>\n", String::from_iter(rows.iter().map(row)))
}

impl Page {
    /// The whole file.
    pub fn into_html(self) -> String {
        let title = text(&self.title);
        let drawn = self.figures.into_iter().filter(|figure| !figure.views.is_empty());
        // No text in the data may end its element.
        let data =
            Value::from_iter(drawn.map(Figure::into_json)).to_string().replace('<', "\\u003c");
        let notice = |notice: &String| format!("<p class=\"notice\">{}</p>\n", text(notice));
        let table = |(heading, rows): &(String, Vec<_>)| {
            format!("<section><h2>{}</h2>{}</section>\n", text(heading), list("table", rows))
        };
        let mut html = String::with_capacity(PLOTLY.len() + data.len() + 50_000);
        let _ = write!(
            html,
            r#"<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="generator" content="Ringfield {version}">
<link rel="icon" href="data:,">
<title>{title}</title>
<style>{STYLE}</style>
</head>
<body>
<h1>{title}</h1>
{notices}{facts}<noscript><p class="notice">The figures need JavaScript.</p></noscript>
<main id="figures"></main>
<div id="tables">{tables}</div>
<footer>Made by Ringfield {version}. Drawn by plotly.js, © Plotly, Inc., under the MIT licence.</footer>
<script id="data" type="application/json">{data}</script>
<script id="plotly" type="text/plain">{PLOTLY}</script>
<script>{SCRIPT}</script>
</body>
</html>
"#,
            version = env!("CARGO_PKG_VERSION"),
            notices = String::from_iter(self.notices.iter().map(notice)),
            facts = list("facts", &self.facts),
            tables = String::from_iter(self.tables.iter().map(table)),
        );
        html
    }
}
