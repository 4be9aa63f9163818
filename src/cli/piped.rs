//! Piped input.

use std::io::{self, Read};
use std::time::Duration;

use rustix::fs::FileType;

use crate::event::Stop;
use crate::limits::MIB;

const SILENCE: Duration = Duration::from_secs(1);

/// Whether stdin is a pipe or a file, and not a terminal or `/dev/null`.
pub fn is_piped() -> bool {
    rustix::fs::fstat(io::stdin())
        .is_ok_and(|stat| FileType::from_raw_mode(stat.st_mode) != FileType::CharacterDevice)
}

/// All of stdin, as text.
pub async fn read(limit: usize, notice: &(dyn Fn(String) + Sync)) -> Result<String, Stop> {
    let mut reading = tokio::task::spawn_blocking(move || {
        let mut bytes = Vec::new();
        io::stdin().take(limit as u64 + 1).read_to_end(&mut bytes).map(|_| bytes)
    });
    let read = match tokio::time::timeout(SILENCE, &mut reading).await {
        Ok(read) => read,
        Err(_) => {
            notice(
                "waiting for the piped input on stdin to end. If there is none, add </dev/null"
                    .into(),
            );
            reading.await
        }
    };
    let bytes = read
        .map_err(Stop::failed)?
        .map_err(|error| Stop::usage(format!("stdin could not be read: {error}")))?;
    if bytes.len() > limit {
        return Err(Stop::usage(format!(
            "the piped input is over the limit of {} MiB. Cut it, as with tail -c",
            limit / MIB
        )));
    }
    if bytes.contains(&0) || bytes.starts_with(&[0xff, 0xfe]) || bytes.starts_with(&[0xfe, 0xff]) {
        return Err(Stop::usage(
            "the piped input is binary or UTF-16, not UTF-8 text. Convert it, as with iconv -t UTF-8",
        ));
    }
    // One odd file in a long diff is no reason to refuse it all.
    let text = String::from_utf8(bytes).unwrap_or_else(|error| {
        notice("the piped input is not all UTF-8, so some bytes are given as \\xNN. iconv -t UTF-8 converts it".into());
        let chunks = error.as_bytes().utf8_chunks();
        chunks.map(|chunk| format!("{}{}", chunk.valid(), chunk.invalid().escape_ascii())).collect()
    });
    Ok(text.strip_prefix('\u{feff}').map(Into::into).unwrap_or(text))
}

/// The user's words with the input as data. With no words, the input is the task.
pub fn join(words: &str, input: &str) -> String {
    let input = input.trim_end_matches(['\r', '\n']);
    if words.is_empty() || input.trim().is_empty() {
        return format!("{words}{input}").trim().into();
    }
    let input = input.replace("</piped_input", "&lt;/piped_input");
    format!("{words}\n\n<piped_input>\n{input}\n</piped_input>")
}
