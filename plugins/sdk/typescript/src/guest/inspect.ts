// Writes any value on one line, much as Node.js does.

const MAX_DEPTH = 4;
const MAX_ITEMS = 100;

/** A string is quoted only inside another value, or if `quoted`. */
export function inspect(value: unknown, quoted: boolean = false): string {
  return typeof value === "string" && !quoted ? value : show(value, []);
}

function show(value: unknown, parents: object[]): string {
  switch (typeof value) {
    case "string":
      return JSON.stringify(value);
    case "bigint":
      return `${value}n`;
    case "function":
      return `[Function: ${value.name || "anonymous"}]`;
    case "object":
      if (value === null) return "null";
      return parents.includes(value) ? "[Circular]" : showObject(value, [...parents, value]);
    default:
      return Object.is(value, -0) ? "-0" : String(value);
  }
}

function showObject(value: object, path: object[]): string {
  if (value instanceof Date) return value.toJSON() ?? "Invalid Date";
  if (value instanceof RegExp || value instanceof URL) return String(value);
  if (value instanceof Error) return `[${value.name}: ${value.message}]`;
  const type: string = Object.getPrototypeOf(value)?.constructor?.name || "Object";
  if (path.length > MAX_DEPTH) return `[${type}]`;
  const inner = (item: unknown): string => show(item, path);
  const prefix = type === "Object" || type === "Array" ? "" : `${type} `;

  if (
    Array.isArray(value) ||
    value instanceof Set ||
    (ArrayBuffer.isView(value) && Symbol.iterator in value)
  ) {
    return prefix + list("[", value as Iterable<unknown>, inner, "]");
  }
  if (value instanceof Map || value instanceof Headers || value instanceof URLSearchParams) {
    const entries = value as Iterable<[unknown, unknown]>;
    return prefix + list("{", entries, ([key, item]) => `${inner(key)} => ${inner(item)}`, "}");
  }
  const property = (key: string): string => {
    const descriptor = Object.getOwnPropertyDescriptor(value, key);
    const name = /^[A-Za-z_$][\w$]*$/.test(key) ? key : JSON.stringify(key);
    return `${name}: ${descriptor?.get ? "[Getter]" : inner(descriptor?.value)}`;
  };
  return prefix + list("{", Object.keys(value), property, "}");
}

function list<T>(
  open: string,
  items: Iterable<T>,
  write: (item: T) => string,
  close: string,
): string {
  const parts: string[] = [];
  for (const item of items) {
    if (parts.length === MAX_ITEMS) {
      parts.push("…");
      break;
    }
    parts.push(write(item));
  }
  return parts.length > 0 ? `${open} ${parts.join(", ")} ${close}` : open + close;
}
