// `baton build` checks no types, so what a vendor passes is checked here.

type Kind = "string" | "boolean" | "number" | "function" | "array" | "object";

/** For each option, the kinds of value that it takes. */
export type OptionKinds<Options> = Record<keyof Options, readonly Kind[]>;

export function kindOf(value: unknown): string {
  if (value === null) return "null";
  return Array.isArray(value) ? "array" : typeof value;
}

/** Throws unless `options` has the required keys, only known keys, and values of their kinds. */
export function checkOptions(
  owner: string,
  options: unknown,
  kinds: Record<string, readonly string[]>,
  required: readonly string[] = [],
): void {
  if (kindOf(options) !== "object") {
    throw new TypeError(`${owner} takes an object of options, and got ${kindOf(options)}`);
  }
  const given = options as Record<string, unknown>;
  for (const [key, value] of Object.entries(given)) {
    const allowed = Object.hasOwn(kinds, key) ? kinds[key] : undefined;
    if (!allowed) {
      throw new TypeError(
        `${owner} has no option "${key}"; it has ${Object.keys(kinds).join(", ")}`,
      );
    }
    if (value !== undefined && !allowed.includes(kindOf(value))) {
      throw new TypeError(
        `${owner}: "${key}" must be of type ${allowed.join(" or ")}, and is ${kindOf(value)}`,
      );
    }
  }
  for (const key of required) {
    if (!given[key]) throw new TypeError(`${owner} needs the option "${key}"`);
  }
}
