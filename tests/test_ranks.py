"""The same results, in bounded memory, under real MPI."""

import subprocess

import pytest
from support import BINARY, results, summary


@pytest.mark.parametrize("options", ["", "--gravity allgather", "--precision mixed"])
def test_ranks_and_threads_change_no_byte(ringfield, mpirun, options):
    ringfield("init plummer -n 1201 -o cluster.hdf5")
    run = f"run cluster.hdf5 --dt 0.01 --until 0.055 --snapshot-every 0.025 {options}"
    ringfield(f"{run} --threads 1 -o alone")
    for ranks, threads in [(1, 3), (2, 1), (3, 2), (16, 1)]:
        mpirun(ranks)(f"{run} --threads {threads} -o on-{ranks}")
        assert results(f"on-{ranks}") == results("alone")
        found = summary(f"on-{ranks}")
        assert (found["ranks"], found["threads"]) == (ranks, threads)
        assert (found["bytes_sent"] > 0) == (ranks > 1)


def test_nbabels_cluster_keeps_its_energy_and_its_bits(ringfield, mpirun, sample):
    run = f"run {sample('nbabel_input1k')} --dt 0.001 --until 1 --softening 0.01"
    ringfield(run)
    mpirun(2)(run)
    assert results("runs/nbabel_input1k-001") == results("runs/nbabel_input1k-002")
    assert summary("runs/nbabel_input1k-002")["relative_energy_error"] < 1e-5
    ringfield("run nbabel_input1k --dt 1 --steps 0 -o unsoftened")
    assert summary("unsoftened")["energy_initial"] == pytest.approx(-0.25, abs=1e-12)


def test_a_library_of_the_other_mpi_is_refused(mpirun, launcher, cluster):
    library, names = {
        "openmpi": ("libmpich.so.12", ["Open MPI's mpirun", "MPICH Version"]),
        "mpich": ("libmpi.so.40", ["MPICH-family mpirun", "Open MPI v"]),
    }[launcher]
    run = f"run {cluster} --dt 1 --steps 1"
    mpirun(3).fails(run, 2, "do not match", *names, RINGFIELD_MPI_LIBRARY=library)
    mpirun(2).fails(run, 2, "absent.so", RINGFIELD_MPI_LIBRARY="absent.so")
    assert not (cluster.parent / "runs").exists()


def test_slurm_tasks_without_pmi_are_refused(ringfield, mpirun, cluster):
    mpirun(1)("--help")
    run = f"run {cluster} --dt 1e-3 --steps 1"
    ringfield.fails(run, 2, "--mpi=pmix", SLURM_STEP_NUM_TASKS="4", SLURM_PROCID="0")
    ringfield(run, SLURM_NTASKS="4")
    assert summary("runs/cluster-001")["mpi_library"] is None


def test_a_rank_needs_at_most_450_bytes_for_each_of_its_bodies(ringfield, mpirun):
    def peak(bodies):
        ringfield(f"init plummer -n {bodies} -o bodies.csv")
        mpirun(2)(f"run bodies.csv --dt 0.001 --steps 1 --threads 2 -o out-{bodies}")
        return summary(f"out-{bodies}")["peak_memory_bytes"]

    assert (peak(100_000) - peak(20_000)) / (80_000 / 2) < 450


def test_no_rank_holds_all_bodies_of_a_file(ringfield, mpirun):
    def peak(bodies):
        ringfield(f"init plummer -n {bodies} -o bodies.csv")
        measure = "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], check=True);"
        measure += "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss * 1024)"
        convert = [*mpirun(8).prefix, BINARY, "nbody", "convert", "bodies.csv", "bodies.hdf5"]
        return int(subprocess.check_output(["python3", "-c", measure, *convert]).split()[-1])

    # One body is 64 bytes, so a rank that held them all would grow by at least that.
    assert (peak(900_000) - peak(100_000)) / 800_000 < 32
