//! Hockney's model of a network: a message of m bytes takes L + m/B.

use std::iter::Sum;
use std::ops::{Add, Mul};

/// The connection between two ranks. It carries both directions at once.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Link {
    /// L, in seconds.
    pub latency: f64,
    /// B, in bytes a second.
    pub bandwidth: f64,
}

/// The time of messages that follow one another, as `latencies` × L + `bytes` / B.
///
/// ```
/// use ringfield_comm::{Cost, Link};
///
/// let link = Link { latency: 0.5, bandwidth: 8.0 };
/// assert_eq!((Cost::message(4.0) * 3.0).seconds(link), 3.0);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Cost {
    /// The number of messages.
    pub latencies: f64,
    /// The bytes in them.
    pub bytes: f64,
}

impl Cost {
    /// One message.
    pub fn message(bytes: f64) -> Cost {
        Cost { latencies: 1.0, bytes }
    }

    /// The time on `link`.
    pub fn seconds(self, link: Link) -> f64 {
        self.latencies * link.latency + self.bytes / link.bandwidth
    }
}

impl Add for Cost {
    type Output = Cost;

    fn add(self, other: Cost) -> Cost {
        Cost { latencies: self.latencies + other.latencies, bytes: self.bytes + other.bytes }
    }
}

impl Mul<f64> for Cost {
    type Output = Cost;

    fn mul(self, times: f64) -> Cost {
        Cost { latencies: self.latencies * times, bytes: self.bytes * times }
    }
}

impl Sum for Cost {
    fn sum<I: Iterator<Item = Cost>>(costs: I) -> Cost {
        costs.fold(Cost::default(), Add::add)
    }
}
