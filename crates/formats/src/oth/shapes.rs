//! `geometry` and `material` lines.

use ringfield_maxwell::model::{Material, Solid};

use super::values::{Parsed, Values};

/// The solid after a material's id, or `None` for a code that selects nothing.
pub(super) fn solid(values: &mut Values) -> Parsed<Option<Solid>> {
    let code = values.whole("shape code", 0..=999)?;
    let axis = (code % 10).wrapping_sub(1);
    let mut ranges = || -> Parsed<_> {
        let [x1, x2, y1, y2, z1, z2] = values.numbers(["x1", "x2", "y1", "y2", "z1", "z2"])?;
        Ok([[x1, x2], [y1, y2], [z1, z2]])
    };
    Ok(Some(match code {
        1 => Solid::Box(ranges()?),
        2 => Solid::Ellipsoid(ranges()?),
        11..=13 => Solid::Cylinder { axis, ranges: ranges()? },
        31..=33 => {
            let [w1, w2, u1, u2, u3, v1, v2, v3] =
                values.numbers(["w1", "w2", "u1", "u2", "u3", "v1", "v2", "v3"])?;
            Solid::Prism { axis, span: [w1, w2], corners: [[u1, v1], [u2, v2], [u3, v3]] }
        }
        41..=43 | 51..=53 => {
            let [w1, w2, u0, v0, u1, v1, u2, v2] =
                values.numbers(["w1", "w2", "u0", "v0", "U1", "V1", "U2", "V2"])?;
            // A flat frustum has its first widths, except that OpenFDTD gives code 41 the mean.
            let widths = if code == 41 && w1 == w2 {
                [[0.5 * (u1 + u2), 0.5 * (v1 + v2)]; 2]
            } else {
                [[u1, v1], [u2, v2]]
            };
            Solid::Frustum { axis, span: [w1, w2], centre: [u0, v0], widths, is_round: code > 50 }
        }
        _ => return Ok(None),
    }))
}

/// Early versions of OpenFDTD have no kind.
pub(super) fn material(values: &mut Values, has_kind: bool) -> Parsed<Material> {
    let material = if has_kind && values.whole("kind", 1..=2)? == 2 {
        let [permittivity, a, b, c] = values.numbers(["ε∞", "a", "b", "c"])?;
        Material::Dispersive { permittivity, a, b, c }
    } else {
        let [permittivity, conductivity, permeability, magnetic_conductivity] =
            values.numbers(["εr", "σ", "μr", "σm"])?;
        Material::Plain { permittivity, conductivity, permeability, magnetic_conductivity }
    };
    material.validate().map(|()| material)
}
