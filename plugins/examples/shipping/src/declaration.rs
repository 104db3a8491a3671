use baton::{Identity, Needs, Scope, Transfers, json};

pub fn identity() -> Identity {
    Identity {
        name: "shipping".into(),
        version: env!("CARGO_PKG_VERSION").into(),
        description: "What it costs to send a parcel, and how long it takes.".into(),
        vendor: "Baton examples".into(),
        needs: Needs { model: true, ..Needs::default() },
        ..Identity::default()
    }
}

pub fn scope() -> Scope {
    let examples = [
        "how much does it cost to send a parcel?",
        "what does it cost to send 2 kg to Norway?",
        "price to ship a 5 kg box to Canada",
        "I want to send a parcel to Japan",
        "quote me the postage for a heavy box",
        "what is the postage for 800 g to France?",
        "what are your shipping rates?",
        "shipping price for a small package",
        "how many days does shipping to Switzerland take?",
        "what is the heaviest parcel I can send?",
        "can I ship a box abroad?",
        "I need a shipping quote",
    ];
    Scope::new()
        .topic("quotes", "The price and duration of sending a parcel", examples)
        .accepts(json!({"type": "object", "properties": {"country": {"type": "string"}}}))
}

pub fn transfers() -> Transfers {
    let customs = [
        "will there be customs duty to pay?",
        "how much import tax is due on goods worth 200 euros?",
        "does the recipient pay import VAT?",
        "what are the customs fees?",
        "is a gift free of import duty?",
        "estimate the duty and import tax",
    ];
    let tracking = [
        "track my parcel",
        "where is my package now?",
        "has my parcel been delivered yet?",
        "look up this tracking number",
        "the tracking has not moved, where is it?",
        "has the package been delivered?",
    ];
    Transfers::done_when("The user has their quote, and has thanked us or said goodbye.")
        .to("customs", "Import duty and tax", customs)
        .to("tracking", "Where a parcel is that has been sent", tracking)
}
