//! Ctrl-C. It ends the command at once, except that the first one during training only stops the training, so that the
//! model so far can be certified and saved.
//!
//! Invariant: after any Ctrl-C the exit status is [`STATUS`].

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, LazyLock, Mutex, OnceLock};
use std::time::Duration;
use std::{io, thread};

use signal_hook::consts::{SIGABRT, SIGINT};
use signal_hook::flag;

pub const STATUS: u8 = 130;
/// The stages of progress that leave a model worth keeping if they are stopped.
const GENTLE_STAGES: [&str; 2] = ["training", "picking"];
/// Signals this close together are one request: `timeout` sends one to the command and one to its process group.
const ECHO: Duration = Duration::from_millis(15);

/// Whether the signal handler exits.
static IS_FATAL: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| Arc::new(true.into()));
static WAS_PRESSED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
static STATE: Mutex<State> = Mutex::new(State { is_training: false, is_saving: false, awaits_second: false });

struct State {
    is_training: bool,
    is_saving: bool,
    /// Whether the first request, and any echo of it, has come.
    awaits_second: bool,
}

pub fn install() -> io::Result<()> {
    // Once this signal is caught, a write past `ulimit -f` fails as on a full disk, instead of ending the process.
    #[cfg(unix)]
    flag::register(signal_hook::consts::SIGXFSZ, Arc::default())?;
    // Rust aborts once it has said that memory was refused. That is a failed job, and worth no core dump. An output has
    // no name until it is whole, so leaving at once harms no file.
    flag::register_conditional_shutdown(SIGABRT, 1, Arc::new(true.into()))?;
    flag::register_conditional_shutdown(SIGINT, STATUS.into(), IS_FATAL.clone())?;
    flag::register(SIGINT, WAS_PRESSED.clone()).map(drop)
}

pub fn was_pressed() -> bool {
    WAS_PRESSED.load(SeqCst)
}

/// Notes the stage that work is in, if any, and tells whether it should stop.
pub fn stops(stage: Option<&str>) -> bool {
    static LISTENS: OnceLock<bool> = OnceLock::new();
    let is_gentle = stage.is_some_and(|stage| GENTLE_STAGES.contains(&stage));
    let listen = || thread::Builder::new().name("interrupt".into()).spawn(await_first).is_ok();
    update(|state| state.is_training = is_gentle);
    if is_gentle && !*LISTENS.get_or_init(listen) {
        // Without that thread no second Ctrl-C could quit, so the first one does.
        update(|state| state.awaits_second = true);
    }
    is_gentle && was_pressed()
}

/// Runs a short `save` to its end, so that Ctrl-C costs no finished result.
pub fn shielded<T>(save: impl FnOnce() -> T) -> T {
    update(|state| state.is_saving = true);
    let result = save();
    update(|state| state.is_saving = false);
    result
}

/// Arms the second Ctrl-C from a thread of its own, since the work may be slow to report again.
fn await_first() {
    while !was_pressed() {
        thread::sleep(ECHO);
    }
    thread::sleep(ECHO);
    update(|state| state.awaits_second = true);
}

fn update(change: impl FnOnce(&mut State)) {
    let mut state = STATE.lock().expect("no holder of the lock panics");
    change(&mut state);
    IS_FATAL.store(!state.is_saving && (state.awaits_second || !(state.is_training || was_pressed())), SeqCst);
}
