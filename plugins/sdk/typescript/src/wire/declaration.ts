// The types in this folder are the ABI's documents, with their keys exactly as they cross.

/** A JSON Schema, of draft 2020-12 unless its `$schema` names an earlier one. */
export type JsonSchema = { readonly [keyword: string]: unknown };

/** One of the known values, or one that a later host adds. */
export type Open<Known extends string> = Known | (string & {});

/** The rights that a plugin asks for. It gets those that the operator also grants. */
export interface Needs {
  model?: boolean;
  kv?: boolean;
  /** URL prefixes, or `{{config:KEY}}` for a prefix from the operator's settings. */
  http?: readonly string[];
  /** Names to use as `{{secret:NAME}}` in a header. */
  secrets?: readonly string[];
  /** Keys of what the calling application says of the user, and of shared facts. */
  context?: readonly string[];
  /** The operator's tools, each as `server/tool`. */
  tools?: readonly string[];
  /** Roles to give tasks to. */
  delegate?: readonly string[];
  /** The media types of the files to read and create, such as `application/pdf` or `image/*`. */
  attachments?: readonly string[];
  /** Keys for `turn.share`. */
  share?: readonly string[];
}

export interface Identity {
  name: string;
  version?: string;
  description?: string;
  vendor?: string;
  needs?: Needs;
  config?: JsonSchema;
}

/** One kind of request that is the agent's own. */
export interface Topic {
  topic: string;
  description: string;
  examples?: readonly string[];
}

export interface Scope {
  topics: readonly Topic[];
  accepts?: JsonSchema;
}

/** One row of the transfer table. `to` is a role, which the host resolves to an agent. */
export interface Handoff {
  to: string;
  when: string;
  examples?: readonly string[];
}

export interface Transfers {
  transfers: readonly Handoff[];
  otherwise: string;
  done: string;
}
