"""Peak memory of a rank in a whole run, reading and writing included."""

from benches.harness import Workers, model, print_header, print_row

SMALL, LARGE = 40_000, 160_000


def memory_a_rank(_rounds: int) -> None:
    """Bytes that a rank needs for each body of the system, beside the textbook's two formulas."""
    print_header(
        ["Solver", "Ranks × threads", "Base, MB", "Bytes × N", "Bytes × N/p", "Textbook, bytes × N"]
    )
    cases = [("ring", 1, 1), ("ring", 1, 4), ("ring", 2, 1), ("ring", 4, 1), ("ring", 8, 1)]
    cases += [("ring --precision mixed", 4, 1), ("ring --diagnostics-every 0.0005", 4, 1)]
    cases += [("cyclic", 4, 1), ("allgather", 4, 1)]
    for options, ranks, threads in cases:
        run = f"--dt 0.001 --steps 1 --softening 0.01 --gravity {options}"
        small, large = (
            Workers(ranks, threads).run(f"{model('plummer', n, 'csv')} {run}")["peak_memory_bytes"]
            for n in [SMALL, LARGE]
        )
        slope = (large - small) / (LARGE - SMALL)
        # In doubles and two dimensions: N + 4N/p a rank, or 2N + 3N/t for each of t threads.
        textbook = 8 * (2 * threads + 3 if threads > 1 else 1 + 4 / ranks)
        base = f"{(small - slope * SMALL) / 1e6:.0f}"
        cells = [f"{value:.0f}" for value in [slope, slope * ranks, textbook]]
        print_row(f"`{options}`", f"{ranks} × {threads}", base, *cells)
