import { Json, View } from "./json";
import { json } from "./parse";

/** The transfer target that lets the host's router choose. It needs no declaration. */
export const ROUTER = "router";
/** The transfer target that escalates to a person. It needs no declaration. */
export const HUMAN = "human";

/** Who a plugin is, and what it needs. It gets those rights that the operator also grants. */
export class Identity extends View {
  constructor(name: string, version: string = "", description: string = "") {
    super();
    this.json.set("name", name).set("needs", Json.object());
    if (version != "") this.json.set("version", version);
    if (description != "") this.json.set("description", description);
  }

  vendor(vendor: string): Identity {
    this.json.set("vendor", vendor);
    return this;
  }

  /** Sets the JSON Schema for the operator's settings. */
  config(schema: string): Identity {
    this.json.set("config", json(schema));
    return this;
  }

  needsModel(): Identity {
    return this.need("model", true);
  }

  needsKv(): Identity {
    return this.need("kv", true);
  }

  /** Asks for URL prefixes, or `{{config:KEY}}` for one from the operator's settings. */
  needsHttp(prefixes: string[]): Identity {
    return this.need("http", prefixes);
  }

  /** Asks for secrets, which a header names as `{{secret:NAME}}`. */
  needsSecrets(names: string[]): Identity {
    return this.need("secrets", names);
  }

  /** Asks for keys of what the calling application says of the user, and of shared facts. */
  needsContext(keys: string[]): Identity {
    return this.need("context", keys);
  }

  /** Asks for tools, named `server/tool`. */
  needsTools(names: string[]): Identity {
    return this.need("tools", names);
  }

  needsDelegates(roles: string[]): Identity {
    return this.need("delegate", roles);
  }

  /** Asks to read and create files of media types such as "application/pdf" or "image/png". */
  needsAttachments(types: string[]): Identity {
    return this.need("attachments", types);
  }

  /** Asks for keys for `Turn.share`. */
  needsShare(keys: string[]): Identity {
    return this.need("share", keys);
  }

  private need<T>(key: string, value: T): Identity {
    this.json.get("needs").set(key, value);
    return this;
  }
}

/** Which requests are an agent's own. It needs three examples or more in all. */
export class Scope extends View {
  /** Adds a kind of request, with messages as users would write them. */
  topic(topic: string, description: string, examples: string[]): Scope {
    const entry = Json.object().set("topic", topic).set("description", description);
    this.json.append("topics", [entry.set("examples", examples)]);
    return this;
  }

  /** Sets the JSON Schema for the inputs of envelopes sent to this agent. */
  accepts(schema: string): Scope {
    this.json.set("accepts", json(schema));
    return this;
  }
}

/** Where other requests go, and when the agent is finished. */
export class Transfers extends View {
  constructor(done: string, otherwise: string = ROUTER) {
    super();
    this.json.set("otherwise", otherwise).set("done", done);
  }

  /** Adds a row that sends some requests to a role, which the host resolves to an agent. */
  to(role: string, when: string, examples: string[] = []): Transfers {
    const row = Json.object().set("when", when).set("examples", examples).set("to", role);
    this.json.append("transfers", [row]);
    return this;
  }
}
