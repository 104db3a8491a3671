import { type Awaitable, type ExportName, HostError, type Link } from "../link.js";
import type {
  AttachmentRequest,
  Capability,
  HttpReply,
  HttpRequest,
  KvRequest,
  LogLevel,
  Match,
  ModelReply,
  ModelRequest,
  ToolReply,
  ToolRequest,
} from "../wire/calls.js";
import type { Needs } from "../wire/declaration.js";
import type { Envelope, TaskResult } from "../wire/envelope.js";
import { counted, type Files, openFile, serveAttachment } from "./files.js";
import { checkHttp, checkTool, GRANTABLE, isNeeded } from "./needs.js";
import { serveKv } from "./store.js";

/** Answers one import. Throw a `HostError` to refuse the call; any other exception fails the test. */
export type Script<Request, Reply> = (request: Request) => Awaitable<Reply>;

interface DelegatedTask {
  to: string;
  envelope: Envelope;
}

/** An import that has no script is denied, and left out of `can`. */
export interface Scripts {
  /** Without it, every text is "unsure". */
  match?: Script<string, Match>;
  model?: Script<ModelRequest, ModelReply>;
  /** It serves `fetch` too. */
  http?: Script<HttpRequest, HttpReply>;
  tool?: Script<ToolRequest, ToolReply>;
  delegate?: Script<DelegatedTask, TaskResult>;
  /** The plugin's storage. */
  kv?: Map<string, unknown>;
}

const DENIED_TO_GUARDS: Capability[] = ["emit", "match", "delegate"];

/** Serves the imports during one call of a plugin, and records what happened. */
export class ScriptedLink implements Link {
  readonly calls: Capability[] = [];
  readonly logs: { level: LogLevel; message: string }[] = [];
  emitted: string = "";
  /** Exceptions of the scripts, such as failed assertions, which the plugin must not be able to swallow. */
  readonly mistakes: unknown[] = [];
  readonly #scripts: Scripts & { files: Files };
  readonly #needs: Needs;
  readonly #config: Record<string, unknown>;
  readonly #export: ExportName;

  constructor(
    scripts: Scripts & { files: Files },
    needs: Needs,
    config: Record<string, unknown>,
    name: ExportName,
  ) {
    this.#scripts = scripts;
    this.#needs = needs;
    this.#config = config;
    this.#export = name;
  }

  get can(): string[] {
    return GRANTABLE.filter(
      (each) =>
        isNeeded(this.#needs, each) &&
        (each === "attachment" || this.#scripts[each]) &&
        this.#reaches(each),
    );
  }

  explain(error: unknown): string {
    return (error instanceof Error && error.stack) || String(error);
  }

  call(capability: Capability, request: string): Promise<string> | undefined {
    this.calls.push(capability);
    if (GRANTABLE.some((each) => each === capability && !isNeeded(this.#needs, each)))
      return undefined;
    return this.#serve(capability, JSON.parse(request)).then(
      (ok) => JSON.stringify({ ok }),
      (error) => {
        if (error instanceof HostError)
          return JSON.stringify({ error: { code: error.code, message: error.message } });
        this.mistakes.push(error);
        return JSON.stringify({
          error: { code: "unavailable", message: "the test's script threw" },
        });
      },
    );
  }

  #reaches(capability: Capability): boolean {
    if (this.#export === "guard") return !DENIED_TO_GUARDS.includes(capability);
    return this.#export === "handle" || capability === "log";
  }

  #script<Name extends keyof Scripts>(name: Name): NonNullable<Scripts[Name]> {
    const script = this.#scripts[name];
    if (!script)
      throw new HostError("denied", `${name} is not granted: the TestHost has no script for it`);
    return script;
  }

  async #serve(capability: Capability, request: unknown): Promise<unknown> {
    if (!this.#reaches(capability))
      throw new HostError("denied", `${this.#export} cannot call ${capability}`);
    switch (capability) {
      case "log":
        this.logs.push(request as { level: LogLevel; message: string });
        return {};
      case "emit":
        this.emitted += (request as { text: string }).text;
        return {};
      case "match":
        return (
          this.#scripts.match?.((request as { text: string }).text) ?? {
            verdict: "unsure",
            confidence: 0,
          }
        );
      case "model":
        return this.#model(request as ModelRequest);
      case "http":
        checkHttp(this.#needs, this.#config, request as HttpRequest);
        return this.#script("http")(request as HttpRequest);
      case "kv":
        return serveKv(this.#script("kv"), request as KvRequest);
      case "tool":
        checkTool(this.#needs, (request as ToolRequest).name);
        return counted(this.#needs, await this.#script("tool")(request as ToolRequest));
      case "delegate":
        return this.#delegate((request as { tasks: DelegatedTask[] }).tasks);
      case "attachment":
        return serveAttachment(this.#scripts.files, this.#needs, request as AttachmentRequest);
    }
  }

  async #model(request: ModelRequest): Promise<ModelReply> {
    for (const { attachments = [] } of [...(request.messages ?? []), ...(request.append ?? [])]) {
      for (const id of attachments) openFile(this.#scripts.files, this.#needs, id);
    }
    const reply = await this.#script("model")(request);
    if (!request.stream || request.response_schema || this.#export !== "handle") return reply;
    this.emitted += reply.message.content;
    return { ...reply, outcome: reply.outcome && { ...reply.outcome, text: undefined } };
  }

  async #delegate(tasks: DelegatedTask[]): Promise<{ results: TaskResult[] }> {
    const script = this.#script("delegate");
    const run = (task: DelegatedTask): Awaitable<TaskResult> =>
      this.#needs.delegate?.includes(task.to)
        ? script(task)
        : {
            error: { code: "target_not_declared", message: `${task.to} is not in needs.delegate` },
          };
    return { results: await Promise.all(tasks.map(run)) };
  }
}
