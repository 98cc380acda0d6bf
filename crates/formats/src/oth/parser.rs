//! The lines of a model file, and the model that they add up to.

use ringfield_maxwell::model::{
    Boundary, Direction, Element, Feed, Load, Material, Model, Place, PlaneWave, Shape, Source,
};
use ringfield_maxwell::{Doubt, Fault, MAX_CELLS_AN_AXIS, validate};

use super::drawing::{self, Drawing};
use super::requests::{self, RequestLines};
use super::values::{Parsed, Values};
use super::{MAX_FREQUENCIES, ModelFile, shapes};
use crate::suggest;

const KEYS: [&str; 21] = [
    "title",
    "name",
    "xmesh",
    "ymesh",
    "zmesh",
    "material",
    "geometry",
    "feed",
    "rfeed",
    "planewave",
    "load",
    "point",
    "abc",
    "pbc",
    "fullspace",
    "frequency",
    "frequency1",
    "frequency2",
    "solver",
    "matchingloss",
    "plot3dgeom",
];

/// These steer time stepping or a window, or ask for plots that are always drawn.
const WITHOUT_EFFECT: &str = "timestep pulsewidth waveform plotsmith plotiter plotfeed plotpoint plotfreq \
    freqdiv far2dobj near2ddim near2dframe near2dobj near2dzoom window2d window3d";

pub(super) const MAX_POINTS: usize = 1000;
const MAX_SHAPES: usize = 1_000_000;

#[derive(Default)]
struct Draft {
    is_openthfd: bool,
    materials_have_kind: bool,
    title: String,
    mesh: [Vec<f64>; 3],
    materials: Vec<Material>,
    shapes: Vec<Shape>,
    feeds: Vec<Feed>,
    resistance: f64,
    wave: Option<(PlaneWave, usize)>,
    loads: Vec<Load>,
    points: Vec<Place>,
    propagation: Option<(usize, bool)>,
    layer: Option<(Boundary, usize)>,
    periodic: [bool; 3],
    frequencies: [Vec<f64>; 2],
    solver: Option<(usize, f64)>,
    has_matching_loss: bool,
    requests: RequestLines,
    drawing: Drawing,
    doubts: Vec<Doubt>,
}

/// Parses the text of a model file.
pub fn parse(text: &str) -> Result<ModelFile, Fault> {
    let text = text.replace("\r\n", "\n");
    let lines = text
        .split(['\n', '\r'])
        .map(|line| line.trim_matches(|c: char| c.is_whitespace() || c == '\u{1a}'));
    let mut lines =
        (1..).zip(lines).filter(|(_, line)| !line.is_empty() && !line.starts_with('#')).take_while(
            |(_, line)| !line.get(..3).is_some_and(|start| start.eq_ignore_ascii_case("end")),
        );
    let at = |line| move |cause| Fault { line: Some(line), cause };
    let (number, header) = lines.next().unwrap_or((1, ""));
    let mut draft = Draft::from_header(header).map_err(at(number))?;
    for (number, line) in lines {
        draft.add(number, line).map_err(at(number))?;
    }
    draft.finish()
}

impl Draft {
    fn from_header(line: &str) -> Parsed<Draft> {
        let mut words = line.split_whitespace();
        let program = words.next().unwrap_or_default().to_lowercase();
        let version: Vec<u16> = words.take(2).map_while(|word| word.parse().ok()).collect();
        match (program.as_str(), &version[..]) {
            ("openthfd" | "openfdtd", &[major, minor]) => {
                let is_openthfd = program == "openthfd";
                let materials_have_kind = is_openthfd || 10 * u32::from(major) + u32::from(minor) >= 22;
                Ok(Draft { is_openthfd, materials_have_kind, ..Draft::default() })
            }
            ("openfdtd", [1]) => Err("the dialect of OpenFDTD 1 is obsolete: save the file with a later version".into()),
            _ => Err("a model starts with its program and version, as in `OpenTHFD 1 0` or `OpenFDTD 4 2`".into()),
        }
    }

    fn doubt(&mut self, line: usize, text: &str) {
        self.doubts.push(Doubt { line, text: text.into() });
    }

