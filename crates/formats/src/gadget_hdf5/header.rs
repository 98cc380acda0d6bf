//! The attributes that describe a snapshot.

use ringfield_nbody::TYPES;
use ringfield_nbody::units::Units;
use rust_hdf5::{H5File, H5Group};

use crate::Metadata;
use crate::write::{Contents, Outcome};

/// The units of mass, length and velocity, each with its size in SI.
const UNITS: [(&str, f64); 3] =
    [("UnitMass_in_g", 1e-3), ("UnitLength_in_cm", 1e-2), ("UnitVelocity_in_cm_per_s", 1e-2)];
const SWIFT_UNITS: [&str; 3] =
    ["Unit mass in cgs (U_M)", "Unit length in cgs (U_L)", "Unit time in cgs (U_t)"];
const GRAVITATIONAL_CONSTANT: &str = "GravitationalConstant";
const SOFTENING: &str = "PlummerSoftening";
/// Where Gadget's versions and SWIFT keep their attributes.
const GROUPS: [&str; 4] = ["Header", "Parameters", "Units", "Cosmology"];

pub(super) struct Header {
    pub(super) time: f64,
    pub(super) metadata: Metadata,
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
    // `HubbleParam` is left out: given one, pynbody puts factors of h into the units.
    let mut numbers = vec![("Time", time), ("Omega0", 0.0), ("BoxSize", 0.0)];
    if let Some(units) = metadata.units {
        let sizes = [units.mass, units.length, units.velocity];
        numbers.extend(UNITS.iter().zip(sizes).map(|(&(name, cgs), size)| (name, size / cgs)));
        numbers.push(("Time_GYR", time * units.gigayears()));
    }
    numbers.extend(metadata.gravitational_constant.map(|value| (GRAVITATIONAL_CONSTANT, value)));
    numbers.extend(metadata.softening.map(|value| (SOFTENING, value)));
    Ok(numbers.iter().try_for_each(|(name, value)| header.set_attr_numeric(name, value))?)
}

pub(super) fn read(file: &H5File) -> Outcome<Header> {
    let root = file.root_group();
    let header = root
        .group("Header")
        .map_err(|_| "it has no Header group, so it is not a Gadget snapshot")?;
    let groups: Vec<H5Group> = GROUPS.iter().filter_map(|name| root.group(name).ok()).collect();
    let scalar = |name: &str| -> Outcome<Option<f64>> {
        let found = groups.iter().find_map(|group| numbers(group, name).transpose()).transpose()?;
        Ok(found.and_then(|values| values.first().copied()))
    };

    if let Some(files) = scalar("NumFilesPerSnapshot")?.filter(|&files| files > 1.0) {
        return Err(format!(
            "it is one of {files} files of a snapshot, and only whole ones can be read"
        )
        .into());
    }
    let is_cosmological = match scalar("ComovingIntegrationOn")?.or(scalar("Cosmological run")?) {
        Some(flag) => flag != 0.0,
        None => {
            scalar("Omega0")?.or(scalar("Redshift")?).unwrap_or(0.0) > 0.0
                && scalar("BoxSize")?.unwrap_or(0.0) > 0.0
        }
    };
    if is_cosmological {
        return Err("it is a cosmological snapshot, and Ringfield evolves isolated systems".into());
    }

    let triple = |[a, b, c]: [&str; 3]| match (scalar(a)?, scalar(b)?, scalar(c)?) {
        (Some(mass), Some(length), Some(third)) => Outcome::Ok(Some(((mass, length), third))),
        (None, None, None) => Ok(None),
        _ => Err(format!("it has some of {a}, {b} and {c}, but not all").into()),
    };
    let [gadget, swift] = [UNITS.map(|(name, _)| name), SWIFT_UNITS].map(triple);
    let in_cgs = gadget?.or(swift?.map(|((mass, length), time)| ((mass, length), length / time)));
    let units = in_cgs.map(|((mass, length), velocity)| {
        Units::new(mass * UNITS[0].1, length * UNITS[1].1, velocity * UNITS[2].1)
            .ok_or("its units are not all positive numbers")
    });
    let positive = |name: &str| match scalar(name)? {
        Some(value) if !(value.is_normal() && value > 0.0) => {
            Err(format!("its {name} is {value:?}").into())
        }
        value => Outcome::Ok(value),
    };
    let (gravitational_constant, softening) =
        (positive(GRAVITATIONAL_CONSTANT)?, positive(SOFTENING)?);
    let time = Some(scalar("Time")?.unwrap_or(0.0)).filter(|time| time.is_finite());
    let counts = numbers(&header, "NumPart_ThisFile")?;
    if let (Some(here), Some(all)) = (&counts, numbers(&header, "NumPart_Total")?)
        && all.iter().sum::<f64>() > here.iter().sum()
    {
        return Err("its NumPart_Total shows that it is only a part of a snapshot".into());
    }
    Ok(Header {
        time: time.ok_or("its Time is not a finite number")?,
        metadata: Metadata { units: units.transpose()?, gravitational_constant, softening },
        masses: numbers(&header, "MassTable")?.unwrap_or_default(),
        counts: counts.map(|counts| counts.into_iter().map(|count| count as u64).collect()),
    })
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
