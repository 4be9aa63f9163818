//! `completions`: for a shell, or the man page.

use clap_complete::Shell;

use super::args::{Completions, command_as_shown as command};
use crate::event::Stop;
use crate::report::{Exit, SUCCESS, print};

pub fn main(kind: Completions) -> Exit {
    let mut text = Vec::new();
    let mut generate =
        |shell| clap_complete::generate(shell, &mut command(), "kimi-tmux", &mut text);
    match kind {
        Completions::Bash => generate(Shell::Bash),
        Completions::Zsh => generate(Shell::Zsh),
        Completions::Fish => generate(Shell::Fish),
        Completions::Man => {
            let about = command().get_about().cloned().unwrap_or_default();
            let page = command().long_about(about).about(env!("CARGO_PKG_DESCRIPTION"));
            clap_mangen::Man::new(page).render(&mut text).map_err(Stop::failed)?;
        }
    }
    print(&String::from_utf8_lossy(&text))?;
    Ok(SUCCESS)
}
