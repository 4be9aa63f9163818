//! `-i`: task after task, from the user and from other agents.

use crate::driver::Driver;
use crate::event::Event;
use crate::report::{Exit, SUCCESS};
use crate::signals::{SIGINT, Signals};
use crate::terminal::{Editor, FollowUp, Terminal};

/// Turns in a row that other agents may start, so that two can't keep each other going.
const PEER_TURNS: u32 = 8;

/// Goes on until Ctrl-D, or a signal other than Ctrl-C.
pub async fn converse(
    driver: &mut Driver,
    mut first_task: Option<String>,
    mut editor: Editor,
    terminal: &Terminal,
    signals: &mut Signals,
) -> Exit {
    let mut peer_turns = 0;
    let status = loop {
        let next = match first_task.take() {
            Some(text) => FollowUp::Task(text),
            None => signals.or(editor.read(terminal)).await?,
        };
        match next {
            FollowUp::Leave => break SUCCESS,
            FollowUp::Task(text) => {
                peer_turns = 0;
                driver.log.emit(Event::Task { text });
            }
            FollowUp::Message if peer_turns == PEER_TURNS => {
                driver.take_messages();
                driver.executor.user().notice(format!(
                    "other agents have started {PEER_TURNS} turns in a row, so this waits for a line from you"
                ));
                continue;
            }
            FollowUp::Message => {
                peer_turns += 1;
                driver.take_messages();
                driver.log.note(include_str!("../../prompts/peer-task.md"));
            }
        }
        let stop = signals.or(driver.run()).await.unwrap_or_else(|stop| stop);
        driver.log.emit(Event::Stop(stop.clone()));
        if stop.signal.is_some_and(|signal| signal != SIGINT) {
            break stop.exit_code();
        }
    };
    stop_listening(driver, terminal);
    Ok(status)
}

/// Gives the terminal back, keeps the messages that have arrived, and warns of those that still may.
pub fn stop_listening(driver: &mut Driver, terminal: &Terminal) {
    terminal.close();
    driver.take_messages();
    for pane in driver.executor.replies_due() {
        driver.executor.user().notice(format!(
            "{pane} may still type its reply into this pane, where your shell would run it. \
             Stop it there, or listen with kimi-tmux -ci"
        ));
    }
}
