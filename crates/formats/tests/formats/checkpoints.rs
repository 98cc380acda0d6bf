use std::path::Path;

use ringfield_comm::{Comm, ErrorKind, Layout, in_process};
use ringfield_formats::checkpoint::{read_system, write_system};
use ringfield_nbody::models::plummer;

fn write(world: &Comm, path: &Path, bodies: usize) {
    let system = plummer(world, Layout::Cyclic, bodies, 1).unwrap();
    let file = write_system(&system, &["Vega".into()], &0.1_f64, path).unwrap();
    world.agree(file.map(|file| file.commit()).transpose()).unwrap();
}

#[test]
fn a_checkpoint_reads_back_on_other_ranks() {
    let file = tempfile::NamedTempFile::new().unwrap();
    for (bodies, writers, readers) in [(0, 2, 1), (20_000, 3, 1), (20_000, 1, 5)] {
        in_process(writers, |world| write(world, file.path(), bodies));
        in_process(readers, |world| {
            let layout = Layout::Blocks { unit: 16 };
            let (state, system, names) = read_system(world, file.path(), |_: &f64| layout).unwrap();
            assert_eq!((state, names.len()), (0.1, world.is_root().into()));
            assert!(system.bodies == plummer(world, layout, bodies, 1).unwrap().bodies);
        });
    }
}

#[test]
fn every_cut_and_every_changed_byte_is_noticed() {
    let (world, file) = (Comm::solo(), tempfile::NamedTempFile::new().unwrap());
    write(&world, file.path(), 3);
    let whole = std::fs::read(&file).unwrap();
    for place in 0..whole.len() {
        let mut changed = whole.clone();
        changed[place] ^= 0x41;
        for bytes in [&whole[..place], &changed] {
            std::fs::write(&file, bytes).unwrap();
            let error = read_system(&world, file.path(), |_: &f64| Layout::Cyclic).err();
            assert_eq!(error.map(|error| error.kind()), Some(ErrorKind::Failure), "at {place}");
        }
    }
}
