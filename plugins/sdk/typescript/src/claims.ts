import type { Claim } from "./wire/envelope.js";

/** How far ahead of this host's clock an honest claim can be dated. */
const CLOCK_SKEW_MS = 60_000;

function now(): string {
  return `${new Date().toISOString().slice(0, 19)}Z`;
}

/** A claim that the agent has just read from `source`, with full confidence. */
export function observed(claim: string, source: string, caveats: string[] = []): Claim {
  return { claim, basis: "observed", confidence: 1, source, checked_at: now(), caveats };
}

/** A claim that the agent has just worked out, with a confidence from 0 to 1. */
export function inferred(
  claim: string,
  source: string,
  confidence: number,
  caveats: string[] = [],
): Claim {
  return { claim, basis: "inferred", confidence, source, checked_at: now(), caveats };
}

export function isWeak(claim: Claim, minConfidence: number): boolean {
  return claim.confidence < minConfidence;
}

/** A claim dated in the future is stale too, or its sender could keep it fresh for ever. */
export function isStale(claim: Claim, maxAgeMs: number): boolean {
  const age = Date.now() - Date.parse(claim.checked_at);
  return !(age <= maxAgeMs && age >= -CLOCK_SKEW_MS);
}
