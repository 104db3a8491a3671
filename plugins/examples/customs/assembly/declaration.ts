import { Identity, Scope, Transfers } from "../../../sdk/assemblyscript/assembly";

export const identity = new Identity(
  "customs",
  "1.0.0",
  "Estimates import duty and tax on a parcel.",
)
  .vendor("Baton examples")
  .needsModel();

export const scope = new Scope()
  .topic("duty", "Import duty and tax on goods sent abroad", [
    "will there be customs duty to pay?",
    "how much duty is due on goods worth 300 euros?",
    "what is the import tax in Norway?",
    "does the recipient pay import VAT?",
    "what are the customs fees?",
    "estimate the duty and import tax",
    "is a gift free of import duty?",
    "what will customs charge on goods worth 80 euros?",
    "is there a duty-free allowance?",
    "how is import VAT worked out by customs?",
  ])
  .accepts(
    '{"type":"object","properties":{"country":{"type":"string"},"euros":{"type":"number"}}}',
  );

export const transfers = new Transfers(
  "The user has their estimate, and has thanked us or said goodbye.",
)
  .to("shipping", "The price of sending a parcel", [
    "how much does it cost to send a parcel?",
    "what are your shipping rates?",
    "I need a shipping quote",
    "quote me the postage for a 2 kg box",
    "what does postage cost for a heavy box?",
    "price of shipping to send a 5 kg box",
  ])
  .to("tracking", "Where a parcel is that has been sent", [
    "track my parcel",
    "where is my package now?",
    "has my parcel been delivered yet?",
    "track the package with this tracking number",
    "the tracking has not moved, where is it?",
    "has the package been delivered?",
  ]);
