import { type Awaitable, isThenable, messageOf, whenReady } from "./link.js";
import { kindOf } from "./options.js";
import { samplesOf } from "./samples.js";
import type { JsonSchema } from "./wire/declaration.js";

export interface Issue {
  readonly message: string;
  readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[] | undefined;
}

type Validation<Output> =
  { readonly value: Output; readonly issues?: undefined } | { readonly issues: readonly Issue[] };

/** The part of Standard Schema, and of its JSON Schema extension, that the SDK uses. */
export interface StandardSchema<Output = unknown> {
  readonly "~standard": {
    readonly vendor: string;
    readonly validate: (value: unknown) => Awaitable<Validation<Output>>;
    readonly types?: { readonly output: Output } | undefined;
    readonly jsonSchema?: { readonly input: (options: { target: "draft-2020-12" }) => JsonSchema };
  };
}

/** A schema from zod or another Standard Schema library, or a JSON Schema, which checks nothing here. */
export type Schema = StandardSchema | JsonSchema;

/** What a value is once it has passed a schema. */
export type Infer<S, Otherwise = unknown> = S extends StandardSchema
  ? NonNullable<S["~standard"]["types"]>["output"]
  : Otherwise;

/** A value that does not suit its schema. */
export class SchemaError extends Error {
  override readonly name: string = "SchemaError";
}

const MAX_ISSUES = 10;
const jsonSchemas = new WeakMap<Schema, JsonSchema>();

function standardOf(what: string, schema: Schema): StandardSchema["~standard"] | undefined {
  const kind = kindOf(schema);
  const standard = (schema as StandardSchema | undefined)?.["~standard"];
  if (!standard && kind !== "object") {
    throw new TypeError(`the schema of ${what} must be zod's or a JSON Schema, and is ${kind}`);
  }
  return standard;
}

export function jsonSchemaOf(what: string, schema: Schema): JsonSchema {
  const standard = standardOf(what, schema);
  if (!standard) {
    if (Object.values(schema).some((value) => (value as StandardSchema | null)?.["~standard"])) {
      throw new TypeError(`the schema of ${what} is an object of schemas; wrap it in z.object()`);
    }
    return schema as JsonSchema;
  }
  const known = jsonSchemas.get(schema);
  if (known) return known;
  if (!standard.jsonSchema) {
    throw new TypeError(
      `the ${standard.vendor} schema of ${what} gives no JSON Schema; use zod 4.2 or later (not zod/mini), or a plain JSON Schema`,
    );
  }
  try {
    // The draft is the host's default, and some models refuse the keyword that names it.
    const { $schema: _, ...json } = standard.jsonSchema.input({ target: "draft-2020-12" });
    jsonSchemas.set(schema, json);
    return json;
  } catch (error) {
    throw new TypeError(`the schema of ${what} has no JSON Schema: ${messageOf(error)}`);
  }
}

/** Runs a schema on samples, so that what it builds on first use is not built again in every call. */
export function warm(what: string, schema: Schema): void {
  const standard = standardOf(what, schema);
  if (!standard) return;
  let samples: unknown[] = [{}];
  try {
    samples = samplesOf(jsonSchemaOf(what, schema));
  } catch {
    // A schema that only reads values needs no JSON Schema.
  }
  for (const sample of samples) {
    // The vendor's refinements may throw at a sample, which says nothing about real values.
    (async () => standard.validate(sample))().catch(() => {});
  }
}

/** Warms a schema that the host or the model will see, and returns its JSON Schema. */
export function prepare(what: string, schema: Schema): JsonSchema {
  const json = jsonSchemaOf(what, schema);
  warm(what, schema);
  return json;
}

function describeIssue({ message, path }: Issue): string {
  const keys = path?.map((step) => String(typeof step === "object" ? step.key : step));
  return keys?.length ? `${keys.join(".")}: ${message}` : message;
}

export function describeIssues(issues: readonly Issue[]): string {
  return issues.slice(0, MAX_ISSUES).map(describeIssue).join("; ");
}

export function parse<S extends Schema>(
  what: string,
  schema: S,
  value: unknown,
): Awaitable<Infer<S>> {
  const standard = standardOf(what, schema);
  if (!standard) return value as Infer<S>;
  return whenReady(standard.validate(value), (result) => {
    if (!result.issues) return result.value as Infer<S>;
    throw new SchemaError(`read ${what}: ${describeIssues(result.issues)}`);
  });
}

export function parseNow<S extends Schema>(what: string, schema: S, value: unknown): Infer<S> {
  const parsed = parse(what, schema, value);
  if (!isThenable(parsed)) return parsed as Infer<S>;
  parsed.then(undefined, () => {});
  throw new TypeError(
    `the schema of ${what} is asynchronous, or a refinement of it threw; call its own parseAsync`,
  );
}
