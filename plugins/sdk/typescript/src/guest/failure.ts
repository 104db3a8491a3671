// Writes an exception as the host quotes it and `baton dev` shows it.
import { describeIssues, type Issue } from "../schema.js";
import { inspect } from "./inspect.js";
import { lineFinder, type Position } from "./lines.js";

const MAX_FRAMES = 20;
const MAX_CAUSES = 5;
const MAX_MESSAGE_LINES = 20;
const MAX_LINE_LENGTH = 500;

const FRAME = /^\s*at (?:(.*) \()?plugin\.js:(\d+)(?::(\d+))?\)?$/;
const SDK_FILE = /^sdk\/|(^|\/)node_modules\/baton\//;
const LIBRARY_FILE = /(^|\/)node_modules\//;

interface Frame extends Position {
  name: string;
}

type Finder = ReturnType<typeof lineFinder>;

/** The message with its position, the frames, and a line for each cause. It never throws. */
export function explain(error: unknown): string {
  try {
    const find = lineFinder();
    const frames = framesOf(error, find);
    const lines = headOf(error, frames);
    for (const { name, file, line } of frames.slice(0, MAX_FRAMES)) {
      lines.push(`    at ${name} (${file}:${line})`);
    }
    for (const cause of causesOf(error)) {
      lines.push(`caused by ${headOf(cause, framesOf(cause, find))[0]}`);
    }
    return lines.join("\n");
  } catch {
    return "an exception that cannot be read: one of its getters throws";
  }
}

function headOf(error: unknown, frames: Frame[]): string[] {
  const text =
    error instanceof Error
      ? titleOf(error)
      : `a value that is no Error was thrown: ${inspect(error, true)}`;
  const lines = text.trimEnd().split(/\r?\n/, MAX_MESSAGE_LINES).map(shorten);
  const own = frames.find(({ file }) => !LIBRARY_FILE.test(file));
  if (own) lines[0] += ` (${own.file}:${own.line})`;
  return lines;
}

function titleOf({ name, message, issues }: Error & { issues?: Issue[] }): string {
  // zod's message is indented JSON, whose first line says nothing.
  if (name === "ZodError" && issues) return `${name}: ${describeIssues(issues)}`;
  return message ? `${name}: ${message}` : `${name}`;
}

function shorten(line: string): string {
  return line.length > MAX_LINE_LENGTH
    ? `${line.slice(0, MAX_LINE_LENGTH).replace(/[\ud800-\udbff]$/, "")}…`
    : line;
}

function framesOf(error: unknown, find: Finder): Frame[] {
  if (!(error instanceof Error) || typeof error.stack !== "string") return [];
  const frames: Frame[] = [];
  for (const text of error.stack.split("\n")) {
    const [, name = "<anonymous>", line, column = 0] = FRAME.exec(text) ?? [];
    const position = line === undefined ? undefined : find(Number(line), Number(column));
    if (position && !SDK_FILE.test(position.file)) frames.push({ name, ...position });
  }
  // QuickJS starts the stack of an Error's subclass inside its constructors.
  const constructors = new Set<string>();
  for (
    let type = error.constructor;
    type?.prototype instanceof Error;
    type = Object.getPrototypeOf(type)
  ) {
    constructors.add(type.name);
  }
  while (frames[0] && constructors.delete(frames[0].name)) frames.shift();
  return frames;
}

function causesOf(error: unknown): unknown[] {
  const chain = [error];
  for (let last = error; last instanceof Error && chain.length <= MAX_CAUSES; last = chain.at(-1)) {
    const cause = last.cause ?? (last instanceof AggregateError ? last.errors[0] : undefined);
    if (cause === undefined || chain.includes(cause)) break;
    chain.push(cause);
  }
  return chain.slice(1);
}
