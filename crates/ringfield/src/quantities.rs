//! Numbers with units, for people to read.

/// Three digits of `value`, in the largest of `units` that it fills, or else in the last.
fn in_units(value: f64, units: &[(&str, f64)]) -> String {
    let last = units[units.len() - 1];
    let (name, size) = *units.iter().find(|(_, size)| value >= 0.9995 * size).unwrap_or(&last);
    let number = value / size;
    let decimals = [99.95, 9.995].iter().filter(|&&limit| number < limit).count();
    format!("{number:.decimals$} {name}")
}

/// Such as `1.25 GB`.
pub fn in_bytes(bytes: f64) -> String {
    match bytes {
        ..999.5 => format!("{bytes:.0} B"),
        _ => in_units(bytes, &[("PB", 1e15), ("TB", 1e12), ("GB", 1e9), ("MB", 1e6), ("kB", 1e3)]),
    }
}

/// Such as `12.5 µs` or `3.20 h`.
pub fn in_seconds(seconds: f64) -> String {
    let long = [("years", 31_557_600.0), ("days", 86_400.0), ("h", 3600.0), ("min", 60.0)];
    let short = [("s", 1.0), ("ms", 1e-3), ("µs", 1e-6), ("ns", 1e-9)];
    in_units(seconds, if seconds >= 600.0 { &long } else { &short })
}

/// Such as `1 rank` or `2 ranks`.
pub fn counted(count: usize, noun: &str) -> String {
    match noun.strip_suffix('y') {
        _ if count == 1 => format!("1 {noun}"),
        Some(stem) => format!("{count} {stem}ies"),
        None => format!("{count} {noun}s"),
    }
}

#[test]
fn quantities_have_three_digits() {
    assert_eq!(
        [8.0, 999.7, 12_345.0, 2.5e9].map(in_bytes),
        ["8 B", "1.00 kB", "12.3 kB", "2.50 GB"]
    );
    assert_eq!(
        [1.5e-7, 0.099_99, 599.0, 7200.0].map(in_seconds),
        ["150 ns", "100 ms", "599 s", "2.00 h"]
    );
}
