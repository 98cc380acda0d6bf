use proptest::prelude::proptest;
use proptest::test_runner::{Config, RngSeed};
use ringfield_comm::Comm;
use ringfield_formats::oth::{self, parse};
use ringfield_maxwell::Field;
use ringfield_maxwell::model::{Boundary, Material, Solid};
use ringfield_maxwell::results::{FarRequest, NearRequest};

const MESH: &str = "xmesh = 0 2 1 1 3\nymesh = 0 1 1\nzmesh = -1 2 +1E0\n";
const FEED: &str = "feed = Z 0 0 0 1 0 50\n";

fn text(lines: &str) -> String {
    format!("OpenTHFD 1 0\n{MESH}{FEED}{lines}")
}

#[test]
fn a_file_as_people_type_it_is_the_same_model() {
    let plain =
        parse(&text("load = X 0 0 0 R 50\npoint = Z 0 0 0 -Y\nfrequency = 1e9 2e9 2")).unwrap();
    let typed = "openthfd 1 0\r\nXMesh=0 2 1 1 3\r\n  ymesh\t=\t0 1.0 1\r\nzmesh =-1 2 1\r\nFEED = z 0 0 0 1 0 50 the gap\r\n\
                 load = x 0 0 0 r 50\r\npoint = z 0 0 0 -y\r\nfrequency= 1E09 2.0e+009 2\r\n\r\n  # done\r\nEND\r\nnonsense";
    assert_eq!(parse(typed), Ok(plain.clone()));
    assert_eq!(plain.model.mesh[0], [0.0, 0.5, 1.0, 3.0]);
    assert_eq!(
        (plain.field_frequencies, plain.model.propagation),
        (vec![1e9, 1.5e9, 2e9], (1, false))
    );
}

#[test]
fn titles_are_read_in_shift_jis_and_utf_8() {
    let shift_jis = b"\x83\x5f\x83\x43\x83\x7c\x81\x5b\x83\x8b";
    for title in [&shift_jis[..], "ダイポール".as_bytes()] {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, [text("title = ").as_bytes(), title].concat()).unwrap();
        assert_eq!(oth::read(&Comm::solo(), file.path()).unwrap().title, "ダイポール");
    }
}

#[test]
fn the_header_decides_what_some_lines_mean() {
    let lines = "feed = Z 0 0 0 1 30 50\npbc = 0 1 0\nabc = 1 5 2 1e-5\nsolver = 1001 50 1e-9\nfrequency = 1 2 1\n";
    let [oth, ofd] = ["OpenTHFD 1 0", "OpenFDTD 4 2"]
        .map(|header| parse(&format!("{header}\n{MESH}{lines}")).unwrap());
    let timing = |file: &oth::ModelFile| (file.model.feeds()[0].phase, file.model.feeds()[0].delay);
    assert_eq!((timing(&oth), timing(&ofd)), ((30.0, 0.0), (0.0, 30.0)));
    assert_eq!((oth.solver, ofd.solver), (Some((1050, 1e-9)), None));
    assert_eq!(
        oth.model.boundaries,
        [Boundary::Mur, Boundary::Periodic { floquet: true }, Boundary::Mur]
    );
    assert_eq!(ofd.model.boundaries[1], Boundary::Periodic { floquet: false });
    assert_eq!((oth.circuit_frequencies.len(), ofd.circuit_frequencies.len()), (2, 0));
    let old = parse(&format!("OpenFDTD 2 1\n{MESH}{FEED}material = 2 0.5 1 0")).unwrap();
    assert_eq!(old.model.materials, [Material::dielectric(2.0, 0.5)]);
}

#[test]
fn requests_and_flat_frusta_follow_the_format() {
    let lines = "plotfar2d = 2 4\nplotfar1d = X 8\nplotfar1d = H 6 30\nplotnear1d = Hx Y 0.5 2\nplotnear2d = E Z 1\n\
                 near1dnoinc = 1\ngeometry = 1 41 0 0 0 0 1 1 3 5\ngeometry = 1 7 0 0";
    let file = parse(&text(lines)).unwrap();
    let cuts = [
        FarRequest::Vertical { phi: 90.0, divisions: 8 },
        FarRequest::Horizontal { theta: 30.0, divisions: 6 },
    ];
    assert_eq!(file.requests.far, [cuts[0], cuts[1], FarRequest::Sphere([2, 4])]);
    let line = NearRequest {
        field: Field::Magnetic,
        at: [Some(2.0), None, Some(0.5)],
        with_incident: false,
    };
    let plane =
        NearRequest { field: Field::Electric, at: [None, None, Some(1.0)], with_incident: true };
    assert_eq!(file.requests.near, [line, plane]);
    assert!(matches!(file.model.shapes[0].solid, Solid::Frustum { widths: [[2.0, 3.0], _], .. }));
    assert_eq!(file.doubts.iter().map(|doubt| doubt.line).collect::<Vec<_>>(), [13]);
}

#[test]
fn a_bad_line_is_refused_with_its_number_and_cause() {
    let cases = [
        ("geomtry = 1 1 0 0 0 0 0 1", "Did you mean `geometry`"),
        ("geometry = 1 1 0 0 0 0 0 1mm", "\"1mm\", but must be a number"),
        ("geometry = 1 1 0 0 0 0 0", "lacks its z2"),
        ("geometry = 2 1 0 0 0 0 0 1", "material 2 is not defined"),
        ("geometry 1 1 0 0 0 0 0 1", "key = values"),
        ("xmesh = 0 10 1 5", "lacks its next coordinate"),
        ("xmesh = 0 10 1 5 0.5", "must rise"),
        ("xmesh = 0 2.5 1", "whole number"),
        ("xmesh = 0 99999 1 99999 2", "limited to 100000 cells"),
        ("material = 1 -2 0 1 0", "must be above 0"),
        ("material = 1 nan 0 1 0", "must be a number"),
        ("feed = Z 0 0 0 2 0 50", "same edge as that of line 5"),
        ("feed = W 0 0 0 1 0 50", "letters XYZ"),
        ("load = X 0 0 0 R 0", "above 0"),
        ("planewave = 90 0 1", "not both"),
        ("planewave = 90 0 3", "from 1 to 2"),
        ("abc = 1 5 2 2", "between 0 and 1"),
        ("fullspace = 1", "not supported"),
        ("frequency = 0 1e9 10", "above 0"),
        ("frequency = 1 2 1000000", "from 0 to 100000"),
        ("rfeed =", "lacks its resistance"),
    ];
    for (line, cause) in cases {
        let fault = parse(&text(line)).unwrap_err();
        assert!(fault.line == Some(6) && fault.cause.contains(cause), "{line}: {fault:?}");
    }
    let whole =
        [("", "program and version"), ("OpenFDTD 1", "obsolete"), ("OpenFDTD 4 2", "no xmesh")];
    for (text, cause) in whole {
        assert!(parse(text).unwrap_err().cause.contains(cause));
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_line_makes_the_parser_or_the_survey_panic(
        lines in "((geometry|material|feed|load|point|abc|pbc|xmesh|plotnear1d) =( (0|1|2|-1|33|52|1e99|X|R|é)){0,11}\n){1,2}",
    ) {
        match parse(&text(&lines)) {
            Ok(file) => assert!(ringfield_maxwell::Survey::new(&file.model).doubts().iter().all(|doubt| doubt.line >= 5)),
            Err(fault) => assert!(!fault.cause.is_empty()),
        }
    }
}
