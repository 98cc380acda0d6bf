//! A body's GM, in km³/s².

/// The tables of the planets' barycentres, 1 to 9, give none. These are DE440's.
const SYSTEMS: [f64; 9] = [
    22_031.868_551,
    324_858.592,
    403_503.235_502,
    42_828.375_816,
    126_712_764.1,
    37_940_584.841_8,
    5_794_556.4,
    6_836_527.100_58,
    975.5,
];

pub(super) fn of_barycentre(id: u32) -> Option<f64> {
    SYSTEMS.get(id.checked_sub(1)? as usize).copied()
}

/// The value in a line such as `GM= 62.6284`, `GM, km^3/s^2 = 4902.8` or `GM (10^11 km^3/s^2) = 1.327`.
pub(super) fn in_line(line: &str) -> Option<f64> {
    line.match_indices("GM").find_map(|(at, _)| {
        let (label, value) = line[at + 2..].split_once('=')?;
        let starts_word = line[..at].chars().next_back().is_none_or(char::is_whitespace);
        let is_in_km = label.trim().is_empty() || (label.contains("km") && label.len() < 40);
        if !starts_word || !is_in_km || label.contains("sigma") {
            return None;
        }
        let power = match label.split_once("10^") {
            Some((_, rest)) => rest.split([' ', ')']).next()?.parse().ok()?,
            None => 0,
        };
        let value = value.split_whitespace().next()?.trim_start_matches('~').split("+-").next()?;
        let value = value.replace(',', "").parse::<f64>().ok()? * 10_f64.powi(power);
        Some(value).filter(|value| value.is_finite() && *value >= 0.0)
    })
}

#[test]
fn every_way_of_writing_it_is_read() {
    let lines = [
        ("   GM= 62.6284             RAD= 469.7", Some(62.6284)),
        ("   GM= n.a.                RAD= 1.5", None),
        (" Radius, km = 1737.4    GM, km^3/s^2   = 4902.800066", Some(4902.800066)),
        (" GM 1-sigma (km^3/s^2) = 0.0014     Escape speed, km/s = 11.186", None),
        (" GM (km^3/s^2) = 5959.9155+- 0.004", Some(5959.9155)),
        (" GM (km^3/s^2) = 126,686,511", Some(126_686_511.0)),
        (" GM (10^11 km^3/s^2) = 1.25", Some(1.25e11)),
        (" GM (planet) km^3/s^2  = 869.326", Some(869.326)),
        (" ANGMOM= .028541613", None),
    ];
    lines.into_iter().for_each(|(line, value)| assert_eq!(in_line(line), value, "{line}"));
}
