use proptest::test_runner::{Config, RngSeed};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};
use ringfield_comm::Comm;
use ringfield_compute::{Simd, Team};
use ringfield_nbody::gravity::{self, Field, Precision, Settings, Solver, Want};
use ringfield_nbody::integrators::{Integrator, Method};
use ringfield_nbody::{Body, Breakdown, System};
use twofloat::TwoFloat;

pub const SOLVERS: [Solver; 3] = [Solver::Ring, Solver::Allgather, Solver::Cyclic];

/// An acceleration and a potential.
pub type Value = [f64; 4];

/// Quick property tests that try the same cases each time.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Each of `solvers` with each kernel that this processor runs.
pub fn variants(solvers: &[Solver], precision: Precision) -> Vec<Settings> {
    let with = |solver, simd| Settings { solver, precision, simd, ..Settings::default() };
    solvers
        .iter()
        .flat_map(|&solver| Simd::available().map(move |simd| with(solver, simd)))
        .collect()
}

/// Bodies in a cube, with masses that differ a thousandfold.
pub fn scattered(count: usize, seed: u64) -> Vec<Body> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut uniform = move || random.next_u64() as f64 / u64::MAX as f64;
    let body = |id| {
        let [position, velocity] = [(); 2].map(|()| [(); 3].map(|()| 2.0 * uniform() - 1.0));
        Body::new(id, 1e-3_f64.powf(uniform()) / count as f64, position, velocity)
    };
    (0..count as u64).map(body).collect()
}

pub fn share(world: &Comm, bodies: &[Body], settings: Settings) -> System {
    System::from_fn(world, settings.layout(), bodies.len(), |index| bodies[index]).unwrap()
}

pub fn start<'a>(
    world: &Comm,
    team: &'a Team,
    bodies: &[Body],
    settings: Settings,
    (method, dt): (Method, f64),
) -> Result<Integrator<'a>, Breakdown> {
    let system = share(world, bodies, settings);
    let gravity = gravity::solver(&system, team, settings).unwrap();
    Integrator::new(system, gravity, method, dt)
}

/// All ranks' values of a column, on every rank.
pub fn everywhere<T: bytemuck::Pod>(system: &System, column: &[T]) -> Vec<T> {
    let mut all = system.gather(column, 0..system.total()).into_owned();
    all.resize(system.total(), T::zeroed());
    system.comm.broadcast(&mut all, 0);
    all
}

/// The field at all bodies, on every rank.
pub fn field(world: &Comm, threads: usize, bodies: &[Body], settings: Settings) -> Vec<Value> {
    let (system, team) = (share(world, bodies, settings), Team::new(threads).unwrap());
    let mut gravity = gravity::solver(&system, &team, settings).unwrap();
    let (mut plain, mut full) = (Field::default(), Field::default());
    gravity.evaluate(&system.bodies, Want::Acceleration, &mut plain);
    gravity.evaluate(&system.bodies, Want::Potential, &mut full);
    assert_eq!(plain.accelerations, full.accelerations, "potentials changed the accelerations");
    let values =
        full.accelerations.iter().zip(&full.potentials).map(|(&[x, y, z], &p)| [x, y, z, p]);
    everywhere(&system, &values.collect::<Vec<_>>())
}

/// The field for G = 1, summed with 32 digits.
pub fn exact_field(bodies: &[Body], softening: f64) -> Vec<Value> {
    let at = |target: &Body| {
        let mut sums = [TwoFloat::from(0.0); 4];
        for source in bodies.iter().filter(|source| source.id != target.id) {
            let d = [0, 1, 2].map(|k| TwoFloat::new_sub(source.position[k], target.position[k]));
            let square = d.iter().fold(TwoFloat::new_mul(softening, softening), |s, d| s + d * d);
            let potential = source.mass / square.sqrt();
            (0..3).for_each(|k| sums[k] += potential / square * d[k]);
            sums[3] -= potential;
        }
        sums.map(f64::from)
    };
    bodies.iter().map(at).collect()
}

/// Each body's relative error in the acceleration or the potential, whichever is larger.
pub fn errors(found: &[Value], exact: &[Value]) -> Vec<f64> {
    assert_eq!(found.len(), exact.len());
    let relative = |found: &[f64], exact: &[f64]| {
        let error = found.iter().zip(exact).fold(0.0, |norm: f64, (a, b)| norm.hypot(a - b));
        assert!(error.is_finite());
        if error == 0.0 {
            0.0
        } else {
            error / exact.iter().fold(0.0, |norm: f64, b| norm.hypot(*b))
        }
    };
    let both =
        |(a, b): (&Value, &Value)| relative(&a[..3], &b[..3]).max(relative(&a[3..], &b[3..]));
    found.iter().zip(exact).map(both).collect()
}

pub fn worst(found: &[Value], exact: &[Value]) -> f64 {
    errors(found, exact).into_iter().fold(0.0, f64::max)
}
