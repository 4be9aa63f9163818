//! The loop: prompt, reply, calls, results.

mod calls;
mod conversation;

pub use conversation::Conversation;

use crate::agent::{Agent, Prompt};
use crate::event::{Event, Reason, Sink, Stop};
use crate::executor::{Executor, Listening};
use crate::parse::{self, Effect, Parsed};
use crate::text;
use crate::tools::{Toolbox, Toolset};

/// Replies with no call that could be run, which cost no round.
const FREE_RETRIES: u32 = 2;

pub struct Driver {
    pub agent: Agent,
    pub executor: Executor,
    pub toolbox: Toolbox,
    pub log: Log,
    pub rounds: u32,
}

/// Where each event goes.
pub struct Log {
    pub conversation: Conversation,
    pub sink: Sink,
}

impl Log {
    pub fn emit(&mut self, event: Event) {
        self.conversation.record(&event);
        (self.sink)(&event);
    }
}

impl Driver {
    /// Goes on with the conversation until there is an answer. Dropping this stops all that it started.
    pub async fn run(&mut self) -> Stop {
        let instruction = instruction(&self.toolbox);
        let mut failures = calls::Failures::new();
        let (mut round, mut free_retries) = (1, FREE_RETRIES);
        loop {
            self.log.emit(Event::Round { number: round, rounds: self.rounds });
            let Parsed { prose, calls: written, kept } = match self.ask(&instruction).await {
                Ok(parsed) => parsed,
                Err(error) => return Stop::failed(error),
            };
            let prose = text::plain(&prose);
            // With a prompt to return to, a late message starts a turn of its own.
            let last_chance = self.executor.user().listening() == Listening::UntilTaskEnds;
            let hears = written.is_empty() && last_chance && round <= self.rounds;
            let late = if hears { self.executor.take_messages(&|_| true) } else { Vec::new() };
            if written.is_empty() && late.is_empty() {
                self.log.emit(Event::Reply { text: kept, remark: String::new() });
                if prose.is_empty() {
                    return Stop::failed(
                        "the agent's reply held only reasoning. Try again, or another model",
                    );
                }
                return Stop { answer: Some(prose), ..Stop::new(Reason::Answered) };
            }
            self.log.emit(Event::Reply { text: kept, remark: prose });
            if round > self.rounds {
                return Stop::new(Reason::OutOfRounds);
            }
            self.executor.next_turn();
            match calls::Calls::new(&self.executor, &self.toolbox, &mut failures)
                .run(written, &mut self.log)
                .await
            {
                Err(broken) => return Stop::failed(broken),
                Ok(0) if free_retries > 0 && late.is_empty() => free_retries -= 1,
                Ok(_) => round += 1,
            }
            late.into_iter().for_each(|text| self.log.emit(Event::Message { text }));
            self.take_messages();
            self.log.conversation.note(&match self.rounds.checked_sub(round) {
                Some(more) => include_str!("../../prompts/next-round.md")
                    .replace("{rounds}", &(more + 1).to_string()),
                None => include_str!("../../prompts/closing-turn.md").into(),
            });
        }
    }

    /// Adds what other agents have typed into our pane to the conversation.
    pub fn take_messages(&mut self) {
        for text in self.executor.take_messages(&|_| true) {
            self.log.emit(Event::Message { text });
        }
    }

    async fn ask(&mut self, instruction: &str) -> Result<Parsed, crate::agent::Error> {
        let rendered =
            self.log.conversation.render(self.agent.budget().saturating_sub(instruction.len()));
        let news = rendered.news.map(|start| &rendered.whole[start..]);
        let reply =
            self.agent.reply(&Prompt { instruction, conversation: &rendered.whole, news }).await?;
        let effect =
            |toolset| if toolset == Toolset::Inspect { Effect::Reads } else { Effect::Changes };
        Ok(parse::parse(&reply, &|name| self.toolbox.find(name).map(|entry| effect(entry.toolset))))
    }
}

pub fn instruction(toolbox: &Toolbox) -> String {
    let tools = toolbox
        .granted
        .iter()
        .map(|entry| format!("- {}: {}", entry.signature, entry.signature.summary));
    toolbox
        .relevant(include_str!("../../prompts/instruction.md"))
        .replace("{tools}", &tools.collect::<Vec<_>>().join("\n"))
}
