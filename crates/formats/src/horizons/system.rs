//! Tables as one system, at their first common epoch, in solar masses, astronomical units and days.

use std::collections::{BTreeMap, BTreeSet};

use ringfield_comm::{Error, Result};
use ringfield_nbody::units::{Dimension, UnitSystem, Units};
use ringfield_nbody::{Bodies, Body};

use super::masses;
use super::table::{CENTRE, FRAME, Record, TARGET, Table, UNITS};
use crate::metadata::clean_name;
use crate::read::{self, Description, Remark, check};
use crate::{CHUNK, Metadata};

/// Horizons' number for the barycentre of the Solar System.
const BARYCENTRE: u32 = 0;

pub(crate) struct Reader {
    bodies: Vec<Body>,
    taken: usize,
    description: Description,
}

/// The name and number of a major body, from text such as `Mars (499)`. Others have no number.
fn identify(text: &str) -> (&str, Option<u32>) {
    let parts = text.strip_suffix(')').and_then(|text| text.rsplit_once(" ("));
    let known = parts.and_then(|(name, id)| Some((name, Some(id.parse().ok()?))));
    known.unwrap_or((text, None))
}

/// Julian days are printed to nine decimals, and those within about a millisecond are one epoch.
fn epoch(record: &Record) -> i64 {
    (record.julian_day * 1e8).round() as i64
}

fn fault(table: &Table, cause: String) -> Error {
    Error::input(cause).at(&table.place)
}

/// Refuses tables in different frames, and a body that is counted twice.
fn check_together(tables: &[Table]) -> Result<()> {
    let (first, mut seen) = (&tables[0], BTreeMap::new());
    let numbered: BTreeSet<u32> = tables.iter().filter_map(|t| identify(t.get(TARGET)).1).collect();
    for table in tables {
        let lines = FRAME.map(|label| (label, table.get(label), first.get(label)));
        let scale = ("time scale", &*table.time_scale, &*first.time_scale);
        if let Some((label, own, theirs)) = lines.into_iter().chain([scale]).find(|l| l.1 != l.2) {
            let cause = format!("its {label} is {own:?}, but {theirs:?} in {}", first.place);
            return Err(fault(table, cause));
        }
        let target = table.get(TARGET);
        if let Some(place) = seen.insert(target, &table.place) {
            return Err(fault(table, format!("{target} is in {place} too")));
        }
        // A planet and its moons have numbers from 100 times their barycentre's.
        if let (name, Some(id @ 101..=999)) = identify(target)
            && numbered.contains(&(id / 100))
        {
            let cause = format!("{name} is a part of barycentre {}, which is given too", id / 100);
            return Err(fault(table, cause));
        }
    }
    Ok(())
}

fn first_common_epoch(tables: &[Table]) -> Result<i64> {
    let mut common: Vec<i64> = tables[0].records.iter().map(epoch).collect();
    for table in &tables[1..] {
        let own: BTreeSet<i64> = table.records.iter().map(epoch).collect();
        common.retain(|epoch| own.contains(epoch));
        if common.is_empty() {
            let day = table.records[0].julian_day;
            let cause =
                format!("it starts at JD {day}, and shares no epoch with the tables before");
            return Err(fault(table, cause));
        }
    }
    Ok(common[0])
}

/// The table's body at `record`, in `units`.
fn body(table: &Table, record: &Record, gm: f64, units: Units) -> Result<Body, String> {
    let given = table.get(UNITS);
    let symbols = match given.get(..4) {
        Some("AU-D") => ["au", "au/day"],
        Some("KM-S") => ["km", "km/s"],
        Some("KM-D") => ["km", "km/day"],
        _ => return Err(format!("its {UNITS} are {given:?}, not AU-D, KM-S or KM-D")),
    };
    let size = |dimension: Dimension, symbol| dimension.parse(symbol).expect("it is a known unit");
    let length = size(Dimension::Length, symbols[0]) / units.length;
    let speed = size(Dimension::Velocity, symbols[1]) / units.velocity;
    let solar_gm = units.gravitational_constant() * units.length * units.velocity.powi(2);
    let vector = |first: usize, factor: f64| [0, 1, 2].map(|i| factor * record.values[first + i]);
    let body = Body::new(0, 1e9 * gm / solar_gm, vector(0, length), vector(3, speed));
    check(&body).map(|()| body)
}

impl Reader {
    /// There is at least one table.
    pub(crate) fn new(tables: Vec<Table>) -> Result<Reader> {
        check_together(&tables)?;
        let (start, first) = (first_common_epoch(&tables)?, &tables[0]);
        let units = UnitSystem::SolarDay.units().expect("it has units");
        let (mut bodies, mut names, mut massless, mut day) = (vec![], vec![], vec![], 0.0);
        for table in &tables {
            let (name, id) = identify(table.get(TARGET));
            let gm = id.and_then(masses::of_barycentre).or(table.gm);
            let record = table.records.iter().find(|record| epoch(record) == start);
            let record = record.expect("all tables have the epoch");
            let blame = |cause| fault(table, cause);
            bodies.push(body(table, record, gm.unwrap_or(0.0), units).map_err(blame)?);
            names.push(clean_name(name).map_err(blame)?);
            massless.extend(gm.is_none().then_some(name));
            day = record.julian_day;
        }

        let (centre, scale) = (first.get(CENTRE), &first.time_scale);
        let mut remarks = vec![Remark::Note(format!("time 0 is JD {day} {scale}, about {centre}"))];
        if let Some(name) = massless.first() {
            let count = massless.len();
            let warning = format!(
                "bodies for which Horizons gives no GM have no mass: {count}, such as {name}"
            );
            remarks.push(Remark::Warning(warning));
        }
        let is_centre = |table: &Table| table.get(TARGET) == centre;
        let is_point = identify(centre).1.is_some_and(|id| (BARYCENTRE..=9).contains(&id));
        if !is_point && !tables.iter().any(is_centre) {
            remarks.push(Remark::Warning(format!(
                "the centre, {centre}, is not among the bodies, so it pulls none of them. Ask for \
                 its table too, with a barycentre such as @0 as the centre of all"
            )));
        }
        let metadata = Metadata { units: Some(units), names, ..Metadata::default() };
        let description = Description { metadata, lacks_ids: true, remarks, ..Default::default() };
        Ok(Reader { bodies, taken: 0, description })
    }
}

impl read::Reader for Reader {
    fn read(&mut self, limit: Option<usize>, bodies: &mut Bodies) -> Result<()> {
        let end = self.bodies.len().min(self.taken + limit.unwrap_or(CHUNK).min(CHUNK));
        bodies.extend(self.bodies[self.taken..end].iter().copied());
        self.taken = end;
        Ok(())
    }

    fn place(&self) -> String {
        format!("table {}", self.taken)
    }

    fn count(&self) -> Option<usize> {
        Some(self.bodies.len())
    }

    fn describe(&mut self) -> Description {
        std::mem::take(&mut self.description)
    }
}
