//! What ends work early. The work is dropped, and with it go its children, locks and files.

use std::io;

use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use crate::event::Stop;
use crate::stopping;

pub const SIGINT: u8 = 2;

pub struct Signals {
    signals: [Signal; 4],
    /// For a stop that comes from within, as when stdout closes.
    pub abort: UnboundedSender<Stop>,
    aborted: UnboundedReceiver<Stop>,
}

impl Signals {
    pub fn new() -> io::Result<Self> {
        let [hangup, interrupt, quit, terminate] = [
            SignalKind::hangup(),
            SignalKind::interrupt(),
            SignalKind::quit(),
            SignalKind::terminate(),
        ]
        .map(signal);
        let (abort, aborted) = unbounded_channel();
        Ok(Self { signals: [hangup?, interrupt?, quit?, terminate?], abort, aborted })
    }

    /// The work's result, unless a signal comes first.
    pub async fn or<T>(&mut self, work: impl Future<Output = T>) -> Result<T, Stop> {
        let [hangup, interrupt, quit, terminate] = &mut self.signals;
        let stop = async {
            tokio::select! {
                biased;
                _ = hangup.recv() => Stop::interrupted(1),
                _ = interrupt.recv() => Stop::interrupted(SIGINT),
                _ = quit.recv() => Stop::interrupted(3),
                _ = terminate.recv() => Stop::interrupted(15),
                Some(stop) = self.aborted.recv() => stop,
            }
        };
        stopping::unless(stop, work).await
    }
}
