//! Settling the units and G from the options and the file.

use ringfield_comm::{Error, Result};
use ringfield_formats::{Input, Metadata};
use ringfield_nbody::units::{UnitSystem, Units, same_constant};
use strum::VariantArray;

/// Virial ratios that suggest nothing wrong with G.
const BELIEVABLE: std::ops::RangeInclusive<f64> = 0.01..=100.0;
/// Virial ratios near ½. Cold systems are commoner than unbound ones.
const NEAR_EQUILIBRIUM: std::ops::RangeInclusive<f64> = 0.01..=5.0;

/// The metadata of a job's outputs: the input's, which it takes, with the options' units and G.
/// Collective.
pub(super) fn settle(
    input: &mut Input,
    named: Option<UnitSystem>,
    constant: Option<f64>,
) -> Result<Metadata> {
    let assumed = input.metadata.effective_constant();
    if input.has_elements
        && let Some((file, named)) =
            input.metadata.units.as_mut().zip(named.and_then(UnitSystem::units))
    {
        // Elements have no unit of time, so any will do.
        file.velocity = named.velocity;
    }
    let mut file = std::mem::take(&mut input.metadata);
    if input.has_mcluster_header && has_unit_mass(input) {
        if named.is_none() && constant.is_none() {
            return Err(Error::input(
                "its total mass is 1, and McLuster prints this header over N-body units too. \
                 Say which it is: --units nbody or --units cluster",
            ));
        }
        file.units = None;
    }
    let metadata = combine(file, named, constant)?;
    if input.has_elements {
        let factor = (metadata.effective_constant() / assumed).sqrt();
        input.system.bodies.velocities.as_flattened_mut().iter_mut().for_each(|v| *v *= factor);
    }
    Ok(metadata)
}

/// What the `file` says, with the options' units and G.
pub(super) fn combine(
    file: Metadata,
    named: Option<UnitSystem>,
    constant: Option<f64>,
) -> Result<Metadata> {
    let same = |ours: Option<Units>, theirs| ours.is_some_and(|ours| ours.matches(theirs));
    let units = match (named, &file.units) {
        (Some(named), Some(theirs)) if !same(named.units(), theirs) => {
            return Err(Error::input(format!(
                "its units are {theirs}, which are not those of --units {named}"
            )));
        }
        (Some(named), None) => named.units(),
        _ => file.units,
    };
    let implied = units.map(|units| units.gravitational_constant()).or(named.map(|_| 1.0));
    let stored = file.gravitational_constant;
    let cause = match (constant, implied, stored) {
        (Some(given), Some(implied), _) if !same_constant(given, implied) => {
            let units = units.map_or("N-body".into(), |units| units.to_string());
            format!("G is {implied:.5e} in its units ({units}), not {given:?}")
        }
        (Some(other), _, Some(stored)) | (_, Some(other), Some(stored))
            if !same_constant(other, stored) =>
        {
            format!("its G is {stored:?}, but the options make it {other:.5e}")
        }
        _ => {
            let of_name = (named == Some(UnitSystem::NBody)).then_some(1.0);
            return Ok(Metadata {
                units,
                gravitational_constant: constant.or(stored).or(of_name),
                ..file
            });
        }
    };
    Err(Error::input(cause))
}

/// Refuses a G of 1 that nobody chose and that named units would evidently put right. Gives a
/// warning where it is merely odd.
pub(super) fn check_default(
    metadata: &Metadata,
    virial_ratio: Option<f64>,
) -> Result<Option<String>> {
    let is_default = metadata.units.is_none() && metadata.gravitational_constant.is_none();
    let is_odd = |ratio: &f64| is_default && *ratio > 0.0 && !BELIEVABLE.contains(ratio);
    let Some(ratio) = virial_ratio.filter(is_odd) else { return Ok(None) };
    let doubt =
        format!("with G = 1 its virial ratio is {ratio:.2e}, far from the 0.5 of equilibrium");
    let under = |system: &UnitSystem| ratio / system.gravitational_constant();
    let mut likely = UnitSystem::VARIANTS.to_vec();
    likely.retain(|system| NEAR_EQUILIBRIUM.contains(&under(system)));
    likely.sort_by(|a, b| (2.0 * under(a)).ln().abs().total_cmp(&(2.0 * under(b)).ln().abs()));
    let options: Vec<_> =
        likely.iter().map(|s| format!("--units {s} makes it {:.2}", under(s))).collect();
    if options.is_empty() {
        return Ok(Some(format!(
            "{doubt}. If its units are not N-body units, give --units or --G"
        )));
    }
    Err(Error::input(format!(
        "{doubt}. {}. Give the units, or --G 1 if that is meant",
        options.join(", and ")
    )))
}

fn has_unit_mass(input: &Input) -> bool {
    // McLuster prints six decimals, so each mass may be off by half of the last.
    let tolerance = 1e-6 * (input.system.total() as f64).min(1e5);
    let [mass] = input.system.comm.total([input.system.bodies.masses.iter().copied().collect()]);
    (mass - 1.0).abs() <= tolerance
}
