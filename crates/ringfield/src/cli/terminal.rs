//! Everything that the command prints. A closed pipe is no reason to stop a run, so errors in
//! printing are dropped.

use std::fmt::Display;
use std::io::{IsTerminal, Write, stderr, stdout};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crate::quantities::counted;
use crate::{Advance, Iteration, Machine, Observer, Usage};
use indicatif::{HumanDuration, ProgressBar, ProgressStyle};
use ringfield_comm::{Comm, Result};
use ringfield_formats::Remark;

use super::signals;

const BAR: &str = "{wide_bar} {percent:>3}%  {msg}";
/// Where there is no terminal, as under `mpirun`, a line is printed after this long, and then each
/// time the elapsed time has grown by half.
const FIRST_LINE: Duration = Duration::from_secs(2);
const LONGEST_GAP: Duration = Duration::from_secs(600);

pub fn effort(usage: &Usage, machine: &Machine) -> String {
    let workers = workers(usage.ranks, usage.threads);
    format!("{:.3} s on {workers}, {} kernel", usage.seconds.total, machine.simd)
}

pub fn workers(ranks: usize, threads: usize) -> String {
    format!("{} × {}", counted(ranks, "rank"), counted(threads, "thread"))
}

pub fn print_result(result: &str) {
    let _ = writeln!(stdout(), "{result}");
}

pub fn print_error(error: &impl Display) {
    print_line(format!("error: {error}"));
}

/// One write, so that a launcher does not cut the line up.
pub fn print_line(line: String) {
    let _ = stderr().write_all((line + "\n").as_bytes());
}

/// An observer that prints on standard error.
pub struct Terminal {
    warns: bool,
    chats: bool,
    is_terminal: bool,
    bar: Option<ProgressBar>,
    first_step: Instant,
    next_line: Duration,
    /// The share that earlier jobs did.
    done_before: Option<f64>,
    is_asked_to_stop: Arc<AtomicBool>,
}

impl Terminal {
    /// Only one that `speaks` prints. A `quiet` one prints only warnings.
    pub fn new(speaks: bool, quiet: bool) -> Terminal {
        let (first_step, next_line) = (Instant::now(), FIRST_LINE);
        Terminal {
            warns: speaks,
            chats: speaks && !quiet,
            is_terminal: stderr().is_terminal(),
            bar: None,
            first_step,
            next_line,
            done_before: None,
            is_asked_to_stop: Arc::default(),
        }
    }

    pub(super) fn stopped_by(mut self, flag: &Arc<AtomicBool>) -> Terminal {
        self.is_asked_to_stop = flag.clone();
        self
    }

    /// From now on, signals stop the run at a checkpoint. Collective.
    pub(super) fn listen_for_signals(&mut self, world: &Comm) -> Result<()> {
        signals::listen(world).map(|flag| self.is_asked_to_stop = flag)
    }

    fn show(&mut self, done: f64, status: impl FnOnce() -> String) {
        // All parts of a job cost about the same, so the average so far is the best guide.
        let elapsed = self.first_step.elapsed();
        let own = done - self.done_before.unwrap_or(0.0);
        let seconds_left = elapsed.as_secs_f64() * (1.0 - done) / own;
        let left = HumanDuration(Duration::from_secs(seconds_left.ceil().min(1e15) as u64));
        let message = || if own == 0.0 { status() } else { format!("{}, {left} left", status()) };
        if self.is_terminal {
            let style = || ProgressStyle::with_template(BAR).expect("the template is valid");
            let bar = self.bar.get_or_insert_with(|| ProgressBar::new(1000).with_style(style()));
            bar.set_position((1000.0 * done) as u64);
            bar.set_message(message());
        } else if elapsed >= self.next_line {
            self.next_line = elapsed + (elapsed / 2).clamp(FIRST_LINE, LONGEST_GAP);
            print_line(format!("{:3}%  {}", (100.0 * done) as u32, message()));
        }
    }

    fn clear_bar(&mut self) {
        self.bar.take().inspect(ProgressBar::finish_and_clear);
    }
}

impl Observer for Terminal {
    fn remark(&mut self, remark: Remark) {
        self.clear_bar();
        match remark {
            Remark::Note(note) if self.chats => print_line(note),
            Remark::Warning(warning) if self.warns => print_line(format!("warning: {warning}")),
            _ => {}
        }
    }

    fn progress(&mut self, Advance { share: done, steps, time }: Advance) {
        let is_first = self.done_before.is_none_or(|before| done <= before);
        if is_first {
            (self.first_step, self.done_before) = (Instant::now(), Some(done));
        }
        if !self.chats || is_first || done == 1.0 {
            return self.clear_bar();
        }
        self.show(done, || format!("step {steps}, time {time:.5e}"));
    }

    fn iteration(&mut self, Iteration { solved, total, hz, number, residual }: Iteration) {
        if self.chats {
            let status = || format!("{hz:e} Hz, iteration {number}, residual {residual:.1e}");
            self.show(solved as f64 / total as f64, status);
        }
    }

    fn wants_stop(&mut self) -> bool {
        self.is_asked_to_stop.load(Ordering::Relaxed)
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.clear_bar();
    }
}
