//! The tools over MCP on stdio.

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

use super::Exit;
use super::args::Choices;
use super::settings::{Settings, socket_in};
use crate::call::{Kind, Param, Written};
use crate::executor::Executor;
use crate::system;
use crate::tools::{Answer, Entry, Toolbox, Toolset};

const PROGRESS_EVERY: Duration = Duration::from_secs(2);

#[derive(Debug, clap::Args)]
pub struct McpArgs {
    #[command(flatten)]
    choices: Choices,
}

struct Server {
    toolbox: Toolbox,
    executor: Executor,
}

pub async fn main(args: McpArgs) -> Exit {
    let mut settings = Settings::load(args.choices)?;
    // Some agents start their servers with a bare environment, and with it goes the way to their tmux.
    if settings.tmux().socket.is_none() && !settings.env.contains_key("TMUX") {
        settings.choices.socket = system::parent_variable("TMUX").and_then(|tmux| socket_in(&tmux));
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
        Ok(ListToolsResult::with_all_items(self.toolbox.granted.iter().map(tool).collect()))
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
