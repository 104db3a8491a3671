import { now } from "./clock.js";
import { explain } from "./failure.js";
import { inspect } from "./inspect.js";
import { mapPositions } from "./lines.js";
import { native } from "./native.js";

function show(value: unknown): string {
  return value instanceof Error ? explain(value) : inspect(value);
}

function format(values: unknown[]): string {
  const [first] = values;
  if (typeof first === "string" && values.length > 1) {
    values[0] = first.replace(/%[sdifoOjc%]/g, (directive) => {
      if (directive === "%%") return "%";
      if (values.length === 1) return directive;
      const [value] = values.splice(1, 1);
      return directive === "%c" ? "" : show(value);
    });
  }
  return `${mapPositions(values.map(show).join(" "))}\n`;
}

const log = (...values: unknown[]): void => native.stdout(format(values));
const error = (...values: unknown[]): void => native.stderr(format(values));
const started = new Map<string, number>();
const counts = new Map<string, number>();

function timeLog(label: string = "default"): void {
  const start = started.get(label);
  if (start !== undefined) log(`${label}: ${(now() - start).toFixed(3)}ms`);
}

export const console = {
  log,
  info: log,
  debug: log,
  warn: error,
  error,
  dir: (value: unknown): void => log(value),
  table: (value: unknown): void => log(value),
  group: log,
  groupCollapsed: log,
  groupEnd(): void {},
  trace(...values: unknown[]): void {
    error(Object.assign(new Error(format(values)), { name: "Trace" }));
  },
  assert(condition: unknown, ...values: unknown[]): void {
    if (!condition) error("Assertion failed:", format(values).trimEnd());
  },
  count(label: string = "default"): void {
    counts.set(label, (counts.get(label) ?? 0) + 1);
    log(`${label}: ${counts.get(label)}`);
  },
  time(label: string = "default"): void {
    started.set(label, now());
  },
  timeLog,
  timeEnd(label: string = "default"): void {
    timeLog(label);
    started.delete(label);
  },
};
