import { HostError } from "../link.js";
import type { Identity } from "../wire/declaration.js";
import type { TurnDocument } from "../wire/turn.js";

/** Puts an outcome's facts in the next turn's context, unless the application has said otherwise. */
export function keepFacts(
  next: TurnDocument,
  author: Identity,
  facts: Record<string, unknown>,
): void {
  const context = new Map(Object.entries(next.context ?? {}));
  const authors = new Map(Object.entries(next.shared_by ?? {}));
  for (const [key, value] of Object.entries(facts)) {
    if (!author.needs?.share?.includes(key))
      throw new HostError("denied", `${key} is not in needs.share`);
    if (context.has(key) && !authors.has(key)) continue;
    if (value === null) {
      context.delete(key);
      authors.delete(key);
    } else {
      context.set(key, value);
      authors.set(key, author.name);
    }
  }
  next.context = Object.fromEntries(context);
  next.shared_by = Object.fromEntries(authors);
}
