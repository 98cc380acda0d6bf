//! Bodies as orbital elements about a primary. In a table they stand where x to vz would, with
//! angles in degrees, and the primary's are all 0.

use ringfield_comm::{Error, Operation, Result};
use ringfield_nbody::{Body, Elements, System};

pub(crate) const NAMES: [&str; 6] = ["a", "e", "i", "node", "peri", "anomaly"];

/// Those of a row, unless it is the primary's.
pub fn elements(&Body { position: [a, e, i], velocity, .. }: &Body) -> Option<Elements> {
    let ([node, pericentre, mean_anomaly], inclination) =
        (velocity.map(f64::to_radians), i.to_radians());
    (a != 0.0).then_some(Elements {
        semi_major_axis: a,
        eccentricity: e,
        inclination,
        node,
        pericentre,
        mean_anomaly,
    })
}

/// Turns rows of elements that have been checked into states about their centre of mass. Collective.
pub fn into_states(system: &mut System, g: f64) -> Result<()> {
    let own = system.bodies.iter().filter(|body| elements(body).is_none());
    let count = system.comm.all_reduce_value(own.clone().count() as u64, Operation::Sum);
    let mass = system
        .comm
        .all_reduce_value(own.fold(0.0, |most, body| body.mass.max(most)), Operation::Max);
    if count != 1 || mass == 0.0 {
        let cause = format!(
            "one row, with a mass, must be the primary and leave a empty or 0, but {count} rows do"
        );
        return Err(Error::input(cause));
    }
    for row in 0..system.bodies.len() {
        let body = system.bodies.get(row);
        let state =
            elements(&body).and_then(|elements| elements.state(g * (mass + body.mass)).ok());
        [system.bodies.positions[row], system.bodies.velocities[row]] = state.unwrap_or_default();
    }
    system.centre();
    Ok(())
}

/// `system`, with a, e and i about its heaviest body for positions, and the node, pericentre and mean
/// anomaly for velocities. Collective.
pub fn from_states(system: &System, g: f64) -> Result<System> {
    let ((primary, centre), mut rows) = (system.primary()?, system.clone());
    for (row, (index, body)) in system.indices().zip(system.bodies.iter()).enumerate() {
        let relative = [[body.position, centre.position], [body.velocity, centre.velocity]]
            .map(|[own, centre]| [0, 1, 2].map(|axis| own[axis] - centre[axis]));
        let own = if index == primary {
            Elements::default()
        } else {
            Elements::of(relative, g * (centre.mass + body.mass))
        };
        rows.bodies.positions[row] =
            [own.semi_major_axis, own.eccentricity, own.inclination.to_degrees()];
        rows.bodies.velocities[row] =
            [own.node, own.pericentre, own.mean_anomaly].map(f64::to_degrees);
    }
    Ok(rows)
}
