"""Benchmarks of Ringfield beside its peers. Run them with scripts/bench."""
