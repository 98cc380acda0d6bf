//! Operations in which every rank of a communicator takes part.

use bytemuck::{Pod, cast_slice, cast_slice_mut};

use crate::transport::{COLLECTIVE_TAG, Transport};
use crate::{Comm, Number, Operation};

impl Comm {
    /// Returns when every rank has called it.
    pub fn barrier(&self) {
        self.collective(Some(0), |transport| transport.barrier());
    }

    /// Copies the root's `data` into everyone's.
    pub fn broadcast<T: Pod>(&self, data: &mut [T], root: usize) {
        self.check_root(root);
        let sent = (self.rank() == root).then_some(size_of_val(data));
        self.collective(sent, |transport| transport.broadcast(cast_slice_mut(data), root));
    }

    /// The root's `value`.
    pub fn broadcast_value<T: Pod>(&self, mut value: T, root: usize) -> T {
        self.broadcast(std::slice::from_mut(&mut value), root);
        value
    }

    /// The root's `text`, whatever its length.
    pub fn broadcast_text(&self, text: &str, root: usize) -> String {
        let mut bytes = text.as_bytes().to_vec();
        bytes.resize(self.broadcast_value(text.len(), root), 0);
        self.broadcast(&mut bytes, root);
        String::from_utf8_lossy(&bytes).into_owned()
    }

    /// Cuts the root's `whole` into parts of `counts[r]` items, and fills each rank's `part` with
    /// its own. Only the root's `whole` and `counts` are read.
    pub fn scatter<T: Pod>(&self, whole: &[T], counts: &[usize], part: &mut [T], root: usize) {
        self.check_root(root);
        if self.rank() != root {
            return self.receive_part(part, root);
        }
        self.check_counts(counts, whole.len());
        let mut rest = whole;
        for (rank, &count) in counts.iter().enumerate() {
            let theirs;
            (theirs, rest) = rest.split_at(count);
            if rank == root { part.copy_from_slice(theirs) } else { self.send_part(theirs, rank) }
        }
    }

    /// Fills the root's `whole` with each rank's `part`, of `counts[r]` items, in the order of the
    /// ranks. Only the root's `whole` and `counts` are used.
    pub fn gather<T: Pod>(&self, part: &[T], whole: &mut [T], counts: &[usize], root: usize) {
        self.check_root(root);
        if self.rank() != root {
            return self.send_part(part, root);
        }
        self.check_counts(counts, whole.len());
        let mut rest = whole;
        for (rank, &count) in counts.iter().enumerate() {
            let theirs;
            (theirs, rest) = rest.split_at_mut(count);
            if rank == root {
                theirs.copy_from_slice(part)
            } else {
                self.receive_part(theirs, rank)
            }
        }
    }

    /// Completes everyone's `data`, of which rank r has filled in its own `counts[r]` items.
    pub fn all_gather_in_place<T: Pod>(&self, data: &mut [T], counts: &[usize]) {
        self.check_counts(counts, data.len());
        self.collective(Some(counts[self.rank()] * size_of::<T>()), |transport| {
            let bytes: Vec<usize> = counts.iter().map(|count| count * size_of::<T>()).collect();
            transport.all_gather(cast_slice_mut(data), &bytes);
        });
    }

    /// The parts of all ranks, one after another. They may differ in length.
    pub fn all_gather<T: Pod>(&self, part: Vec<T>) -> Vec<T> {
        if self.size() == 1 {
            return part;
        }
        let counts = self.all_gather_value(part.len());
        let mut whole = vec![T::zeroed(); counts.iter().sum()];
        whole[counts[..self.rank()].iter().sum()..][..part.len()].copy_from_slice(&part);
        self.all_gather_in_place(&mut whole, &counts);
        whole
    }

    /// Every rank's `value`, in the order of the ranks.
    pub fn all_gather_value<T: Pod>(&self, value: T) -> Vec<T> {
        let mut values = vec![value; self.size()];
        self.all_gather_in_place(&mut values, &vec![1; self.size()]);
        values
    }

