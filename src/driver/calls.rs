//! Runs the calls of one reply, in order.

use std::collections::{HashMap, VecDeque};

use futures_util::future::{BoxFuture, join_all};

use super::Log;
use crate::call::{Call, Written};
use crate::event::Event;
use crate::executor::{self, Error, Executor, Outcome};
use crate::parse::Problem;
use crate::tmux;
use crate::tools::{Answer, Batching, Ready, Step, Toolbox};

const SKIPPED: &str = "Skipped, because an earlier call of this reply failed. Nothing was done.";
/// Bounds what one tmux process prints for reads in a row.
const LINES_PER_BATCH: usize = 50_000;

/// A call that can't be run, and why.
type Unfit = (Call, String);

/// How often each call has failed with each text, in this task.
pub type Failures = HashMap<(String, String), u32>;

pub struct Calls<'a> {
    executor: &'a Executor,
    toolbox: &'a Toolbox,
    failures: &'a mut Failures,
    /// Messages that were sent, and whose replies have not been waited for.
    waiting: Vec<(Started, BoxFuture<'a, executor::Result<Outcome>>)>,
}

struct Started {
    id: u32,
    call: Call,
    pane: Option<String>,
}

impl<'a> Calls<'a> {
    pub fn new(executor: &'a Executor, toolbox: &'a Toolbox, failures: &'a mut Failures) -> Self {
        Self { executor, toolbox, failures, waiting: Vec::new() }
    }

    /// Returns how many calls were run.
    pub async fn run(
        mut self,
        written: Vec<Result<Written, Problem>>,
        log: &mut Log,
    ) -> Result<usize, tmux::Error> {
        let mut queue: VecDeque<_> =
            written.into_iter().map(|written| self.prepare(written)).collect();
        let (mut ran, mut halted, mut read_ahead) = (0, false, 0usize);
        while let Some(next) = queue.front() {
            let batching = next.as_ref().map_or(Batching::Alone, |ready| ready.batching.clone());
            let pane = self.make_way(&batching, log).await?;
            if read_ahead == 0 && self.waiting.is_empty() {
                read_ahead = self.read_ahead(&queue).await;
            }
            read_ahead = read_ahead.saturating_sub(1);
            let Some(next) = queue.pop_front() else { break };
            let call =
                next.as_ref().map_or_else(|unfit| unfit.0.clone(), |ready| ready.call.clone());
            let started = Started { id: log.conversation.last_id + 1, call, pane };
            log.emit(Event::Call {
                id: started.id,
                name: started.call.name.clone(),
                args: started.call.args.clone(),
            });
            let (result, halts) = match next {
                Err((_, why)) => (Err(Error::Failed(why)), true),
                Ok(ready) if ready.changes && halted => (Err(Error::Failed(SKIPPED.into())), true),
                Ok(ready) => {
                    ran += 1;
                    match (ready.changes, ready.start(self.executor).await) {
                        (_, Ok(Step::Waiting(rest))) => {
                            self.waiting.push((started, rest));
                            continue;
                        }
                        (_, Ok(Step::Done(outcome))) => (Ok(outcome), false),
                        (changes, Err(error)) => (Err(error), changes),
                    }
                }
            };
            halted |= halts;
            self.finish(started, result, log)?;
        }
        self.await_replies(log).await?;
        Ok(ran)
    }

    fn prepare(&self, written: Result<Written, Problem>) -> Result<Ready, Unfit> {
        let written = written.map_err(|problem| (Call::default(), problem.to_string()))?;
        let call =
            Call { name: written.name.clone(), args: written.named.iter().cloned().collect() };
        self.toolbox.prepare(written).map_err(|why| (call, why))
    }

    /// Waits for the replies that are out, unless this call is a read of or a message to another pane.
    async fn make_way(
        &mut self,
        batching: &Batching,
        log: &mut Log,
    ) -> Result<Option<String>, tmux::Error> {
        let pane = match batching {
            Batching::Read { .. } if self.waiting.is_empty() => None,
            Batching::Read { target, .. } | Batching::Message { target } => {
                self.executor.id_of(target).await
            }
            Batching::Alone => None,
        };
        if pane.is_none() || self.waiting.iter().any(|(started, _)| started.pane == pane) {
            self.await_replies(log).await?;
        }
        Ok(pane)
    }

    async fn await_replies(&mut self, log: &mut Log) -> Result<(), tmux::Error> {
        let (started, rests): (Vec<_>, Vec<_>) =
            std::mem::take(&mut self.waiting).into_iter().unzip();
        started
            .into_iter()
            .zip(join_all(rests).await)
            .try_for_each(|(started, result)| self.finish(started, result, log))
    }

    /// Looks at the panes of the reads that come next, and returns how many those are.
    async fn read_ahead(&self, queue: &VecDeque<Result<Ready, Unfit>>) -> usize {
        let mut total = 0;
        let reads = queue.iter().map_while(|next| match &next.as_ref().ok()?.batching {
            Batching::Read { target, lines } => {
                total += lines;
                (total <= LINES_PER_BATCH).then(|| (target.clone(), *lines))
            }
            _ => None,
        });
        let reads: Vec<_> = reads.collect();
        self.executor.read_ahead(if reads.len() > 1 { &reads } else { &[] }).await;
        reads.len()
    }

    fn finish(
        &mut self,
        started: Started,
        result: executor::Result<Outcome>,
        log: &mut Log,
    ) -> Result<(), tmux::Error> {
        let Answer { ok, mut text, .. } = Answer::of(self.executor, &result);
        if !ok && text != SKIPPED {
            let times = self.failures.entry((started.call.to_string(), text.clone())).or_default();
            *times += 1;
            if *times > 1 {
                text += &format!(
                    "\nThis same call has now failed {times} times. Do something else, or tell the user."
                );
            }
        }
        log.emit(Event::Result { id: started.id, name: started.call.name, ok, text });
        match result {
            Err(Error::Tmux(error)) if error.is_fatal() => Err(error),
            _ => Ok(()),
        }
    }
}