    fn add(&mut self, line: usize, text: &str) -> Parsed {
        let (key, rest) =
            text.split_once('=').ok_or("a line must read `key = values`, or start with #")?;
        let key = key.trim().to_lowercase();
        let values = &mut Values { key: &key, line, words: rest.split_whitespace() };
        match key.as_str() {
            "title" => self.title = rest.trim().replace(char::is_control, " "),
            "name" => {}
            "xmesh" | "ymesh" | "zmesh" => {
                self.mesh[usize::from(key.as_bytes()[0] - b'x')] = mesh(values)?
            }
            "material" => self.add_material(values)?,
            "geometry" => {
                match (values.whole("material", 0..=u16::MAX.into())?, shapes::solid(values)?) {
                    _ if self.shapes.len() == MAX_SHAPES => {
                        return Err(format!("a model is limited to {MAX_SHAPES} shapes"));
                    }
                    (material, Some(solid)) => self.shapes.push(Shape { material, solid, line }),
                    _ => self.doubt(line, "this shape's code is not known, so it covers no sample"),
                }
            }
            "feed" => self.add_feed(values)?,
            "rfeed" => self.resistance = values.not_negative("resistance")?,
            "planewave" => {
                let [theta, phi] = values.numbers(["θ", "φ"])?;
                let is_vertical = values.whole("polarisation", 1..=2)? == 1;
                self.wave = Some((PlaneWave { from: Direction { theta, phi }, is_vertical }, line));
            }
            "load" => {
                let (place, kind) = (values.place()?, values.letter("kind", "RCL")?);
                let element = [Element::Resistor, Element::Capacitor, Element::Inductor][kind];
                self.loads.push(Load { place, element: element(values.positive("value")?) });
            }
            "point" => self.add_point(values)?,
            "abc" if values.flag("kind")? => {
                let (layers, [order, reflection]) = (
                    values.whole("layers", 0..=1 << 30)?,
                    values.numbers(["order", "reflection"])?,
                );
                let layer = Boundary::Pml { layers, order, reflection };
                self.layer = Some(layer.validate().map(|()| (layer, line))?);
            }
            "abc" => self.layer = None,
            "pbc" => {
                self.periodic =
                    [values.flag("x flag")?, values.flag("y flag")?, values.flag("z flag")?]
            }
            "fullspace" => {
                return Err("fullspace is not supported: a plane wave must travel in vacuum".into());
            }
            "frequency" if !self.is_openthfd => {
                self.doubt(line, "OpenFDTD ignores this key, and so does Ringfield: use frequency1 and frequency2");
            }
            "frequency" => {
                self.frequencies = frequencies(values).map(|list| [list.clone(), list])?
            }
            "frequency1" | "frequency2" => {
                self.frequencies[usize::from(key.ends_with('2'))] = frequencies(values)?
            }
            "solver" => {
                let limit = values.whole("iteration limit", 0..=i32::MAX as usize)?;
                let (every, tolerance) = (
                    values.whole("interval", 0..=i32::MAX as usize)?,
                    values.not_negative("threshold")?,
                );
                self.solver =
                    self.is_openthfd.then_some((limit.next_multiple_of(every.max(1)), tolerance));
            }
            "matchingloss" => self.has_matching_loss = values.flag("flag")?,
            "plot3dgeom" if values.flag("flag")? => {
                self.doubt(line, "`em run` solves the model all the same: `em check` is the command that does not");
            }
            "plot3dgeom" => {}
            key if requests::KEYS.contains(&key) => self.requests.add(values, &mut self.drawing)?,
            key if drawing::KEYS.contains(&key) => self.drawing.add(values)?,
            key if WITHOUT_EFFECT.split(' ').any(|known| known == key) => {
                values.number("value").map(drop)?
            }
            key => {
                let known: Vec<_> = KEYS
                    .into_iter()
                    .chain(requests::KEYS)
                    .chain(drawing::KEYS)
                    .chain(WITHOUT_EFFECT.split(' '))
                    .collect();
                return Err(format!(
                    "unknown key `{}`. {}",
                    key.chars().take(40).collect::<String>(),
                    suggest(key, &known)
                ));
            }
        }
        Ok(())
    }

    fn add_material(&mut self, values: &mut Values) -> Parsed {
        let material = shapes::material(values, self.materials_have_kind)?;
        if matches!(material, Material::Dispersive { a, b, .. } if a < 0.0 || a + b < -1e-3 * a) {
            self.doubt(values.line, "this material gives out power at some frequencies: a and a + b should not be negative");
        }
        self.materials.push(material);
        Ok(())
    }

    fn add_feed(&mut self, values: &mut Values) -> Parsed {
        let (place, [volts, timing]) =
            (values.place()?, values.numbers(["voltage", "delay or phase"])?);
        let (phase, delay) = if self.is_openthfd { (timing, 0.0) } else { (0.0, timing) };
        if phase != 0.0 {
            self.doubt(place.line, "this feed's phase is taken as a lead in degrees, which OpenTHFD's manual does not confirm");
        }
        self.feeds.push(Feed {
            place,
            volts,
            phase,
            delay,
            reference_impedance: values.positive("Z0")?,
        });
        Ok(())
    }

