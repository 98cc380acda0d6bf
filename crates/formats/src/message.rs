//! Values as MessagePack, which names its fields and keeps every bit of a number.

use ringfield_comm::{Comm, Error, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// The bytes of `value`.
pub fn encode(value: &impl Serialize) -> Vec<u8> {
    rmp_serde::to_vec_named(value).expect("it is plain data")
}

/// The reverse.
pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    rmp_serde::from_slice(bytes).map_err(|cause| Error::input(cause.to_string()))
}

/// Gives every rank the `value` that rank 0 has. Collective.
pub fn share<T: Serialize + DeserializeOwned>(comm: &Comm, value: Option<T>) -> T {
    let mut bytes = if comm.size() > 1 { encode(&value) } else { Vec::new() };
    bytes.resize(comm.broadcast_value(bytes.len(), 0), 0);
    comm.broadcast(&mut bytes, 0);
    match value.filter(|_| comm.is_root()) {
        Some(value) => value,
        None => decode(&bytes).expect("rank 0 has a value"),
    }
}
