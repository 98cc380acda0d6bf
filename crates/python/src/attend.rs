//! Doing a job without the GIL, while Python still hears its warnings and Ctrl-C.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::prelude::*;
use ringfield::cli::Terminal;
use ringfield::comm::{ErrorKind, Result};
use ringfield::formats::{Metadata, Remark};
use ringfield::nbody::System;
use ringfield::{Advance, Iteration, Machine, Observer};

use crate::bodies::Whole;
use crate::convert::raise;

/// Each look takes the GIL, which a busy thread gives up only after 5 ms.
const LOOK_EVERY: Duration = Duration::from_millis(100);

/// What passes between the job and the thread that called it.
#[derive(Default)]
struct Mailbox {
    warnings: Mutex<Vec<String>>,
    raised: Mutex<Option<PyErr>>,
    should_stop: Arc<AtomicBool>,
}

impl Mailbox {
    /// Python handles signals only on its main thread.
    fn look(&self, py: Python) {
        let warnings = std::mem::take(&mut *self.warnings.lock().expect("nothing panics with it"));
        let warn = |text| py.import("ringfield._errors")?.call_method1("warn", (text,)).map(drop);
        if let Err(raised) =
            warnings.into_iter().try_for_each(warn).and_then(|()| py.check_signals())
        {
            self.raised.lock().expect("nothing panics with it").get_or_insert(raised);
            self.should_stop.store(true, Ordering::Relaxed);
        }
    }
}

/// A job's observer.
pub struct Listener<'a> {
    mailbox: &'a Mailbox,
    speaks: bool,
    terminal: Option<Terminal>,
    /// When it last looked, if it is on the calling thread and so must look for itself.
    last_look: Option<Instant>,
    pub snapshots: Vec<Whole>,
}

impl Listener<'_> {
    pub fn stop_flag(&self) -> Arc<AtomicBool> {
        self.mailbox.should_stop.clone()
    }
}

impl Observer for Listener<'_> {
    fn remark(&mut self, remark: Remark) {
        match (remark, &mut self.terminal) {
            (Remark::Warning(text), _) if self.speaks => {
                self.mailbox.warnings.lock().expect("nothing panics with it").push(text)
            }
            (note, Some(terminal)) => terminal.remark(note),
            _ => {}
        }
    }

    fn progress(&mut self, advance: Advance) {
        self.terminal.iter_mut().for_each(|terminal| terminal.progress(advance));
    }

    fn iteration(&mut self, iteration: Iteration) {
        self.terminal.iter_mut().for_each(|terminal| terminal.iteration(iteration));
    }

    fn snapshot(&mut self, system: &System, metadata: &Metadata) {
        self.snapshots.push(Whole::gather(system.clone(), metadata.clone()));
    }

    fn wants_stop(&mut self) -> bool {
        if let Some(last) = self.last_look.as_mut().filter(|last| last.elapsed() >= LOOK_EVERY) {
            Python::attach(|py| self.mailbox.look(py));
            *last = Instant::now();
        }
        self.mailbox.should_stop.load(Ordering::Relaxed)
    }
}

/// How a job is attended.
#[derive(Clone, Copy)]
pub struct Manner {
    /// Whether this rank gives warnings, and whether it prints notes and progress too.
    pub speaks: bool,
    pub chats: bool,
    /// Whether the job asks its observer for a stop only on the thread that it starts on.
    pub stays: bool,
}

impl Manner {
    /// For work on this rank alone, which starts no threads.
    pub const LOCAL: Manner = Manner { speaks: true, chats: false, stays: true };

    pub fn on(machine: &Machine, quiet: Option<bool>) -> Manner {
        let speaks = machine.world.is_root();
        Manner { speaks, chats: speaks && quiet == Some(false), stays: machine.team.threads() == 1 }
    }

    pub fn attend<R: Send>(
        self,
        py: Python,
        job: impl FnOnce(&mut Listener) -> Result<R> + Send,
    ) -> PyResult<R> {
        let mailbox = &Mailbox::default();
        let work = || {
            let (terminal, last_look) =
                (self.chats.then(|| Terminal::new(true, false)), self.stays.then(Instant::now));
            job(&mut Listener {
                mailbox,
                speaks: self.speaks,
                terminal,
                last_look,
                snapshots: Vec::new(),
            })
        };
        let outcome = py.detach(|| if self.stays { work() } else { beside(mailbox, work) });
        mailbox.look(py);
        match (mailbox.raised.lock().expect("nothing panics with it").take(), outcome) {
            (Some(raised), Err(stop))
                if stop.kind() == ErrorKind::Stopped
                    && raised.is_instance_of::<PyKeyboardInterrupt>(py) =>
            {
                Err(PyKeyboardInterrupt::new_err(stop.to_string()))
            }
            (Some(raised), _) => Err(raised),
            (None, outcome) => outcome.map_err(raise),
        }
    }
}

/// Does `work` on another thread, and looks in the `mailbox` on this one meanwhile.
fn beside<R: Send>(mailbox: &Mailbox, work: impl FnOnce() -> R + Send) -> R {
    let (is_working, has_ended) = channel::<()>();
    thread::scope(|scope| {
        let worker = scope.spawn(move || (work(), is_working).0);
        while has_ended.recv_timeout(LOOK_EVERY) == Err(RecvTimeoutError::Timeout) {
            Python::attach(|py| mailbox.look(py));
        }
        worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
