use ringfield_comm::{Comm, ErrorKind, Layout, Result};
use ringfield_formats::{Input, Remark, read};
use ringfield_nbody::Body;
use ringfield_nbody::units::UnitSystem;

fn parse(contents: impl AsRef<[u8]>) -> Result<Input> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, contents).unwrap();
    read(&Comm::solo(), file.path(), Layout::Cyclic)
}

fn bodies(contents: impl AsRef<[u8]>) -> Vec<Body> {
    parse(contents).unwrap().system.bodies.iter().collect()
}

fn expected() -> [Body; 2] {
    [
        Body::new(0, 0.5, [1.0, 2.0, 3.0], [4.0, 5.0, 6.0]),
        Body::new(1, 1.5, [-1.0, 0.25, 0.0], [0.0, 0.0, 1e-3]),
    ]
}

#[test]
fn tables_as_people_save_them_give_the_same_bodies() {
    let tables = [
        "0.5 1 2 3 4 5 6\n1.5 -1 0.25 0 0 0 1e-3",
        "# The columns are mass x y z vx vy vz\n0.5,1,2,3,4,5,6 # first, body\n1.5,-1,0.25,0,0,0,1e-3",
        "# from x y z vx vy vz mass\nmass x y z vx vy vz\n0.5 1 2 3 4 5 6\n1.5 -1 0.25 0 0 0 1e-3",
        "X pos\tY pos\tZ pos\tX vel\tY vel\tZ vel\tMass\n1\t2\t3\t4\t5\t6\t0.5\n-1\t0.25\t0\t0\t0\t1e-3\t1.5",
        "# columns: x, y, z, vx, vy, vz, mass\n1 2 3 4 5 6 0.5\n-1 0.25 0 0 0 1e-3 1.5",
        "-1 0.5 1 2 3 4 5 6\n-1 1.5 -1 0.25 0 0 0 1e-3\n\n",
        "0.0e0 0.5 1 2 3 4 5 6\n1.000e+00 1.5 -1 0.25 0 0 0 1e-3\n",
        "\u{feff}ID,Mass,X,Y,Z,VX,VY,VZ\r\n0,0.5,1,2,3,4,5,6\r\n,,,,,,,\r\n1,1.5,-1,0.25,0,0,0,1E-3\r\n",
        "mass;x;y;z;vx;vy;vz\r0,5;1;2;3;4;5;6\r1,5;-1;0,25;0;0;0;0,001\r",
        "0,5\t1\t2\t3\t4\t5\t6\n1,5\t-1\t0,25\t0\t0\t0\t0,001\n",
        "0.5, 1, 2, 3, 4, 5, 6,\n1.5, -1, .25, 0, 0, 0, 1e-3,\n",
        "Two bodies, run 12\n\n  5.0D-1 1 2 3 4 5 +6 # the first\n# between\n1.5d0 -1 0.25 0 0 0 1.0D-03\n",
        "# made from x, y and z in a table\n# columns: x y z vx vy vz m\n1 2 3 4 5 6 0.5\n-1 0.25 0 0 0 1e-3 1.5\n",
        "\"mass\",\"x\",\"y\",\"z\",\"vx\",\"vy\",\"vz\",\"name\"\n\"0,5\",1,2,3,4,5,6,\"a, b\"\n\"1,5\",-1,\"0,25\",0,0,0,1e-3,\n",
        "name\tm\tpos x\tpos y\tpos z\tv_x\tv_y\tv_z\nAlpha A\t0.5\t1\t2\t3\t4\t5\t6\nB\t1.5\t-1\t0.25\t0\t0\t0\t1e-3\n",
    ];
    for table in tables {
        assert_eq!(
            parse(table).map(|input| input.system.bodies),
            Ok(expected().into_iter().collect()),
            "{table}"
        );
    }
    let utf16 = "\u{feff}0.5 1 2 3 4 5 6\n1.5 -1 0.25 0 0 0 1e-3".encode_utf16();
    assert_eq!(bodies(utf16.flat_map(u16::to_le_bytes).collect::<Vec<_>>()), expected());
}

#[test]
fn flat_tables_have_no_z() {
    let flat = [Body::new(0, 1.0, [2.0, 3.0, 0.0], [4.0, 5.0, 0.0])];
    assert_eq!(bodies("1 2 3 4 5"), flat);
    assert_eq!(bodies("vy,vx,y,x,mass\n5,4,3,2,1"), flat);
}

#[test]
fn ids_are_kept_only_where_they_are_unique() {
    let ids =
        |a, b| parse(format!("{a} 1 0 0 0 0 0 0\n{b} 1 1 0 0 0 0 0")).unwrap().system.bodies.ids;
    assert_eq!(ids("18446744073709551615", "7"), [u64::MAX, 7]);
    assert_eq!(ids("7", "7"), [0, 1]);
    assert_eq!(ids("7", "-2"), [0, 1]);
}

