import * as host from "./baton_v1";
import { Json } from "./json";
import { json } from "./parse";

/** Stands in for the imports in a test. */
export abstract class Script {
  abstract answer(name: string, request: string): string;
}

/** The way to the host: the real imports, or a test's script. */
export class Link {
  constructor(private script: Script | null = null) {}

  /** Takes the import as an argument, so that a module has only those that it calls. */
  call(name: string, send: (ptr: usize, size: i32) => i32, request: Json): Json {
    const script = this.script;
    if (script !== null) return json(script.answer(name, request.toString()));
    const bytes = utf8(request.toString());
    return readPending(send(changetype<usize>(bytes), bytes.byteLength));
  }
}

/** Copies in an export's input, or a host call's reply. */
export function readPending(size: i32): Json {
  const bytes = new ArrayBuffer(size);
  host.read(changetype<usize>(bytes));
  return json(String.UTF8.decode(bytes));
}

export function writeAnswer(bytes: ArrayBuffer): void {
  host.write(changetype<usize>(bytes), bytes.byteLength);
}

/** The host refuses invalid UTF-8, which half a surrogate pair would otherwise become. */
export function utf8(text: string): ArrayBuffer {
  return String.UTF8.encode(text, false, String.UTF8.ErrorMode.REPLACE);
}
