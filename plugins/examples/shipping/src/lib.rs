//! Quotes the price of a parcel. It shows state, a tool, and an envelope with a claim.

mod declaration;
mod rates;
#[cfg(test)]
mod tests;

use baton::{Claim, Envelope, Outcome, Prompt, ROUTER, Reject, Result, Turn, Verdict, json};
use serde::{Deserialize, Serialize};

baton::agent! {
    identity: declaration::identity,
    scope: declaration::scope,
    transfers: declaration::transfers,
    accept: accept,
    handle: handle,
}

/// What is known of the parcel so far. It is the state, an envelope's inputs and the tool's
/// arguments.
#[derive(Default, Serialize, Deserialize)]
struct Parcel {
    country: Option<String>,
    grams: Option<u32>,
}

fn accept(envelope: &Envelope) -> Result<(), Reject> {
    match envelope.inputs.get("country").and_then(|country| country.as_str()) {
        Some(country) if rates::find(country).is_none() => {
            Err(Reject::new("inputs.country", format!("We ship only to {}.", rates::countries())))
        }
        _ => Ok(()),
    }
}

fn handle(turn: &Turn) -> Result<Outcome> {
    turn.remember(|parcel: &mut Parcel| {
        if parcel.country.is_none() {
            *parcel = Parcel { grams: parcel.grams, ..turn.read_inputs()?.unwrap_or_default() };
        }
        if let Some(task) = turn.envelope.as_ref().filter(|_| turn.delegated) {
            parcel.learn(&task.task);
            return Ok(parcel.quote().map_or_else(Outcome::needs_decision, Outcome::completed));
        }
        if turn.allowed("model") {
            return turn.steps(parcel, |_| prompt());
        }
        by_rules(turn, parcel)
    })
}

fn prompt() -> Prompt<'static, Parcel> {
    let parameters = json!({
        "type": "object",
        "required": ["country", "grams"],
        "properties": {"country": {"type": "string"}, "grams": {"type": "integer"}},
    });
    Prompt::new("You quote parcels sent from Germany. Take every price from the quote tool.")
        .step_tool("quote", "Prices one parcel.", parameters, |parcel, asked: Parcel| {
            *parcel = asked;
            Ok(parcel.quote()?)
        })
}

fn by_rules(turn: &Turn, parcel: &mut Parcel) -> Result<Outcome> {
    if turn.rejection.is_some() {
        return Ok(Outcome::reply("I could not pass that on. I can only quote a parcel myself."));
    }
    let said = turn.message.to_lowercase();
    if said.len() < 25 && ["thank", "bye"].iter().any(|word| said.contains(word)) {
        return Ok(Outcome::done("You are welcome."));
    }
    let learnt = parcel.learn(&said);
    let placed = turn.place(&turn.message)?;
    let ours = learnt || ["send", "ship", "postage"].iter().any(|word| said.contains(word));
    Ok(match placed.verdict {
        Verdict::Transfer if placed.to != ROUTER => {
            Outcome::transfer(placed.to, parcel.handover(&turn.message))
        }
        verdict if ours || verdict == Verdict::Mine => {
            Outcome::reply(parcel.quote().unwrap_or_else(|question| question))
        }
        _ => Outcome::transfer(ROUTER, None),
    })
}

impl Parcel {
    /// Takes a country and a weight from `text`, and says whether it had either.
    fn learn(&mut self, text: &str) -> bool {
        let (rate, grams) = (rates::find(text), rates::grams(text));
        self.country = rate.map(|rate| rate.country.into()).or(self.country.take());
        self.grams = grams.or(self.grams);
        rate.is_some() || grams.is_some()
    }

    /// The quote, or what must be asked before there can be one.
    fn quote(&self) -> Result<String, String> {
        let rate = self.country.as_deref().and_then(rates::find);
        let rate = rate.ok_or_else(|| format!("Where to? We ship to {}.", rates::countries()))?;
        self.grams.and_then(|grams| rate.quote(grams)).ok_or_else(|| {
            format!("How heavy is it? We take up to {} kg.", rates::MAX_GRAMS / 1000)
        })
    }

    fn handover(&self, message: &str) -> Envelope {
        let question: String = message.chars().take(400).collect();
        let envelope = Envelope::new(format!("Answer a question about a parcel: {question}"))
            .constraint("Do not book anything: the user has only asked for a quote.")
            .done_when("The user's question about the parcel is answered.")
            .claims(self.quote().map(|quote| Claim::observed(quote, "the rate card")))
            .not_checked(["What is in the parcel, and what it is worth."]);
        match &self.country {
            Some(country) => envelope.input("country", country.as_str()),
            None => envelope,
        }
    }
}
