//! The attributes that describe a snapshot.

use ringfield_nbody::TYPES;
use ringfield_nbody::units::{Units, same_constant};
use rust_hdf5::{H5File, H5Group};

use crate::snapshot::Header;
use crate::write::Contents;
use crate::{Cosmology, Metadata, Outcome};

/// The units of mass, length and velocity, each with its size in SI.
const UNITS: [(&str, f64); 3] =
    [("UnitMass_in_g", 1e-3), ("UnitLength_in_cm", 1e-2), ("UnitVelocity_in_cm_per_s", 1e-2)];
const GIZMO_UNITS: [&str; 3] = ["UnitMass_In_CGS", "UnitLength_In_CGS", "UnitVelocity_In_CGS"];
const SWIFT_UNITS: [&str; 3] =
    ["Unit mass in cgs (U_M)", "Unit length in cgs (U_L)", "Unit time in cgs (U_t)"];
const GRAVITATIONAL_CONSTANT: &str = "GravitationalConstant";
const SOFTENING: &str = "PlummerSoftening";
const IMMERSED: &str = "ExternalPotentials";
const COMOVING: &str = "ComovingIntegrationOn";
/// Where Gadget's versions and SWIFT keep their attributes.
const GROUPS: [&str; 4] = ["Header", "Parameters", "Units", "Cosmology"];

pub(super) struct Attributes {
    /// Without its counts, which the datasets give.
    pub(super) header: Header,
    /// A type's mass, or 0 where each body has its own.
    pub(super) masses: Vec<f64>,
    pub(super) counts: Option<Vec<u64>>,
}

pub(super) fn write(file: &H5File, contents: &Contents) -> Outcome {
    let Contents { time, metadata, counts, .. } = *contents;
    let header = file.create_group("Header")?;
    for name in ["NumPart_ThisFile", "NumPart_Total"] {
        header.set_attr_array_numeric(name, &counts.map(|count| count as u32))?;
    }
    header.set_attr_array_numeric("NumPart_Total_HighWord", &[0_u32; TYPES])?;
    header.set_attr_array_numeric("MassTable", &[0.0_f64; TYPES])?;
    header.set_attr_numeric("NumFilesPerSnapshot", &1_i32)?;
    let cosmos = metadata.cosmology.unwrap_or_default();
    let mut numbers = vec![("Time", time), ("Omega0", cosmos.matter), ("BoxSize", cosmos.box_size)];
    if metadata.cosmology.is_some() {
        header.set_attr_numeric(COMOVING, &1_i32)?;
        numbers.extend([("Redshift", cosmos.redshift()), ("OmegaLambda", cosmos.lambda)]);
        // Given a `HubbleParam`, pynbody puts factors of h into the units.
        numbers.extend((cosmos.hubble > 0.0).then_some(("HubbleParam", cosmos.hubble)));
    } else {
        // pynbody reads only this time, and would otherwise give the age of the universe.
        numbers.push(("Time_GYR", time * metadata.units.map_or(1.0, |units| units.gigayears())));
    }
    if let Some(units) = metadata.units {
        let sizes = [units.mass, units.length, units.velocity];
        numbers.extend(UNITS.iter().zip(sizes).map(|(&(name, cgs), size)| (name, size / cgs)));
    }
    numbers.extend(metadata.gravitational_constant.map(|value| (GRAVITATIONAL_CONSTANT, value)));
    numbers.extend(metadata.was_immersed.then_some((IMMERSED, 1.0)));
    numbers.extend(metadata.softening.map(|value| (SOFTENING, value)));
    Ok(numbers.iter().try_for_each(|(name, value)| header.set_attr_numeric(name, value))?)
}

/// The groups that may hold an attribute.
struct Groups(Vec<H5Group>);

impl Groups {
    /// The value of the first of `names` that is there. SWIFT stores it as an array of one.
    fn scalar(&self, names: &[&str]) -> Outcome<Option<f64>> {
        let places = names.iter().flat_map(|name| self.0.iter().map(move |group| (group, name)));
        let mut found = places.filter_map(|(group, name)| numbers(group, name).transpose());
        Ok(found.next().transpose()?.and_then(|values| values.first().copied()))
    }

    fn or_zero(&self, names: &[&str]) -> Outcome<f64> {
        Ok(self.scalar(names)?.unwrap_or(0.0))
    }

    /// A value above 0. One that is 0 counts as not given.
    fn positive(&self, names: &[&str]) -> Outcome<Option<f64>> {
        match self.or_zero(names)? {
            0.0 => Ok(None),
            value if value.is_normal() && value > 0.0 => Ok(Some(value)),
            value => Err(format!("its {} is {value:?}", names[0]).into()),
        }
    }

