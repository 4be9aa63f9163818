//! The tools over MCP on stdio.

mod config_file;
mod setup;

use std::io::IsTerminal;
use std::os::unix::process::CommandExt;
use std::time::Duration;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ProgressNotificationParam, ServerCapabilities,
    ServerConfig, Tool, ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::{Map, Value, json};
use tokio::io::AsyncWriteExt;

use super::args::Choices;
use super::settings::Settings;
use super::{Exit, notify};
use crate::call::{Kind, Param, Written};
use crate::event::{Event, Stop};
use crate::executor::Executor;
use crate::system;
use crate::tools::{Answer, Entry, Toolbox, Toolset};

const PROGRESS_EVERY: Duration = Duration::from_secs(2);
/// They say which tmux is meant, and where the user's limits are.
const NEEDED: [&str; 4] = ["TMUX", "TMUX_TMPDIR", "TMUX_BRIDGE_SOCKET", "XDG_CONFIG_HOME"];

#[derive(Debug, clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct McpArgs {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    choices: Choices,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    /// Register this server with the agents that are installed
    Setup(setup::SetupArgs),
}

struct Server {
    toolbox: Toolbox,
    executor: Executor,
}

pub async fn main(args: McpArgs) -> Exit {
    match args.command {
        Some(Command::Setup(args)) => setup::main(args).await,
        None => serve(args.choices).await,
    }
}

/// Some agents start their servers with a bare environment. We then start over, with theirs.
fn regain_variables() -> Result<(), Stop> {
    let lost = NEEDED.into_iter().filter(|name| std::env::var_os(name).is_none());
    let lost: Vec<_> =
        lost.filter_map(|name| Some((name, system::parent_variable(name)?))).collect();
    // Whoever gave us another home meant to keep us apart.
    if lost.is_empty() || system::parent_variable("HOME") != std::env::var("HOME").ok() {
        return Ok(());
    }
    let again = |binary| {
        std::process::Command::new(binary).args(std::env::args_os().skip(1)).envs(lost).exec()
    };
    let error = std::env::current_exe().map_or_else(|error| error, again);
    Err(Stop::failed(format!(
        "the server could not start over with its agent's variables: {error}"
    )))
}

async fn serve(choices: Choices) -> Exit {
    regain_variables()?;
    let settings = Settings::load(choices)?;
    if std::io::stdin().is_terminal() {
        let text =
            "this is for an agent to start; `kimi-tmux mcp setup` tells yours. Ctrl-D ends it";
        notify(&Event::Notice { text: text.into() });
    }
    let toolbox = settings.toolbox()?;
    let executor = super::tool::door(&settings, &toolbox).await?;
    // Stdin goes through a pipe of ours, so that its end is seen even while a long wait is open.
    let (mut ours, theirs) = tokio::io::duplex(64 * crate::limits::KIB);
    let input = async {
        let _ = tokio::io::copy(&mut tokio::io::stdin(), &mut ours).await;
        let _ = ours.shutdown().await;
        tokio::time::sleep(Duration::from_secs(1)).await;
    };
    let serve = async {
        if let Ok(service) =
            (Server { toolbox, executor }).serve((theirs, tokio::io::stdout())).await
        {
            let _ = service.waiting().await;
        }
    };
    tokio::select! { () = input => {}, () = serve => {} }
    Ok(0)
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new(
                env!("CARGO_PKG_NAME"),
                env!("CARGO_PKG_VERSION"),
            ))
            .with_instructions(self.toolbox.relevant(include_str!("../../../prompts/mcp.md")))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(
            self.toolbox.granted.iter().copied().map(tool).collect(),
        ))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let named = request.arguments.into_iter().flatten().collect();
        let (ok, text) = match self.toolbox.prepare(Written {
            name: request.name.into(),
            positional: Vec::new(),
            named,
        }) {
            Err(why) => (false, why),
            Ok(ready) => {
                self.executor.next_turn();
                tokio::select! {
                    result = ready.run(&self.executor) => {
                        let Answer { ok, text, .. } = Answer::of(&self.executor, &result);
                        (ok, text)
                    }
                    () = context.ct.cancelled() => (false, "Cancelled.".into()),
                    never = report_progress(&context) => match never {},
                }
            }
        };
        let content = vec![ContentBlock::text(text)];
        Ok(if ok { CallToolResult::success(content) } else { CallToolResult::error(content) }
            .into())
    }
}

async fn report_progress(context: &RequestContext<RoleServer>) -> std::convert::Infallible {
    let started = tokio::time::Instant::now();
    loop {
        tokio::time::sleep(PROGRESS_EVERY).await;
        if let Some(token) = context.meta.get_progress_token() {
            let progress =
                ProgressNotificationParam::new(token, started.elapsed().as_secs_f64().round());
            let _ = context.peer.notify_progress(progress.with_message("waiting")).await;
        }
    }
}

/// With plain types and no `null`, which is all that some model APIs take.
fn tool(entry: &Entry) -> Tool {
    let signature = &entry.signature;
    let property = |param: &Param| {
        let mut schema = match &param.kind {
            Kind::Text => json!({"type": "string"}),
            Kind::Count => json!({"type": "integer"}),
            Kind::Seconds => json!({"type": "number"}),
            Kind::Flag => json!({"type": "boolean"}),
            Kind::List => json!({"type": "array", "items": {"type": "string"}}),
            Kind::Choice(words) => json!({"type": "string", "enum": words}),
        };
        schema["description"] = param.described().into();
        (param.name.clone(), schema)
    };
    let required: Vec<_> =
        signature.params.iter().filter(|param| param.required).map(|param| &*param.name).collect();
    let properties: Map<_, _> = signature.params.iter().map(property).collect();
    let schema = [
        ("type", "object".into()),
        ("properties", properties.into()),
        ("required", required.into()),
    ];
    let schema: Map<String, Value> =
        schema.into_iter().map(|(key, value)| (key.into(), value)).collect();
    let hints = ToolAnnotations::new()
        .read_only(entry.toolset == Toolset::Inspect)
        .destructive(!entry.harmless);
    Tool::new(
        signature.name,
        format!("{} {}", signature.summary, signature.details).trim().to_owned(),
        schema,
    )
    .with_annotations(hints)
}
