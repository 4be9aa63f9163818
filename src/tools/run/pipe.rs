//! Takes a pane's bytes while a command runs, with `pipe-pane`.
//!
//! A `cat` copies them to a private file, up to a limit on that file's size. It is ended as soon as a
//! FIFO that we hold open is closed, and so also when we are killed. tmux then turns the pipe off.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::time::{Duration, Instant};

use indoc::formatdoc;
use nix::sys::stat::Mode;
use tokio::time::sleep;

use super::script::{END_OF_OUTPUT, start_of_output};
use crate::common::limits::PIPED_BYTES;
use crate::pane::{Shell, end_marker};

/// How far the file may lag behind the screen.
const LONGEST_LAG: Duration = Duration::from_secs(1);
const LAG_PAUSE: Duration = Duration::from_millis(1);
/// The start marker is looked for in so many bytes. Only the echo of our line comes before it.
const HEAD_BYTES: usize = 64 * 1024;

pub struct Pipe {
    /// The shell command for `pipe-pane`.
    pub command: String,
    file: File,
    _alive: File,
}

/// What a command has printed, as its terminal got it.
pub struct Bytes {
    pub printed: Vec<u8>,
    /// If this is false, the pipe ended too early: at the limit, on a full disk, or for the user's own.
    pub is_whole: bool,
}

impl Pipe {
    pub fn new(folder: &Path) -> io::Result<Self> {
        let file = File::create_new(folder.join("output"))?;
        nix::unistd::mkfifo(&folder.join("alive"), Mode::S_IRWXU)?;
        let alive = File::options().read(true).write(true).open(folder.join("alive"))?;
        // The FIFO is first opened for writing too, since opening it only to read could block for ever.
        let command = formatdoc! {"
            ulimit -c 0; ulimit -f {blocks}
            cd {folder} && exec 3<&0 >>output 4<>alive 5<alive 4<&- || exit
            cat <&3 & copier=$!
            {{ read -r _ <&5; kill $copier; }} 3<&- & watcher=$!
            rm output 3<&- & wait $copier; kill $watcher",
            blocks = PIPED_BYTES / 512,
            folder = Shell::Dash.quote(&folder.to_string_lossy()),
        };
        Ok(Self { command, file, _alive: alive })
    }

    /// Whether the run with this id has started.
    pub fn shows_start(&self, id: &str) -> bool {
        let mut head = vec![0; HEAD_BYTES];
        self.file.read_at(&mut head, 0).is_ok()
            && memchr::memmem::find(&head, start_of_output(id).as_bytes()).is_some()
    }

    /// Ends the pipe, and returns what lies between the markers of the run with this id. It is `None`
    /// if the start is missing, as when the server can't see our folder.
    ///
    /// `is_on` says whether tmux still had the pipe, and `has_ended` whether the screen shows the end.
    pub async fn finish(mut self, id: &str, is_on: bool, has_ended: bool) -> Option<Bytes> {
        let (mut bytes, started) = (Vec::new(), Instant::now());
        let end = end_marker(id);
        let at_end = loop {
            self.file.read_to_end(&mut bytes).ok()?;
            let at_end = memchr::memmem::rfind(&bytes, end.as_bytes());
            if at_end.is_some() || !is_on || !has_ended || started.elapsed() >= LONGEST_LAG {
                break at_end;
            }
            sleep(LAG_PAUSE).await;
        };
        let is_whole = at_end.is_some() || (is_on && !has_ended && bytes.len() < PIPED_BYTES);
        if let Some(at) = at_end {
            bytes.truncate(memchr::memmem::rfind(&bytes[..at], END_OF_OUTPUT)?);
        }
        let start = start_of_output(id);
        let after_marker = memchr::memmem::find(&bytes, start.as_bytes())? + start.len();
        let first = after_marker + memchr::memchr(b'\n', &bytes[after_marker..])? + 1;
        Some(Bytes { printed: bytes.split_off(first), is_whole })
    }
}
