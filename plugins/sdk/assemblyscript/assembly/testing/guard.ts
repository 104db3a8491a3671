import { Attachment } from "../attachment";
import { Envelope } from "../envelope";
import { Guard, GuardAnswer } from "../guard";
import { HttpRequest } from "../http";
import { ToolRequest } from "../imports";
import { Json, view } from "../json";
import { Link } from "../link";
import { Imports, copy, enclose } from "./imports";

/** Tries a guard, which has at first been granted nothing. Each method gives it one input. */
export class GuardHost extends Imports {
  /** The `agent` of each input, and the operator's settings. */
  agent: string = "agent";
  config: Json = new Json();

  constructor(private guard: Guard) {
    super();
  }

  /** Grants an import, as `Host.script` does. */
  script(name: string, replies: Json[]): GuardHost {
    this.scripts.set(name, replies);
    return this;
  }

  message(text: string, data: Json = new Json(), files: Attachment[] = []): GuardAnswer {
    return this.check("message", enclose(Json.object().set("text", text), data, files));
  }

  reply(text: string, data: Json = new Json(), files: Attachment[] = []): GuardAnswer {
    return this.check("reply", enclose(Json.object().set("text", text), data, files));
  }

  envelope(to: string, envelope: Envelope): GuardAnswer {
    return this.check("envelope", Json.object().set("to", to).set("envelope", envelope));
  }

  tool(name: string, args: Json = Json.object()): GuardAnswer {
    return this.check("tool", Json.object().set("request", new ToolRequest(name, args)));
  }

  http(request: HttpRequest): GuardAnswer {
    return this.check("http", Json.object().set("request", request));
  }

  private check(at: string, input: Json): GuardAnswer {
    input.set("at", at).set("agent", this.agent).set("config", this.config);
    return view<GuardAnswer>(copy(this.guard.answer(copy(this.begin(input)), new Link(this))));
  }
}
