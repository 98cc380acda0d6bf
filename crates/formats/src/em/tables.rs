//! The CSV tables of a run. Each function gives the rows of one frequency.

use ringfield_maxwell::Complex;
use ringfield_maxwell::results::{Antenna, CrossSections, FarRequest, Results};

use super::decibels;
use crate::push_number;

/// CSV text under construction. The first row's names make the header.
#[derive(Default)]
pub struct Table {
    names: Vec<String>,
    has_header: bool,
    rows: Vec<u8>,
}

impl Table {
    /// One whose header is written already.
    pub fn continued() -> Table {
        Table { has_header: true, ..Table::default() }
    }

    fn name(&mut self, name: impl FnOnce() -> String) {
        if !self.has_header {
            self.names.push(name());
        }
    }

    /// NaN stands for a value that is not known, and leaves its cell empty.
    pub(super) fn number(&mut self, name: impl std::fmt::Display, value: f64) {
        self.name(|| name.to_string());
        if !value.is_nan() {
            push_number(&mut self.rows, value);
        }
        self.rows.push(b',');
    }

    fn text(&mut self, name: &str, text: &str) {
        self.name(|| name.into());
        self.rows.extend(text.bytes().chain(*b","));
    }

    fn level_and_phase(&mut self, name: impl std::fmt::Display, value: Complex, factor: f64) {
        self.number(format_args!("{name}_db"), decibels(value.norm_sqr() * factor));
        self.number(format_args!("{name}_degrees"), value.arg().to_degrees());
    }

    pub(super) fn end_row(&mut self) {
        self.rows.pop();
        self.rows.push(b'\n');
        if !std::mem::replace(&mut self.has_header, true) {
            self.rows.splice(..0, (self.names.join(",") + "\n").into_bytes());
        }
    }

    /// The text since the last call.
    pub fn take(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.rows)
    }
}

/// One row of `spectrum.csv`.
pub fn spectrum(table: &mut Table, results: &Results) {
    let Results { hz, convergence, circuit, antenna, cross_sections, .. } = results;
    table.number("hz", *hz);
    table.text("iterations", &convergence.iterations().to_string());
    table.number("residual", convergence.residual());
    // With several feeds at work, each one's impedance includes what the others couple into it.
    let prefix = if circuit.ports.len() > 1 { "active_" } else { "" };
    for (feed, port) in (1..).zip(&circuit.ports) {
        let (z, y) = (port.impedance(), port.admittance());
        for (name, value) in [
            ("resistance_ohm", z.re),
            ("reactance_ohm", z.im),
            ("conductance_ms", 1e3 * y.re),
            ("susceptance_ms", 1e3 * y.im),
        ] {
            table.number(format_args!("feed{feed}_{prefix}{name}"), value);
        }
        table.level_and_phase(
            format_args!("feed{feed}_{prefix}reflection"),
            port.reflection(),
            1.0,
        );
        table.number(format_args!("feed{feed}_{prefix}vswr"), port.vswr());
    }
    for (point, value) in (1..).zip(&circuit.scattering) {
        table.level_and_phase(format_args!("s{point}1"), *value, 1.0);
    }
    for (point, voltage) in (1..).zip(&circuit.points) {
        table.number(format_args!("point{point}_volts_re"), voltage.re);
        table.number(format_args!("point{point}_volts_im"), voltage.im);
        for (feed, port) in (1..).zip(&circuit.ports) {
            table.level_and_phase(
                format_args!("coupling_point{point}_feed{feed}"),
                voltage / port.voltage,
                1.0,
            );
        }
    }
    if circuit.ports.is_empty() {
        for (name, value) in named_cross_sections(cross_sections.as_ref()) {
            table.number(name, value.unwrap_or(f64::NAN));
        }
    } else {
        let figures = antenna.as_ref().map_or([f64::NAN; 5], antenna_figures);
        ANTENNA_FIGURES
            .into_iter()
            .zip(figures)
            .for_each(|(name, value)| table.number(name, value));
    }
    table.end_row();
}

/// The cross sections that are known, under their names in the tables and the summary.
pub fn named_cross_sections(sections: Option<&CrossSections>) -> [(&'static str, Option<f64>); 3] {
    [
        ("backward_m2", sections.map(|s| s.backward)),
        ("forward_m2", sections.map(|s| s.forward)),
        ("extinction_m2", sections.and_then(|s| s.extinction)),
    ]
}

/// The names of [`antenna_figures`].
pub const ANTENNA_FIGURES: [&str; 5] = [
    "peak_gain_dbi",
    "peak_realised_gain_dbi",
    "peak_directivity_dbi",
    "efficiency",
    "total_efficiency",
];

/// An antenna's figures of merit, as the tables and the summary give them.
pub fn antenna_figures(&Antenna { peak_gain, efficiency, mismatch, .. }: &Antenna) -> [f64; 5] {
    let [gain, realised, directivity] =
        [1.0, mismatch, 1.0 / efficiency].map(|factor| decibels(peak_gain * factor));
    [gain, realised, directivity, efficiency, efficiency * mismatch]
}

/// The rows of `far_field.csv` for one request, given with its number and name. With
/// `has_matching_loss`, the polarisations are parts of the realised gain.
pub fn far_field(
    table: &mut Table,
    results: &Results,
    (number, request, name): (usize, &FarRequest, &str),
    has_matching_loss: bool,
) {
    let factor =
        results.antenna.filter(|_| has_matching_loss).map_or(1.0, |antenna| antenna.mismatch);
    let Some(fields) = results.far.get(number) else { return };
    let peak = fields.iter().map(|field| field.intensity()).fold(0.0, f64::max);
    for (direction, field) in request.directions().zip(fields) {
        table.number("hz", results.hz);
        table.text("request", name);
        table.number("theta", direction.theta);
        table.number("phi", direction.phi);
        if let Some(antenna) = results.antenna {
            table.number("gain_dbi", decibels(field.intensity()));
            table.number("realised_gain_dbi", decibels(field.intensity() * antenna.mismatch));
        } else {
            table.number("cross_section_m2", field.intensity());
            table.number("cross_section_dbsm", decibels(field.intensity()));
        }
        table.number("relative_db", decibels(field.intensity() / peak));
        table.level_and_phase("e_theta", field.theta, factor);
        table.level_and_phase("e_phi", field.phi, factor);
        let ([right, left], [major, minor]) = (field.circular(), field.axes());
        for (name, part) in
            [("rhcp_db", right), ("lhcp_db", left), ("major_db", major), ("minor_db", minor)]
        {
            table.number(name, decibels(part * factor));
        }
        table.number("axial_ratio_db", -decibels(minor / major));
        table.end_row();
    }
}

/// Rows of `residuals.csv`.
pub fn residuals(table: &mut Table, hz: f64, history: &[f64]) {
    for (iteration, &residual) in history.iter().enumerate() {
        table.number("hz", hz);
        table.text("iteration", itoa::Buffer::new().format(iteration));
        table.number("residual", residual);
        table.end_row();
    }
}
