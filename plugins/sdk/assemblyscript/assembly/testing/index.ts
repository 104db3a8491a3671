// Runs an agent against a scripted host, under run-tests.mjs. Everything crosses as JSON. The real
// host's classifier, envelope checks and limits are not here: `baton test` applies those.

import { Json } from "../json";
import { readPending, utf8 } from "../link";
import { open } from "./baton_test";

export { Files } from "./files";
export { GuardHost } from "./guard";
export { Host } from "./host";
export { calls, mine, ok, refused, says, theirs } from "./replies";

/** Fails the test unless two values, of any kind that `Json.from` takes, are equal. */
export function same<Got, Want>(got: Got, want: Want, what: string = "the value"): void {
  const left = Json.from(got);
  const right = Json.from(want);
  if (!left.equals(right))
    throw new Error(`${what} is ${left.toString()}, not ${right.toString()}`);
}

/** Reads a JSON file, by its path from where the tests are run. */
export function fixture(path: string): Json {
  const bytes = utf8(path);
  return readPending(open(changetype<usize>(bytes), bytes.byteLength));
}
