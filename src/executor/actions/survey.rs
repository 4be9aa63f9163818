//! Looking over the panes. None of this counts as a read.

use std::path::PathBuf;
use std::sync::Arc;

use regex::Regex;

use crate::executor::{Executor, Result};
use crate::limits::SEARCHED_ROWS;
use crate::pane::board::Board;
use crate::pane::listing::Pane;
use crate::pane::look::Look;
use crate::pane::target::Panes;

/// So much of every pane is captured in one go. A pane with more is then captured alone.
const FIRST_ROWS: usize = 500;
const MATCHES_PER_PANE: usize = 10;
const MATCHES: usize = 200;

/// A look at each pane that may be seen.
pub struct Listing(pub Vec<Look>);

/// A look whose state is to be given with its reasons.
pub struct Explained(pub Look);

#[derive(Default)]
pub struct Found {
    /// The panes that have any, with their last matches.
    pub panes: Vec<Matches>,
    /// How many more lines fit.
    pub left_out: usize,
    /// The panes with more scrollback than is searched.
    pub too_deep: Vec<Pane>,
}

pub struct Matches {
    pub pane: Pane,
    pub lines: Vec<String>,
}

/// Which tmux we talk to.
pub struct Connection {
    pub version: String,
    pub binary: PathBuf,
    pub panes: Arc<Panes>,
}

pub async fn list(executor: &Executor) -> Result<Listing> {
    Ok(Listing(executor.observer.look_everywhere(0).await?))
}

/// Our own pane is left out: whoever runs there is only asking this.
pub async fn board(executor: &Executor) -> Result<Board> {
    let looks = executor.observer.glance_everywhere().await?;
    Ok(Board::of(looks.into_iter().filter(|look| !look.own)))
}

pub async fn explain(executor: &Executor, target: &str) -> Result<Explained> {
    Ok(Explained(executor.observer.look(target).await?))
}

pub async fn search(executor: &Executor, pattern: &Regex) -> Result<Found> {
    let mut found = Found::default();
    let mut room = MATCHES;
    // Our own pane shows this very call.
    for mut look in
        executor.observer.look_everywhere(FIRST_ROWS).await?.into_iter().filter(|look| !look.own)
    {
        if look.rows < look.pane.history && !look.pane.alternate {
            look = executor.observer.look_again(&look, SEARCHED_ROWS).await?.unwrap_or(look);
            found.too_deep.extend((look.pane.history > SEARCHED_ROWS).then(|| look.pane.clone()));
        }
        let fitting: Vec<_> = look.text().lines().filter(|line| pattern.is_match(line)).collect();
        let given = fitting.len().min(MATCHES_PER_PANE).min(room);
        let skipped = fitting.len() - given;
        room -= given;
        found.left_out += skipped;
        if given > 0 {
            let lines = fitting[skipped..].iter().map(|&line| line.into()).collect();
            found.panes.push(Matches { pane: look.pane.clone(), lines });
        }
    }
    Ok(found)
}

pub async fn connection(executor: &Executor) -> Result<Connection> {
    let directory = executor.directory();
    Ok(Connection {
        version: directory.reader.version().await?,
        binary: directory.reader.binary(),
        panes: directory.panes().await?,
    })
}
