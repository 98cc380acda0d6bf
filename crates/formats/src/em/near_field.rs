//! Near fields: a line as CSV, and a plane in VTK's legacy binary format.

use ringfield_maxwell::results::NearField;
use ringfield_maxwell::{Complex, Field};

use super::Table;
use crate::Columns;

/// `E` or `H`.
pub fn symbol(field: Field) -> &'static str {
    if field == Field::Electric { "E" } else { "H" }
}

fn magnitude(vector: &[Complex; 3]) -> f64 {
    vector.iter().map(Complex::norm_sqr).sum::<f64>().sqrt()
}

/// A row for each node.
pub fn line_csv(near: &NearField, field: Field, hz: f64) -> Vec<u8> {
    let (mut table, symbol, [xs, ys, zs]) = (Table::default(), symbol(field), &near.coordinates);
    let nodes =
        zs.iter().flat_map(|z| ys.iter().flat_map(move |y| xs.iter().map(move |x| [*x, *y, *z])));
    for (node, vector) in nodes.zip(&near.values) {
        table.number("hz", hz);
        ["x", "y", "z"].into_iter().zip(node).for_each(|(name, value)| table.number(name, value));
        table.number(format_args!("{symbol}_magnitude"), magnitude(vector));
        for (axis, value) in ["x", "y", "z"].into_iter().zip(vector) {
            table.number(format_args!("{symbol}{axis}_re"), value.re);
            table.number(format_args!("{symbol}{axis}_im"), value.im);
        }
        table.end_row();
    }
    table.take()
}

/// A rectilinear grid with the field's magnitude, and its real and imaginary parts as vectors.
pub fn plane_vtk(near: &NearField, field: Field, hz: f64) -> Vec<u8> {
    let (symbol, [nx, ny, nz]) = (symbol(field), near.coordinates.each_ref().map(Vec::len));
    let head = "# vtk DataFile Version 3.0";
    let mut bytes = format!("{head}\n{symbol} at {hz:e} Hz\nBINARY\nDATASET RECTILINEAR_GRID\nDIMENSIONS {nx} {ny} {nz}\n").into_bytes();
    let mut section = |heading: String, numbers: &mut dyn Iterator<Item = f64>| {
        bytes.extend(
            heading.bytes().chain(*b"\n").chain(numbers.flat_map(f64::to_be_bytes)).chain(*b"\n"),
        );
    };
    for (axis, values) in ["X", "Y", "Z"].into_iter().zip(&near.coordinates) {
        section(format!("{axis}_COORDINATES {} double", values.len()), &mut values.iter().copied());
    }
    // A reader takes all arrays of a field, but by default only the first of SCALARS or VECTORS.
    let (count, parts) = (near.values.len(), near.values.as_flattened());
    section(
        format!("POINT_DATA {count}\nFIELD arrays 3\n{symbol}_magnitude 1 {count} double"),
        &mut near.values.iter().map(magnitude),
    );
    section(format!("{symbol}_real 3 {count} double"), &mut parts.iter().map(|value| value.re));
    section(
        format!("{symbol}_imaginary 3 {count} double"),
        &mut parts.iter().map(|value| value.im),
    );
    bytes
}

/// The field in what [`line_csv`] wrote.
pub fn parse_line_csv(text: &str, field: Field) -> Option<NearField> {
    let (table, symbol) = (Columns::parse(text).ok()?, symbol(field));
    let mut near = NearField {
        coordinates: Default::default(),
        values: vec![[Complex::ZERO; 3]; table.rows()],
    };
    for (axis, name) in ["x", "y", "z"].into_iter().enumerate() {
        near.coordinates[axis] = table.numbers(name)?.into();
        near.coordinates[axis].dedup();
        let [re, im] = ["re", "im"].map(|part| table.numbers(&format!("{symbol}{name}_{part}")));
        for (vector, (&re, &im)) in near.values.iter_mut().zip(re?.iter().zip(im?)) {
            vector[axis] = Complex::new(re, im);
        }
    }
    (near.coordinates.iter().map(Vec::len).product::<usize>() == table.rows()).then_some(near)
}

/// The field in what [`plane_vtk`] wrote.
pub fn parse_plane_vtk(mut bytes: &[u8]) -> Option<NearField> {
    // Each section's heading ends with its counts and this word.
    const END: &[u8] = b" double\n";
    let mut section = |width: usize| -> Option<Vec<f64>> {
        let heading = bytes.split_off(..memchr::memmem::find(bytes, END)? + END.len())?;
        let count: usize = str::from_utf8(heading).ok()?.rsplit(' ').nth(1)?.parse().ok()?;
        let numbers = bytes.split_off(..count.checked_mul(width * size_of::<f64>())?)?;
        Some(numbers.as_chunks().0.iter().copied().map(f64::from_be_bytes).collect())
    };
    let coordinates = [section(1)?, section(1)?, section(1)?];
    let (_magnitudes, re, im) = (section(1)?, section(3)?, section(3)?);
    let parts = Vec::from_iter(re.into_iter().zip(im).map(|(re, im)| Complex::new(re, im)));
    let values = parts.as_chunks().0.to_vec();
    let count = coordinates.iter().try_fold(1, |count: usize, axis| count.checked_mul(axis.len()));
    (count == Some(values.len()) && !values.is_empty()).then_some(NearField { coordinates, values })
}
