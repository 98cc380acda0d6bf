//! What the operating system grants this process: cores and memory.

use std::num::NonZero;
use std::thread::available_parallelism;

/// The number of threads that can run at once, container quotas included.
pub fn parallelism() -> usize {
    available_parallelism().map_or(1, NonZero::get)
}

/// The numbers of the cores that this process may run on.
pub fn allowed_cores() -> Vec<usize> {
    #[cfg(target_os = "linux")]
    if let Ok(mask) = rustix::thread::sched_getaffinity(None) {
        return (0..rustix::thread::CpuSet::MAX_CPU).filter(|&core| mask.is_set(core)).collect();
    }
    (0..parallelism()).collect()
}

/// The most memory that this process has had resident, in bytes. Only Linux tells.
pub fn peak_memory() -> Option<u64> {
    // `getrusage` will not do: its figure starts at that of the program that launched this one.
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(line.trim_end_matches("kB").trim().parse::<u64>().ok()? * 1024)
}