    fn units(&self) -> Outcome<Option<Units>> {
        for names @ [a, b, c] in [UNITS.map(|(name, _)| name), GIZMO_UNITS, SWIFT_UNITS] {
            let (mass, length, third) =
                match (self.scalar(&[a])?, self.scalar(&[b])?, self.scalar(&[c])?) {
                    (Some(mass), Some(length), Some(third)) => (mass, length, third),
                    (None, None, None) => continue,
                    _ => return Err(format!("it has some of {a}, {b} and {c}, but not all").into()),
                };
            let velocity = if names == SWIFT_UNITS { length / third } else { third };
            let units = Units::new(mass * UNITS[0].1, length * UNITS[1].1, velocity * UNITS[2].1);
            return Ok(Some(units.ok_or("its units are not all positive numbers")?));
        }
        Ok(None)
    }
}

pub(super) fn read(file: &H5File) -> Outcome<Attributes> {
    let root = file.root_group();
    let main = root
        .group("Header")
        .map_err(|_| "it has no Header group, so it is not a Gadget snapshot")?;
    let groups = Groups(GROUPS.iter().filter_map(|name| root.group(name).ok()).collect());

    // SWIFT's time is no scale factor, its velocities are peculiar, and its units have no h.
    let (time, swifts) = (groups.or_zero(&["Time"])?, groups.scalar(&["Scale-factor"])?);
    let cosmos = Cosmology {
        scale_factor: swifts.unwrap_or(time),
        box_size: groups.or_zero(&["BoxSize"])?,
        matter: groups.or_zero(&["Omega0", "Omega_m", "Omega_Matter"])?,
        lambda: groups.or_zero(&["OmegaLambda", "Omega_lambda", "Omega_Lambda"])?,
        hubble: groups.or_zero(&["HubbleParam"])?,
    };
    let is_cosmological = match groups.scalar(&[COMOVING, "Cosmological run"])? {
        Some(flag) => flag != 0.0,
        None => cosmos.is_meant(groups.or_zero(&["Redshift"])?),
    };
    let cosmology = is_cosmological.then_some(cosmos);

    // A run that set its own G, as Gadget's and SWIFT's test problems do, did not mean its units.
    let internal = ["GravityConstantInternal", "Gravitational_Constant_In_Code_Inits"];
    let constants = root.group("PhysicalConstants").and_then(|group| group.group("InternalUnits"));
    let swifts_constant = Groups(Vec::from_iter(constants.ok())).positive(&["newton_G"])?;
    let given = groups.positive(&[GRAVITATIONAL_CONSTANT])?.or(groups.positive(&internal)?);
    let gravitational_constant = given.or(swifts_constant);
    let units = groups.units()?.filter(|units| {
        gravitational_constant.is_none_or(|g| same_constant(g, units.gravitational_constant()))
    });
    let has_h = units.is_some() && !is_cosmological && ![0.0, 1.0].contains(&cosmos.hubble);

    let whole = |name| -> Outcome<Option<Vec<u64>>> {
        Ok(numbers(&main, name)?.map(|counts| counts.into_iter().map(|n| n as u64).collect()))
    };
    let softening = groups.positive(&[SOFTENING])?;
    let was_immersed = groups.or_zero(&[IMMERSED])? != 0.0;
    let header = Header {
        time: if is_cosmological { cosmos.scale_factor } else { time },
        metadata: Metadata {
            units,
            gravitational_constant,
            softening,
            was_immersed,
            cosmology,
            names: vec![],
        },
        counts: [0; TYPES],
        total: whole("NumPart_Total")?.into_iter().flatten().fold(0, u64::saturating_add),
        files: groups.or_zero(&["NumFilesPerSnapshot"])? as usize,
        velocity_factor: cosmology.filter(|_| swifts.is_none()).map(|c| c.gadget_velocity()),
        warning: has_h
            .then(|| format!("its HubbleParam of {} is not applied to its units", cosmos.hubble)),
    };
    let masses = numbers(&main, "MassTable")?.unwrap_or_default();
    Ok(Attributes { header, masses, counts: whole("NumPart_ThisFile")? })
}

/// An attribute's values, if it is there, whether they are stored as integers or not.
fn numbers(group: &H5Group, name: &str) -> Outcome<Option<Vec<f64>>> {
    if !group.attr_names()?.iter().any(|present| present == name) {
        return Ok(None);
    }
    let attribute = group.attr(name)?;
    let values = attribute.read_numeric_as::<f64>().or_else(|_| {
        attribute
            .read_numeric_as::<i64>()
            .map(|values| values.into_iter().map(|v| v as f64).collect())
    });
    Ok(Some(values.map_err(|_| format!("its attribute {name} is not a number"))?))
}
