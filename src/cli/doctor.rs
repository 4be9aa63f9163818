//! `doctor` and `agents`: what was found, and each fix.

use std::sync::Arc;

use futures_util::future::join_all;

use super::args::Choices;
use super::settings::Settings;
use super::{Exit, print};
use crate::agent::{self, Found};
use crate::event::Stop;
use crate::profile::Profile;
use crate::text;

pub async fn doctor(choices: Choices) -> Exit {
    let settings = Settings::load(choices)?;
    let config = settings.config_file();
    let config =
        format!("config: {}{}", config.display(), if config.exists() { "" } else { " (none yet)" });
    let tmux = async {
        super::tool::door(&settings, &settings.toolbox()?)
            .await?
            .describe()
            .await
            .map_err(Stop::failed)
    };
    let agent = async {
        let profile = settings.profile()?;
        let Found { path, version } =
            probe(&settings, &profile).await.map_err(|error| with_fix(&settings, &error))?;
        let version = version.map(|version| format!(" {version}")).unwrap_or_default();
        Ok(format!(
            "agent: {}{version} ({}); its own tools: {}",
            profile.name,
            path.display(),
            profile.own_tools
        ))
    };
    let (tmux, agent) = tokio::join!(tmux, agent);
    let (mut lines, mut exit) = (Vec::new(), 0);
    for (what, found) in [("config", Ok(config)), ("tmux", tmux), ("agent", agent)] {
        match found {
            Ok(found) => lines.extend(found.lines().map(|line| format!("✓ {line}"))),
            Err(stop) => {
                exit = exit.max(stop.exit_code());
                lines.push(format!(
                    "✗ {what}: {}",
                    stop.error.unwrap_or_default().replace('\n', "\n  ")
                ));
            }
        }
    }
    print(&text::plain(&lines.join("\n"))).map(|_| exit)
}

pub async fn agents() -> Exit {
    let settings = Settings::load(Choices::default())?;
    let profiles = settings.profiles.all().map_err(Stop::usage)?;
    let found = join_all(profiles.iter().map(|profile| probe(&settings, profile))).await;
    let row = |(profile, found): (&Profile, _)| {
        let installed = match found {
            Ok(Found { version, .. }) => version.unwrap_or("yes".into()),
            Err(agent::Error::Missing { .. }) => "no".into(),
            Err(_) => format!("unusable; see doctor -a {}", profile.name),
        };
        [profile.name.clone(), installed, profile.own_tools.clone()]
    };
    let head = ["AGENT", "INSTALLED", "ITS OWN TOOLS"].map(str::to_owned);
    let rows: Vec<_> = [head].into_iter().chain(profiles.iter().zip(found).map(row)).collect();
    print(&text::plain(&text::table(rows.iter().map(|row| &row[..]))))
}

async fn probe(settings: &Settings, profile: &Profile) -> Result<Found, agent::Error> {
    agent::probe(profile, &settings.agent_options(profile, Arc::new(drop))).await
}

/// For a missing agent, adds the others that are here. We never switch to one unasked.
pub fn with_fix(settings: &Settings, error: &agent::Error) -> Stop {
    let agent::Error::Missing { name, .. } = error else { return Stop::failed(error) };
    let installed = |profile: &Profile| {
        agent::locate(profile, &settings.agent_options(profile, Arc::new(drop))).is_ok()
    };
    let others: Vec<_> =
        settings.profiles.all().into_iter().flatten().filter(installed).map(|it| it.name).collect();
    let elsewhere =
        if name == "kimi" { "\nIf it is installed elsewhere, set KIMI_PATH to it." } else { "" };
    let others = match others.first() {
        Some(first) => format!(
            "These agents were found: {}. Use one as in --agent {first}.",
            others.join(", ")
        ),
        None => "`kimi-tmux agents` lists other agents, and `kimi-tmux demo` needs none.".into(),
    };
    Stop::failed(format!("{error}{elsewhere}\n{others}"))
}
