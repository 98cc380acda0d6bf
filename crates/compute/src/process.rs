//! What the operating system grants this process: cores and memory.

use std::fs::read_to_string;
use std::num::NonZero;
use std::path::Path;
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

/// The cores that this process could run on if no launcher had bound it: those of its control group.
pub fn unbound_cores() -> Vec<usize> {
    // The kernel cuts a thread's wish for all cores down to those.
    let ask = || {
        #[cfg(target_os = "linux")]
        {
            let mut all = rustix::thread::CpuSet::new();
            (0..rustix::thread::CpuSet::MAX_CPU).for_each(|core| all.set(core));
            let _ = rustix::thread::sched_setaffinity(None, &all);
        }
        allowed_cores()
    };
    std::thread::spawn(ask).join().unwrap_or_else(|_| allowed_cores())
}

/// The lowest hardware thread of the physical core that `core` is on. Only Linux tells them apart.
pub fn physical_core(core: usize) -> usize {
    let list = format!("/sys/devices/system/cpu/cpu{core}/topology/thread_siblings_list");
    let siblings = read_to_string(list).unwrap_or_default();
    siblings.split([',', '-', '\n']).next().and_then(|first| first.parse().ok()).unwrap_or(core)
}

/// The name of this host.
pub fn host_name() -> String {
    rustix::system::uname().nodename().to_string_lossy().into()
}

/// The most memory that this process has had resident, in bytes. Only Linux tells.
pub fn peak_memory() -> Option<u64> {
    // `getrusage` will not do: its figure starts at that of the program that launched this one.
    kilobytes("/proc/self/status", "VmHWM:")
}

/// The bytes that this node's ranks can still take together, within their control group's limit.
/// Only Linux tells.
pub fn available_memory() -> Option<u64> {
    let groups = read_to_string("/proc/self/cgroup").unwrap_or_default();
    let paths = groups.lines().filter_map(|line| line.rsplit(':').next());
    let limits = paths.flat_map(|path| Path::new(path).ancestors()).flat_map(|group| {
        let group = group.display();
        [
            format!("/sys/fs/cgroup{group}/memory.max"),
            format!("/sys/fs/cgroup/memory{group}/memory.limit_in_bytes"),
        ]
    });
    let limits = limits.filter_map(|file| read_to_string(file).ok()?.trim().parse().ok());
    limits.chain(kilobytes("/proc/meminfo", "MemAvailable:")).min()
}

/// The bytes that this process may still map, where `ulimit -v` limits them.
pub fn address_space_left() -> Option<u64> {
    #[cfg(target_os = "linux")]
    if let Some(limit) = rustix::process::getrlimit(rustix::process::Resource::As).current {
        return Some(limit.saturating_sub(kilobytes("/proc/self/status", "VmSize:")?));
    }
    None
}

/// In bytes, the figure after `label` in one of Linux's tables.
fn kilobytes(file: &str, label: &str) -> Option<u64> {
    let table = read_to_string(file).ok()?;
    let line = table.lines().find_map(|line| line.strip_prefix(label))?;
    Some(line.trim_end_matches("kB").trim().parse::<u64>().ok()? * 1024)
}

/// Asks for the spare room of a long `vector` to come in huge pages. Filling it is then twice as
/// quick, because most of that time goes on page faults.
pub fn prefer_huge_pages<T>(vector: &mut Vec<T>) {
    advise(vector.spare_capacity_mut());
}

/// Zeros in such pages. Each is first touched by the thread that fills it.
pub fn zeroed<T: bytemuck::Zeroable>(length: usize) -> Vec<T> {
    let mut values = bytemuck::zeroed_vec(length);
    advise(&mut values);
    values
}

/// Makes `vector` at least this long, in such pages. One that must grow gets a little to spare.
pub fn lengthen<T: bytemuck::Zeroable + Clone>(vector: &mut Vec<T>, length: usize) {
    let room = length + length / 32;
    // The allocator would fill over-aligned zeros before they could be given huge pages.
    if vector.is_empty() && align_of::<T>() <= align_of::<u128>() {
        *vector = zeroed(room);
    } else if vector.len() < length {
        let mut longer = Vec::with_capacity(room);
        prefer_huge_pages(&mut longer);
        longer.extend_from_slice(vector);
        longer.resize(room, T::zeroed());
        *vector = longer;
    }
}

fn advise<T>(room: &mut [T]) {
    const HUGE_PAGE: usize = 2 << 20;
    let start = room.as_mut_ptr().cast::<u8>();
    let skipped = start.align_offset(HUGE_PAGE);
    let length = size_of_val(room).saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
    if length > 0 {
        #[cfg(target_os = "linux")]
        #[allow(unsafe_code)]
        // SAFETY: the range lies within the vector's room, and this advice changes no contents.
        let _ = unsafe {
            rustix::mm::madvise(
                start.add(skipped).cast(),
                length,
                rustix::mm::Advice::LinuxHugepage,
            )
        };
    }
}
