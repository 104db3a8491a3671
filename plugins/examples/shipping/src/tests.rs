use baton::testing::{Host, calls, mine, replies, says, theirs};
use baton::{Envelope, json};

use crate::{AGENT, rates};

const QUOTE: &str = "2.5 kg to Norway costs EUR 21.90 and takes 5 working days.";

#[test]
fn asks_for_what_is_missing_then_hands_on_what_it_knows() {
    let mut host = Host::new(AGENT);
    host.imports.place = mine("quotes");
    assert!(host.say("I need a quote").text.starts_with("Where to?"));
    assert!(host.say("norway").text.starts_with("How heavy"));
    assert!(host.say("45 kg").text.contains("up to 30 kg"));
    assert_eq!(host.say("box 7 is 2,5kg").text, QUOTE);

    host.imports.place = theirs("customs");
    let outcome = host.say("is there duty?");
    assert_eq!(outcome.to, "customs");
    assert_eq!(outcome.envelope["inputs"], json!({"country": "Norway"}));
    assert_eq!(outcome.envelope["claims"][0]["claim"], QUOTE);
}

#[test]
fn lets_go_of_anything_else() {
    assert_eq!(Host::new(AGENT).say("tell me a joke").to, baton::ROUTER);
}

#[test]
fn the_models_tool_keeps_the_parcel() {
    let mut host = Host::new(AGENT);
    let parcel = json!({"country": "Norway", "grams": 2500});
    host.imports.model = replies([calls("quote", &parcel.to_string()), says(QUOTE)]);
    assert_eq!(host.say("2.5 kg to Norway?").state, Some(parcel));
}

#[test]
fn answers_a_task_for_a_country_that_it_serves() {
    let mut host = Host::new(AGENT);
    let task = |country| Envelope::new("Quote 2500 g.").input("country", country);
    assert_eq!(host.receive(task("Peru")).unwrap_err().field, "inputs.country");
    host.receive(task("Norway")).unwrap();
    host.turn.delegated = true;
    assert_eq!(host.say("").result["value"], QUOTE);
}

#[test]
fn reads_weights() {
    for (text, grams) in [("800g", Some(800)), ("2 lbs", Some(907)), ("3 goats", None), ("7", None)]
    {
        assert_eq!(rates::grams(text), grams, "{text}");
    }
}
