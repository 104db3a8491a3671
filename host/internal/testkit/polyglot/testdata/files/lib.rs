use baton::{Identity, Needs, Outcome, Prompt, Result, ToolOutput, Turn, Value};

baton::agent! { identity: identity, handle: handle }

const MOST: usize = 750 << 10;

fn identity() -> Identity {
    let needs = Needs {
        model: true,
        tools: vec!["air/seat_map".into()],
        attachments: vec!["application/octet-stream".into(), "text/plain".into()],
        share: vec!["size".into(), "seat".into()],
        ..Needs::default()
    };
    Identity { name: "rust".into(), needs, ..Identity::default() }
}

fn copy(turn: &Turn) -> Result<ToolOutput> {
    let file = &turn.attachments[0];
    let whole = turn.read_attachment(&file.id)?;
    let range = turn.read_attachment_range(&file.id, 5, 600_000)?;
    for part in [&whole[..MOST], &whole[whole.len() - MOST..], &range] {
        turn.attach(&turn.create_attachment("part", &file.r#type, part)?.id);
    }
    turn.share("size", whole.len());
    turn.show(turn.data.clone());
    Ok(ToolOutput::with_files("copied", [turn.create_attachment("note", "text/plain", "A note.")?]))
}

fn handle(turn: &Turn) -> Result<Outcome> {
    let prompt = Prompt::new("Copy.")
        .tool("copy", "Copy parts of the file.", Value::Null, |()| copy(turn))
        .mcp_tool("seat_map", "air/seat_map", |reply| turn.share("seat", reply.structured.clone()));
    turn.ask(&prompt)
}
