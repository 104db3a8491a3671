import { toJson } from "./link.js";
import { checkOptions, type OptionKinds } from "./options.js";
import { prepare, type Schema, warm } from "./schema.js";
import type { Identity, Needs } from "./wire/declaration.js";

/** What an agent and a guard both say of themselves. */
export interface IdentityOptions {
  /** Lower-case letters, digits and hyphens. */
  name: string;
  version?: string;
  description?: string;
  vendor?: string;
  /** The rights to ask for. The module imports no capability that is not listed here. */
  needs?: Needs;
  /** The schema of the operator's settings. */
  config?: Schema;
  /** Further schemas that calls use, such as the state's. They are prepared once, and not in every call. */
  warm?: readonly Schema[];
}

export const IDENTITY_KINDS: OptionKinds<IdentityOptions> = {
  name: ["string"],
  version: ["string"],
  description: ["string"],
  vendor: ["string"],
  needs: ["object"],
  config: ["object", "function"],
  warm: ["array"],
};

const NEED_KINDS: OptionKinds<Needs> = {
  model: ["boolean"],
  kv: ["boolean"],
  http: ["array"],
  secrets: ["array"],
  context: ["array"],
  tools: ["array"],
  delegate: ["array"],
  attachments: ["array"],
  share: ["array"],
};

/** Returns the answer of `baton_describe`, and prepares the schemas. */
export function writeIdentity(
  options: IdentityOptions,
  implied: Pick<Needs, "model" | "tools"> = {},
): string {
  const { name, version, description, vendor, needs = {}, config } = options;
  checkOptions("needs", needs, NEED_KINDS);
  for (const [index, schema] of (options.warm ?? []).entries()) warm(`warm[${index}]`, schema);
  const tools = implied.tools?.length
    ? [...new Set([...(needs.tools ?? []), ...implied.tools])]
    : needs.tools;
  return toJson({
    name,
    version,
    description,
    vendor,
    needs: { ...needs, model: needs.model ?? implied.model, tools },
    config: config && prepare("the config", config),
  } satisfies Identity);
}