    /// Sends `parts[r]` to rank r, and returns what each rank sent to this one.
    pub fn all_to_all<T: Pod>(&self, mut parts: Vec<Vec<T>>) -> Vec<Vec<T>> {
        assert_eq!(parts.len(), self.size(), "there must be one part for each rank");
        let mut received = vec![Vec::new(); self.size()];
        received[self.rank()] = std::mem::take(&mut parts[self.rank()]);
        for ranks @ [to, from] in self.rounds() {
            let (outgoing, mut length) = (std::mem::take(&mut parts[to]), [0_usize]);
            self.exchange(&[outgoing.len()], &mut length, ranks);
            received[from].resize(length[0], T::zeroed());
            self.exchange(&outgoing, &mut received[from], ranks);
        }
        received
    }

    /// The same among other ranks alone, into `rooms` that have the lengths of what they send.
    pub fn all_to_all_into<T: Pod>(&self, parts: &[&[T]], rooms: &mut [&mut [T]]) {
        assert_eq!([parts.len(), rooms.len()], [self.size(); 2], "each rank must have one of each");
        self.rounds().for_each(|ranks @ [to, from]| self.exchange(parts[to], rooms[from], ranks));
    }

    /// The rank to send to and that to receive from, in each round of an all-to-all.
    fn rounds(&self) -> impl Iterator<Item = [usize; 2]> {
        let (rank, size) = (self.rank(), self.size());
        (1..size).map(move |shift| [(rank + shift) % size, (rank + size - shift) % size])
    }

    fn exchange<T: Pod>(&self, outgoing: &[T], incoming: &mut [T], [to, from]: [usize; 2]) {
        let (outgoing, incoming) = (cast_slice(outgoing), cast_slice_mut(incoming));
        self.collective(Some(outgoing.len()), |transport| {
            transport.send_receive(outgoing, to, incoming, from, COLLECTIVE_TAG)
        })
    }

    /// Combines everyone's `data`, item by item, into the root's. The others' stay unchanged.
    pub fn reduce<N: Number>(&self, data: &mut [N], operation: Operation, root: usize) {
        self.check_root(root);
        let sent = (self.rank() != root).then_some(size_of_val(data));
        let data = cast_slice_mut(data);
        self.collective(sent, |transport| transport.reduce(data, N::KIND, operation, root));
    }

    /// Combines everyone's `data`, item by item, into everyone's.
    pub fn all_reduce<N: Number>(&self, data: &mut [N], operation: Operation) {
        self.collective(Some(size_of_val(data)), |transport| {
            transport.all_reduce(cast_slice_mut(data), N::KIND, operation)
        });
    }

    /// Everyone's `value`, combined.
    pub fn all_reduce_value<N: Number>(&self, mut value: N, operation: Operation) -> N {
        self.all_reduce(std::slice::from_mut(&mut value), operation);
        value
    }

    pub(crate) fn collective(&self, bytes_sent: Option<usize>, call: impl FnOnce(&dyn Transport)) {
        if self.size() > 1 {
            self.meter.time(|| call(&*self.transport));
            if let Some(bytes) = bytes_sent {
                self.meter.count(bytes);
            }
        }
    }

    fn send_part<T: Pod>(&self, part: &[T], to: usize) {
        if !part.is_empty() {
            self.collective(Some(size_of_val(part)), |transport| {
                transport.send(cast_slice(part), to, COLLECTIVE_TAG)
            });
        }
    }

    fn receive_part<T: Pod>(&self, part: &mut [T], from: usize) {
        if !part.is_empty() {
            let part = cast_slice_mut(part);
            self.collective(None, |transport| transport.receive(part, from, COLLECTIVE_TAG));
        }
    }

    fn check_root(&self, root: usize) {
        assert!(root < self.size(), "there is no rank {root} among {}", self.size());
    }

    pub(crate) fn check_counts(&self, counts: &[usize], length: usize) {
        assert_eq!(counts.len(), self.size(), "there must be one count for each rank");
        let total = counts.iter().try_fold(0_usize, |total, &count| total.checked_add(count));
        assert_eq!(total, Some(length), "the counts must add up to the buffer's length");
    }
}
