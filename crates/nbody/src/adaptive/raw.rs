//! Records in a saved state as their bytes, which is shorter and quicker than field by field.

use bytemuck::{Pod, cast_slice, pod_read_unaligned};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serializer};
use serde_bytes::ByteBuf;

pub(super) fn serialize<T: Pod, S: Serializer>(
    records: &[T],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.serialize_bytes(cast_slice(records))
}

pub(super) fn deserialize<'de, T: Pod, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Vec<T>, D::Error> {
    let bytes = ByteBuf::deserialize(deserializer)?;
    match bytes.len() % size_of::<T>() {
        0 => Ok(bytes.chunks_exact(size_of::<T>()).map(pod_read_unaligned).collect()),
        _ => Err(D::Error::custom("a record is cut short")),
    }
}
