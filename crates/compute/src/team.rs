//! The threads of one rank.

use std::io;
use std::ops::Range;

use rayon::prelude::{IndexedParallelIterator, IntoParallelIterator, ParallelIterator};
use rayon::{ThreadPool, ThreadPoolBuilder};

/// A fixed number of threads. A team of one starts none.
pub struct Team {
    pool: Option<ThreadPool>,
}

impl Team {
    /// The calling thread alone.
    pub fn solo() -> Team {
        Team { pool: None }
    }

    /// A team of `threads`.
    pub fn new(threads: usize) -> io::Result<Team> {
        if threads <= 1 {
            return Ok(Team::solo());
        }
        let pool = ThreadPoolBuilder::new().num_threads(threads).build();
        Ok(Team { pool: Some(pool.map_err(io::Error::other)?) })
    }

    /// The number of threads.
    pub fn threads(&self) -> usize {
        self.pool.as_ref().map_or(1, ThreadPool::current_num_threads)
    }

    /// Runs `body` on one of the team's threads.
    ///
    /// Wrap a loop of short [`Team::for_each`] calls in this: from outside the team, each of them
    /// would put the caller to sleep and wake it again.
    pub fn enter<R: Send>(&self, body: impl FnOnce() -> R + Send) -> R {
        match &self.pool {
            Some(pool) => pool.install(body),
            None => body(),
        }
    }

    /// Shares `tasks` out among the threads, and returns when all are done.
    #[inline]
    pub fn for_each<T: Send>(&self, tasks: impl Iterator<Item = T>, work: impl Fn(T) + Sync) {
        match &self.pool {
            Some(pool) if tasks.size_hint().1 != Some(1) => {
                let tasks: Vec<T> = tasks.collect();
                pool.install(|| tasks.into_par_iter().with_max_len(1).for_each(&work));
            }
            _ => tasks.for_each(work),
        }
    }

    /// Does both, perhaps at once. Call it within [`Team::enter`].
    pub fn join(&self, one: impl FnOnce() + Send, other: impl FnOnce() + Send) {
        match &self.pool {
            Some(pool) => pool.join(one, other).0,
            None => (one(), other()).0,
        }
    }

    /// The same as [`Team::for_each`], but each thread takes one run of consecutive tasks. So in a loop over equal tasks,
    /// a thread meets the same data each time.
    pub fn for_each_run<T: Send>(&self, tasks: impl Iterator<Item = T>, work: impl Fn(T) + Sync) {
        let Some(pool) = &self.pool else { return tasks.for_each(work) };
        let mut tasks: Vec<Option<T>> = tasks.map(Some).collect();
        let length = tasks.len().div_ceil(pool.current_num_threads()).max(1);
        self.for_each(tasks.chunks_mut(length), |run| {
            run.iter_mut().filter_map(Option::take).for_each(&work)
        });
    }
}

/// The `part`th of `parts` nearly equal parts of `range`.
#[inline]
pub fn even_part(range: &Range<usize>, part: usize, parts: usize) -> Range<usize> {
    let edge = |part| range.start + part * range.len() / parts;
    edge(part)..edge(part + 1)
}
