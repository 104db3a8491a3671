// The one function that a module's glue gives to QuickJS.
import type { Capability } from "../wire/calls.js";

declare function __baton(op: number, value?: string | number): unknown;

const CAPABILITY_OPS: Record<Capability, number> = {
  log: 0,
  emit: 1,
  match: 2,
  model: 3,
  http: 4,
  kv: 5,
  tool: 6,
  delegate: 7,
  attachment: 16,
};

export const native = {
  /** There is no reply if the module does not import the capability. */
  call: (capability: Capability, request: string): string | undefined =>
    __baton(CAPABILITY_OPS[capability], request) as string | undefined,
  answer: (text: string): void => void __baton(8, text),
  stderr: (text: string): void => void __baton(9, text),
  stdout: (text: string): void => void __baton(10, text),
  sleep: (milliseconds: number): void => void __baton(11, milliseconds),
  trap: (): void => void __baton(12),
  runJobs: (): void => void __baton(13),
  evaluatePlugin: (): unknown => __baton(14),
  lineTable: (): string => __baton(15) as string,
};
