import { type EnvelopeDraft, writeEnvelope } from "./envelope.js";
import { call, type Link } from "./link.js";
import { type Infer, jsonSchemaOf, parse, type Schema, SchemaError } from "./schema.js";
import type { Limits, TaskResult } from "./wire/envelope.js";

/** Work for a role in the agent's `needs.delegate`. */
export interface Task extends EnvelopeDraft {
  to: string;
  /** The schema of the result's value. */
  returns: Schema;
  limits?: Limits;
}

export type TaskResults<Tasks extends readonly Task[]> = {
  -readonly [Index in keyof Tasks]: TaskResult<Infer<Tasks[Index]["returns"]>>;
};

export async function delegate(link: Link, tasks: readonly Task[]): Promise<TaskResult[]> {
  const { results = [] } = await call<{ results?: TaskResult[] }>(link, "delegate", {
    tasks: tasks.map(({ to, returns, ...draft }) => ({
      to,
      envelope: {
        ...writeEnvelope(draft),
        return_format: jsonSchemaOf(`what ${to} returns`, returns),
      },
    })),
  });
  return Promise.all(results.map((result, index) => read(result, tasks[index])));
}

// The host has checked the JSON Schema, which lacks refinements, defaults and transforms.
async function read(result: TaskResult, task: Task | undefined): Promise<TaskResult> {
  if (!task || result.status !== "done") return result;
  try {
    return {
      ...result,
      value: await parse(`what ${task.to} returned`, task.returns, result.value),
    };
  } catch (error) {
    if (!(error instanceof SchemaError)) throw error;
    return { error: { code: "result_invalid", message: error.message } };
  }
}
