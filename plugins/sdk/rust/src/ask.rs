use serde::de::DeserializeOwned;

use crate::{
    ChatMessage, Function, FunctionCall, ModelRequest, Outcome, Result, Role, Tool, ToolOutput,
    ToolReply, Turn, Value, json, wire,
};

const DEFAULT_MAX_CALLS: u32 = 6;

type Run<'a, S> = Box<dyn Fn(&Turn, &mut S, &str) -> Result<ToolOutput> + 'a>;

/// What an agent tells the model. The host adds the conversation, the agent's declaration and
/// envelope, and the tools with which the model transfers or finishes.
///
/// `S` is the state that its tools may change, in [`Turn::steps`].
pub struct Prompt<'a, S = ()> {
    request: ModelRequest,
    runs: Vec<Run<'a, S>>,
    max_calls: u32,
}

impl<'a, S> Prompt<'a, S> {
    /// A prompt with these instructions, and no tools yet.
    pub fn new(system: impl Into<String>) -> Self {
        let request = ModelRequest { system: system.into(), transfers: true, ..Default::default() };
        Self { request, runs: Vec::new(), max_calls: DEFAULT_MAX_CALLS }
    }

    /// Sends the model's text to the user as it comes.
    pub fn stream(mut self) -> Self {
        self.request.stream = true;
        self
    }

    /// Bounds the tool loop, which otherwise stops after six model calls.
    pub fn max_calls(self, max_calls: u32) -> Self {
        Self { max_calls, ..self }
    }

    /// Offers a tool. `parameters` is a JSON Schema for `A`, or null for no arguments. It guides
    /// the model but does not bind it, so `run` must check what it gets. The model reads an error
    /// as text, and can try again.
    pub fn tool<A: DeserializeOwned, O: Into<ToolOutput>>(
        self,
        name: &str,
        description: &str,
        parameters: Value,
        run: impl Fn(A) -> Result<O> + 'a,
    ) -> Self {
        self.step_tool(name, description, parameters, move |_, arguments| run(arguments))
    }

    /// Offers a [`tool`](Self::tool) that can change the state.
    pub fn step_tool<A: DeserializeOwned, O: Into<ToolOutput>>(
        mut self,
        name: &str,
        description: &str,
        parameters: Value,
        run: impl Fn(&mut S, A) -> Result<O> + 'a,
    ) -> Self {
        let parameters = match parameters {
            Value::Null => json!({"type": "object", "properties": {}}),
            schema => schema,
        };
        let function = Function { name: name.into(), description: description.into(), parameters };
        self.request.tools.push(Tool { r#type: "function".into(), function, ..Tool::default() });
        self.runs
            .push(Box::new(move |_, state, text| run(state, arguments(text)?).map(Into::into)));
        self
    }

    /// Offers the operator's tool `server/tool` under a name, with the description and the schema of
    /// its server. The model gets its files too. `on_reply` runs after each call that succeeds, for
    /// example to [`share`](Turn::share) a fact.
    pub fn mcp_tool(
        mut self,
        name: &str,
        server_tool: &'a str,
        on_reply: impl Fn(&ToolReply) + 'a,
    ) -> Self {
        let function = Function { name: name.into(), ..Function::default() };
        self.request.tools.push(Tool {
            r#type: "function".into(),
            function,
            describes: server_tool.into(),
        });
        self.runs.push(Box::new(move |turn, _, text| {
            let given: Option<serde_json::Map<String, Value>> = arguments(text)?;
            let reply = turn.call_tool(server_tool, given.unwrap_or_default().into())?;
            if !reply.is_error {
                on_reply(&reply);
            }
            Ok(reply.into())
        }));
        self
    }

    fn run(&self, turn: &Turn, state: &mut S, call: &FunctionCall) -> Result<ToolOutput> {
        match self.request.tools.iter().position(|tool| tool.function.name == call.name) {
            Some(index) => self.runs[index](turn, state, &call.arguments),
            None => Err(format!("there is no tool named {:?} at this step", call.name).into()),
        }
    }

    /// Calls the model once, and runs the tools that it asks for. `None` means "go on".
    fn round(&self, turn: &Turn, state: &mut S, so_far: &mut Exchange) -> Result<Option<Outcome>> {
        if so_far.calls >= self.max_calls {
            let advice = "simplify the tools, or raise Prompt::max_calls";
            let calls = so_far.calls;
            return Err(
                format!("the model was still calling tools after {calls} calls; {advice}").into()
            );
        }
        so_far.calls += 1;
        let last_round = so_far.calls > 1 && so_far.calls == self.max_calls;
        let append = so_far.messages.clone();
        let request = ModelRequest { append, last_round, ..self.request.clone() };
        let reply = turn.model(&request)?;
        if reply.outcome.is_some() {
            return Ok(reply.outcome);
        }
        if reply.message.tool_calls.is_empty() {
            return Err("the host gave neither an outcome nor a tool call".into());
        }
        so_far.messages.push(reply.message.clone());
        for call in reply.message.tool_calls {
            if is_host_tool(&call.function.name) {
                continue;
            }
            let answer = match self.run(turn, state, &call.function) {
                Ok(ToolOutput::End(outcome)) => return Ok(Some(*outcome)),
                Ok(ToolOutput::Reply(reply)) => reply.into_message(),
                Ok(ToolOutput::Text(text)) => ChatMessage::new(Role::Tool, text),
                Err(error) => ChatMessage::new(Role::Tool, format!("error: {error}")),
            };
            so_far.messages.push(ChatMessage { tool_call_id: call.id, ..answer });
        }
        Ok(None)
    }
}

#[derive(Default)]
struct Exchange {
    calls: u32,
    messages: Vec<ChatMessage>,
}

/// Models write "no arguments" as an empty text or an empty object, and `()` reads only null.
fn arguments<A: DeserializeOwned>(text: &str) -> Result<A> {
    let read = |text: &str| wire::decode("the arguments", text.as_bytes());
    match text.trim() {
        "" | "{}" => read("{}").or_else(|error| read("null").map_err(|_| error)),
        text => read(text),
    }
}

/// The host answers calls of these itself, on the next request.
fn is_host_tool(name: &str) -> bool {
    name.starts_with("transfer_to_") || name == "finish" || name == "return_result"
}

impl Turn {
    /// Lets the model answer the turn, running the prompt's tools until the model replies,
    /// transfers or finishes. Noticing a change of topic costs no extra call. It fails if the
    /// model cannot be reached, or never stops.
    pub fn ask(&self, prompt: &Prompt<'_>) -> Result<Outcome> {
        let mut exchange = Exchange::default();
        loop {
            if let Some(outcome) = prompt.round(self, &mut (), &mut exchange)? {
                return Ok(outcome);
            }
        }
    }

    /// [`ask`](Self::ask) for an agent whose prompt and tools follow its state. It calls `current`
    /// before each model call, so a tool that moves the state takes effect within the same turn.
    pub fn steps<'a, S>(
        &self,
        state: &mut S,
        current: impl Fn(&S) -> Prompt<'a, S>,
    ) -> Result<Outcome> {
        let mut exchange = Exchange::default();
        loop {
            if let Some(outcome) = current(state).round(self, state, &mut exchange)? {
                return Ok(outcome);
            }
        }
    }
}
