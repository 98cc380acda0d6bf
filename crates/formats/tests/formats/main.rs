//! Files as people save them, files that are wrong, and files that make a round trip.

mod checkpoints;
mod horizons;
mod models;
mod round_trips;
mod snapshots;
mod tables;