#[test]
fn headers_give_units() {
    for header in [
        "#Mass_[Msun]\tx_[pc]\t\ty_[pc]\tz_[pc]\tvx_[km/s]\tvy_[km/s]\tvz_[km/s]",
        "M (MSUN) X (PC) Y (PC) Z (PC) VX (KM / S) VY (KM/S) VZ (KM/S)",
        "mass_msun x_pc y_pc z_pc vx_kms vy_km_s vz_kms",
    ] {
        let input = parse(format!("{header}\n1 2 3 4 5 6 7")).unwrap();
        assert_eq!(input.metadata.units, UnitSystem::Cluster.units(), "{header}");
    }
}

#[test]
fn a_column_that_is_not_used_is_named() {
    let remarks = parse("mass x y vx vy age\n1 2 3 4 5 6").unwrap().remarks;
    assert!(matches!(&remarks[..], [Remark::Warning(text)] if text.ends_with("not used: \"age\"")));
}

#[test]
fn a_bad_table_is_refused_with_its_line_and_cause() {
    let long_line = "1 ".repeat(40_000);
    let cases = [
        ("1 2 3 4 5\n\n1 NaN 3 4 5", "line 3: x is NaN"),
        ("1 2 3 4 1e999", "line 1: vy is inf"),
        ("1 2 3 4 5\r\n-1 2 3 4 5", "line 2: the mass is negative"),
        ("1 2 3 4 5 6 7\n1 2 3 4 5", "line 2: the row is too short"),
        ("1 2 3 4 5\n1 2 3 4 5 6", "line 2: the row is too long"),
        ("1 2 3 4 5 6", "line 1: a table without a header has 5 columns"),
        ("1 2 x 4 5\n1 2 3 4 5", "line 1: y is \"x\""),
        ("1,2,3,4,5\n1,,3,4,5", "line 2: x is empty"),
        ("1,2,3,4,5\n#N/A,2,3,4,5", "line 2: mass is \"#N/A\""),
        ("1.5;2;3;4;5\n1,234;2;3;4;5", "line 2: mass is \"1,234\", but the table has both"),
        ("0.5 1 2 3 4 5 6 0.1", "line 1: id is \"0.5\""),
        ("mass,x,y,z,vx,vy,vq\n1,2,3,4,5,6,7", "line 1: the header has no column for vz"),
        ("mass,x,y,zz,vx,vy,vzz\n1,2,3,4,5,6,7", "line 1: the header has no column for z"),
        ("a,b,c,d,e\n1,2,3,4,5", "line 1: the header has no column for mass"),
        ("# x y z vx vy vz weight\n1 2 3 4 5 6 7", "line 1: the header has no column for mass"),
        ("# x y z vx vy vz mass\n1 2 3 4 5", "line 1: this line seems to name columns"),
        ("# x y z vx vy vz weight in kg\n1 2 3 4 5 6 7", "line 1: this line seems to name columns"),
        ("# x y z, vx vy vz, mass\n1 2 3 4 5 6 7", "line 1: this line seems to name columns"),
        (
            "# 1:x 2:y 3:z 4:vx 5:vy 6:vz 7:mass\n1 2 3 4 5 6 7",
            "line 1: this line seems to name columns",
        ),
        ("x y z vx vy vz\n1 2 3 4 5 6 7", "line 1: this line seems to name columns"),
        ("# id ax ay az potential\n0 2 3 4 5", "line 1: the header has no column for mass"),
        ("1.0-2.0-3.0 4.0-5.0-6.0 7.0\n1 2 3 4 5 6 7", "line 1: a table without a header"),
        ("1\t2\t\t4\t5\t6\t7\t8", "line 1: a column is empty"),
        ("m,x,y,vx,vy\n\"2,500\",1,0,0,0", "line 2: the comma in \"2,500\" may be"),
        ("1,2,3,4,5\n#NV,2,3,4,5", "line 2: mass is \"#NV\""),
        ("m,mass,x,y,vx,vy\n1,1,2,3,4,5", "line 1: two columns hold mass"),
        ("m[kg] x[pc] y[au] vx[m/s] vy[m/s]\n1 2 3 4 5", "must have the same unit"),
        ("m[stone] x y vx vy\n1 2 3 4 5", "\"stone\" in \"m[stone]\" is not a known unit of mass"),
        ("m[kg] x y vx vy\n1 2 3 4 5", "line 1: give units for all"),
        ("", "no rows of numbers"),
        ("\0\u{1}\0\0", "binary data"),
        (&long_line, "line 1: the line is longer than the limit"),
    ];
    for (table, message) in cases {
        let error = parse(table).map(|input| input.system.bodies).unwrap_err();
        assert!(error.to_string().contains(message), "{error}\nlacks {message}");
        assert_eq!(error.kind(), ErrorKind::Input);
    }
}

#[test]
fn between_tabs_a_name_may_hold_spaces_and_elements_may_be_empty() {
    let commas = "name,mass,a,e,i\nSun,1,,,\nPlanet Nine,0,400,0.2,20\n";
    let [plain, tabbed] = [commas, &commas.replace(',', "\t")].map(|text| parse(text).unwrap());
    assert_eq!((tabbed.system.bodies, tabbed.metadata), (plain.system.bodies, plain.metadata));
}
