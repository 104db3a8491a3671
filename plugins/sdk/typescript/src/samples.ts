import type { JsonSchema } from "./wire/declaration.js";

const MAX_SAMPLES = 8;
const MAX_DEPTH = 8;
const MAX_VALUES = 1000;

interface Node {
  $ref?: string;
  $defs?: Record<string, Node>;
  type?: string | string[];
  const?: unknown;
  enum?: unknown[];
  anyOf?: Node[];
  oneOf?: Node[];
  properties?: Record<string, Node>;
  additionalProperties?: Node;
  prefixItems?: Node[];
  items?: Node;
}

/** Makes values that reach every part of a schema, one for each branch of its widest union. */
export function samplesOf(schema: JsonSchema): unknown[] {
  const root = schema as Node;
  const samples: unknown[] = [];
  let widest = 1;
  let values = 0;

  function sample(node: Node | undefined, depth: number): unknown {
    if (!node || depth > MAX_DEPTH || ++values > MAX_VALUES) return undefined;
    const inner = (child: Node | undefined): unknown => sample(child, depth + 1);
    if (node.$ref)
      return inner(node.$ref === "#" ? root : root.$defs?.[node.$ref.slice("#/$defs/".length)]);
    const branches = node.anyOf ?? node.oneOf;
    if (branches) {
      widest = Math.max(widest, branches.length);
      return inner(branches[samples.length % branches.length]);
    }
    if ("const" in node || node.enum) return node.enum ? node.enum[0] : node.const;
    switch (Array.isArray(node.type) ? node.type[0] : node.type) {
      case "object": {
        const properties = Object.entries(node.properties ?? { key: node.additionalProperties });
        return Object.fromEntries(properties.map(([key, child]) => [key, inner(child)]));
      }
      case "array":
        return (node.prefixItems ?? [node.items]).map(inner);
      case "string":
        return "sample";
      case "number":
      case "integer":
        return 1;
      case "boolean":
        return true;
      default:
        return null;
    }
  }

  while (samples.length < Math.min(widest, MAX_SAMPLES)) {
    values = 0;
    samples.push(sample(root, 0));
  }
  return samples;
}
