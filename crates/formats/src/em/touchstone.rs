//! Touchstone files. One excitation gives one column of an S-matrix, and the format has no way to
//! leave the others out. So every file has one port, and S21 is in `spectrum.csv`.

use std::fmt::Write;

use ringfield_maxwell::Complex;
use ringfield_maxwell::results::Circuit;

/// The name and text of each file, for a sweep of rising frequencies.
pub fn touchstone_files(title: &str, sweep: &[(f64, &Circuit)]) -> Vec<(String, String)> {
    let Some((_, first)) = sweep.first() else { return Vec::new() };
    let file = |name: String, meaning: &str, ohms: f64, value: &dyn Fn(&Circuit) -> Complex| {
        // The format is ASCII, and a comment ends with its line.
        let title = title.replace(|c: char| !(' '..='~').contains(&c), "?");
        let mut text = format!("! Title: {title}\n! {meaning}\n# Hz S RI R {ohms}\n");
        for (hz, circuit) in sweep {
            let _ = writeln!(text, "{hz:e} {:e} {:e}", value(circuit).re, value(circuit).im);
        }
        (name, text)
    };
    let (has_line, is_active) = (!first.scattering.is_empty(), first.ports.len() > 1);
    let mut files = Vec::new();
    if has_line {
        let meaning = "S11 at the first point, against the line's own impedance. R is nominal.";
        let ohms = first.ports.first().map_or(50.0, |port| port.reference_impedance);
        files.push(file("ports.s1p".into(), meaning, ohms, &|circuit| circuit.scattering[0]));
    }
    for (index, port) in first.ports.iter().enumerate() {
        let feed = index + 1;
        let (name, meaning) = match (is_active, has_line) {
            (true, _) => (
                format!("feed{feed}_active.s1p"),
                format!(
                    "The active reflection of feed {feed}, with all feeds driven. It is not S{feed}{feed}."
                ),
            ),
            (false, true) => ("feed1.s1p".into(), "The reflection of the feed.".into()),
            (false, false) => ("ports.s1p".into(), "The reflection of the feed.".into()),
        };
        files.push(file(name, &meaning, port.reference_impedance, &|circuit| {
            circuit.ports[index].reflection()
        }));
    }
    files
}
