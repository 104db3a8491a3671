import { View } from "./json";

/** How far ahead of this host's clock an honest claim can be dated, in milliseconds. */
const CLOCK_SKEW = 60_000;

/** A fact that the sender passes on, with how far it can be trusted. */
export class Claim extends View {
  /** A claim that the agent has just read from a source, with full confidence. */
  static observed(claim: string, source: string, caveats: string[] = []): Claim {
    const made = Claim.inferred(claim, source, 1, caveats);
    made.json.set("basis", "observed");
    return made;
  }

  /** A claim that the agent has just worked out, with a confidence from 0 to 1. */
  static inferred(claim: string, source: string, confidence: f64, caveats: string[] = []): Claim {
    const made = new Claim();
    made.json.set("claim", claim).set("basis", "inferred").set("confidence", confidence);
    made.json.set("source", source).set("caveats", caveats);
    return made.dated(new Date(Date.now()).toISOString().slice(0, 19) + "Z");
  }

  get claim(): string {
    return this.string("claim");
  }

  /** "observed" or "inferred". */
  get basis(): string {
    return this.string("basis");
  }

  get confidence(): f64 {
    return this.number("confidence");
  }

  get source(): string {
    return this.string("source");
  }

  /** In RFC 3339. */
  get checkedAt(): string {
    return this.string("checked_at");
  }

  get caveats(): string[] {
    return this.strings("caveats");
  }

  /** Says that it was checked at another time than now. */
  dated(checkedAt: string): Claim {
    this.json.set("checked_at", checkedAt);
    return this;
  }

  isWeak(minimum: f64): bool {
    return this.confidence < minimum;
  }

  /** A claim dated in the future is stale too, or its sender could keep it fresh for ever. */
  isStale(maxAgeMilliseconds: i64): bool {
    const age = Date.now() - Date.fromString(this.checkedAt.toUpperCase()).getTime();
    return age > maxAgeMilliseconds || age < -CLOCK_SKEW;
  }
}