    fn add_point(&mut self, values: &mut Values) -> Parsed {
        self.points.push(values.place()?);
        if self.points.len() > MAX_POINTS {
            return Err(format!("a file is limited to {MAX_POINTS} points"));
        }
        let ways = ["+X", "-X", "+Y", "-Y", "+Z", "-Z"];
        if let (1, Some(word)) = (self.points.len(), values.words.next()) {
            match ways.iter().position(|way| way.eq_ignore_ascii_case(word)) {
                Some(way) => self.propagation = Some((way / 2, way % 2 == 0)),
                None if word.starts_with(['+', '-']) => {
                    return Err(values.wrong("way", word, &format!("one of {}", ways.join(" "))));
                }
                None => {}
            }
        }
        Ok(())
    }

    fn finish(mut self) -> Result<ModelFile, Fault> {
        let lacks = |cause: &str| Fault { line: None, cause: cause.into() };
        if let Some(axis) = self.mesh.iter().position(Vec::is_empty) {
            return Err(lacks(&format!("it has no {}mesh", ["x", "y", "z"][axis])));
        }
        if let Some((_, line)) = self.layer.take_if(|_| self.periodic.contains(&true)) {
            self.doubt(
                line,
                "a model with a periodic axis gets Mur's condition and no PML, as in OpenFDTD",
            );
        }
        if let Some((wave, line)) = self.wave.filter(|_| !self.is_openthfd)
            && (0..3)
                .any(|axis| self.periodic[axis] && wave.from.unit_vectors()[0][axis].abs() > 1e-9)
        {
            self.doubt(line, "OpenFDTD gives a periodic axis no phase, so this oblique wave is not physical. An OpenTHFD header gives it one");
        }
        let source = match (self.wave, self.feeds.is_empty()) {
            (Some((wave, _)), true) => Source::PlaneWave(wave),
            (None, false) => Source::Feeds { feeds: self.feeds, resistance: self.resistance },
            (None, true) => return Err(lacks("it has neither a feed nor a planewave")),
            (Some((_, line)), false) => {
                return Err(Fault {
                    line: Some(line),
                    ..lacks("a model has feeds or a plane wave, not both")
                });
            }
        };
        let open = self.layer.map_or(Boundary::Mur, |(layer, _)| layer);
        let periodic = Boundary::Periodic { floquet: self.is_openthfd };
        let model = Model {
            mesh: self.mesh,
            materials: self.materials,
            shapes: self.shapes,
            source,
            loads: self.loads,
            points: self.points,
            propagation: self.propagation.unwrap_or((0, true)),
            boundaries: self.periodic.map(|is_periodic| if is_periodic { periodic } else { open }),
        };
        validate(&model)?;
        let Draft {
            title,
            frequencies: [circuit_frequencies, field_frequencies],
            has_matching_loss,
            solver,
            doubts,
            drawing,
            ..
        } = self;
        let requests = self.requests.finish();
        Ok(ModelFile {
            title,
            model,
            circuit_frequencies,
            field_frequencies,
            requests,
            drawing,
            has_matching_loss,
            solver,
            doubts,
        })
    }
}

/// `steps` equal steps from `first` to `last`, without `last`.
fn spaced(first: f64, last: f64, steps: usize) -> impl Iterator<Item = f64> {
    (0..steps).map(move |step| first + (last - first) * step as f64 / steps as f64)
}

fn mesh(values: &mut Values) -> Parsed<Vec<f64>> {
    let (mut start, mut nodes) = (values.number("first coordinate")?, Vec::new());
    while nodes.is_empty() || !values.is_empty() {
        let (cells, end) = (
            values.whole("count of cells", 1..=MAX_CELLS_AN_AXIS)?,
            values.number("next coordinate")?,
        );
        if end <= start {
            return Err(format!(
                "the coordinates of {} must rise, but {end:?} follows {start:?}",
                values.key
            ));
        } else if nodes.len() + cells > MAX_CELLS_AN_AXIS {
            return Err(format!("an axis is limited to {MAX_CELLS_AN_AXIS} cells"));
        }
        nodes.extend(spaced(start, end, cells));
        start = end;
    }
    nodes.push(start);
    Ok(nodes)
}

fn frequencies(values: &mut Values) -> Parsed<Vec<f64>> {
    let (first, last) =
        (values.positive("first frequency")?, values.not_negative("last frequency")?);
    match values.whole("number of steps", 0..=MAX_FREQUENCIES - 1)? {
        0 => Ok(vec![first]),
        _ if last == 0.0 => Err(values.wrong("last frequency", "0", "a number above 0")),
        steps => Ok(spaced(first, last, steps).chain([last]).collect()),
    }
}
