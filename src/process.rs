//! Children: each in a process group of its own, with a deadline and bounded output.

use std::io;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, Command};

use crate::limits::KIB;

/// How long the pipes may stay open after the child exits. A daemon that it left can hold them.
const PIPE_GRACE: Duration = Duration::from_millis(100);
const STDERR_KEPT: usize = 16 * KIB;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("it could not be started: {0}")]
    Start(io::Error),
    #[error("it did not finish within {} s", .0.as_secs_f64())]
    Timeout(Duration),
    #[error("it printed more than {} MiB", .0 / (KIB * KIB))]
    TooMuch(usize),
    #[error("its output could not be read: {0}")]
    Io(#[from] io::Error),
}

/// A child with piped streams. Dropping this ends it and all that it started.
pub struct Group {
    pub child: Child,
    id: Option<Pid>,
}

impl Group {
    pub fn start(command: &mut Command) -> Result<Self, Error> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let child = command.process_group(0).spawn().map_err(Error::Start)?;
        let id = child.id().and_then(|id| Pid::from_raw(id.try_into().ok()?));
        Ok(Self { child, id })
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        if let Some(id) = self.id {
            // This fails only when the group is gone already.
            let _ = kill_process_group(id, Signal::KILL);
        }
    }
}

#[derive(Debug)]
pub struct Output {
    pub status: ExitStatus,
    pub stdout: String,
    /// Only the end of it.
    pub stderr: String,
}

/// Runs the command to its end, with `input` on its stdin and at most `limit` bytes on its stdout.
pub async fn run(
    command: &mut Command,
    input: &[u8],
    timeout: Duration,
    limit: usize,
) -> Result<Output, Error> {
    let mut group = Group::start(command)?;
    let child = &mut group.child;
    let (stdin, out, err) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    let feed = async {
        if let Some(mut stdin) = stdin {
            // A child that doesn't read its input is judged by what it prints.
            let _ = stdin.write_all(input).await;
        }
        Ok(())
    };
    let finish = async {
        let pipes = async {
            tokio::try_join!(feed, read_all(out, &mut stdout, limit), read_tail(err, &mut stderr))
        };
        tokio::pin!(pipes);
        tokio::select! {
            read = &mut pipes => {
                read?;
                Ok::<_, Error>(child.wait().await?)
            }
            status = child.wait() => {
                if let Ok(read) = tokio::time::timeout(PIPE_GRACE, pipes).await {
                    read?;
                }
                Ok(status?)
            }
        }
    };
    let status =
        tokio::time::timeout(timeout, finish).await.map_err(|_| Error::Timeout(timeout))??;
    Ok(Output { status, stdout: lossy(stdout), stderr: lossy(stderr) })
}

async fn read_all(
    pipe: Option<impl AsyncRead + Unpin>,
    kept: &mut Vec<u8>,
    limit: usize,
) -> Result<(), Error> {
    let Some(mut pipe) = pipe else { return Ok(()) };
    kept.reserve(8 * KIB);
    while pipe.read_buf(kept).await? > 0 {
        if kept.len() > limit {
            return Err(Error::TooMuch(limit));
        }
    }
    Ok(())
}

/// Drains a pipe, so that its writer never blocks, and keeps the last of it.
pub async fn read_tail(
    pipe: Option<impl AsyncRead + Unpin>,
    kept: &mut Vec<u8>,
) -> Result<(), Error> {
    let Some(mut pipe) = pipe else { return Ok(()) };
    while pipe.read_buf(kept).await? > 0 {
        kept.drain(..kept.len().saturating_sub(STDERR_KEPT));
    }
    Ok(())
}

fn lossy(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
}
