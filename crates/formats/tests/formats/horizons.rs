use ringfield_comm::{Comm, Layout, Result};
use ringfield_formats::{Input, Remark, read_together};
use ringfield_nbody::units::UnitSystem;

const MARS: &str = include_str!("../../../../tests/fixtures/horizons-labelled.txt");
const SUN: &str = include_str!("../../../../tests/fixtures/horizons-csv.txt");

fn parse(texts: &[&str]) -> Result<Input> {
    let folder = tempfile::tempdir().unwrap();
    let paths =
        Vec::from_iter((0..texts.len()).map(|number| folder.path().join(number.to_string())));
    paths.iter().zip(texts).for_each(|(path, text)| std::fs::write(path, text).unwrap());
    read_together(&Comm::solo(), &paths, Layout::Cyclic)
}

#[test]
fn tables_of_any_layout_and_units_make_one_system_at_their_common_epoch() {
    let unlabelled = [" X =", " Y =", " Z =", "VX=", "VY=", "VZ=", "LT=", "RG=", "RR="]
        .iter()
        .fold(MARS.replace('\n', "\r\n"), |text, label| text.replace(label, " "));
    for texts in [&[SUN, MARS][..], &[SUN, &unlabelled], &[&[SUN, MARS].concat()]] {
        let Input { system, metadata, .. } = parse(texts).unwrap();
        let [sun, mars] = [0, 1].map(|row| system.bodies.get(row));
        assert_eq!(
            (metadata.names, metadata.units),
            (vec!["Sun".into(), "Mars".into()], UnitSystem::SolarDay.units())
        );
        assert_eq!((sun.position, sun.velocity), ([-9e-3, 1e-4, 2e-4], [1e-6, -8e-6, 0.0]));
        let found = [sun.mass, 1.0 / mars.mass, mars.position[0], mars.velocity[1]];
        for (found, expected) in
            found.into_iter().zip([1.0, 3_098_703.6, -1.5, -24.0 / 1_731.456_837])
        {
            assert!((found / expected - 1.0).abs() < 1e-7, "{found} is not {expected}");
        }
    }
}

#[test]
fn a_barycentre_has_its_systems_mass_and_a_body_without_gm_has_none() {
    let without = MARS.replace("= 42828.375", "= n.a.");
    let jupiter = parse(&[&without.replace("Mars (499)", "Jupiter Barycenter (5)")]).unwrap();
    assert!((1.0 / jupiter.system.bodies.masses[0] - 1047.3486).abs() < 1e-3);
    let Input { system, remarks, .. } = parse(&[&without]).unwrap();
    assert_eq!(system.bodies.masses, [0.0]);
    assert!(matches!(&remarks[1], Remark::Warning(text) if text.ends_with("such as Mars")));
}

#[test]
fn tables_that_would_be_misread_are_refused() {
    let changes = [
        ("Solar System Barycenter (0)", "Sun (10)", "its Center body name is \"Sun (10)\""),
        ("ICRF", "Ecliptic of J2000.0", "its Reference frame is"),
        ("JDTDB", "JDUT", "its time scale is \"UT\""),
        ("2460001.5", "2460009.5", "shares no epoch"),
        ("Mars (499)", "Sun (10)", "Sun (10) is in"),
        ("GEOMETRIC", "ASTROMETRIC", "Ask for geometric"),
        ("cartesian states", "osculating elements", "line 18: this is not a table of vectors"),
        ("3 (position, velocity", "4 (position", "lacks positions or velocities"),
        ("KM-S", "LY-S", "not AU-D, KM-S or KM-D"),
        ("VY=-2.4", "VY=-2.x", "line 25: VY is \"-2.x"),
        (" VX= 4.0", " VQ= 4.0", "line 21: VX should come next"),
        ("$$EOE", "", "cut short"),
    ];
    for (from, to, message) in changes {
        let error = parse(&[SUN, &MARS.replace(from, to)]).err().unwrap().to_string();
        assert!(error.contains(message), "{error}\nlacks {message}");
    }
    let barycentre = MARS.replace("Mars (499)", "Mars Barycenter (4)");
    assert!(
        parse(&[MARS, &barycentre]).err().unwrap().to_string().contains("a part of barycentre 4")
    );
    assert!(parse(&[SUN, "1 2 3 4 5"]).err().unwrap().to_string().contains("only Horizons tables"));
}

#[test]
fn a_table_is_not_taken_for_one_by_a_bodys_name() {
    let Input { metadata, .. } =
        parse(&["m,x,y,vx,vy,name\n1,0,0,0,0,Target body name: $$SOE"]).unwrap();
    assert_eq!(metadata.names, ["Target body name: $$SOE"]);
}
