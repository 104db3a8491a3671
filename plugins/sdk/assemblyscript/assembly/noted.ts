import { Json } from "./json";
import { Outcome } from "./outcome";

/** What a handler and its tools have put aside for the outcome that ends the call. */
export class Noted {
  facts: Json = new Json();
  files: string[] = [];
  data: Json = new Json();

  /** An outcome's own data replaces what was noted. */
  addTo(outcome: Outcome): void {
    if (outcome.kind == "result" || outcome.kind == "error") return;
    if (!this.facts.isNull) outcome.json.set("share", this.facts);
    if (this.files.length > 0) outcome.json.set("attachments", this.files);
    if (!this.data.isNull && outcome.data.isNull) outcome.withData(this.data);
  }
}
