import { fromBase64, toBase64 } from "./base64.js";
import { call, HostError, type Link } from "./link.js";
import { kindOf } from "./options.js";
import type { Attachment, AttachmentReply } from "./wire/calls.js";

export const MAX_READ: number = 512 << 10;
/** What fits one request as base64. The host would end the call for a larger request. */
const MAX_CREATE = 750 << 10;

/** An attachment, or its id. */
export type FileRef = Attachment | string;

/** A part of a file, in bytes. By default it runs from the start to the end. */
export interface ByteRange {
  offset?: number;
  length?: number;
}

export function idOf(file: FileRef): string {
  const id = typeof file === "string" ? file : file?.id;
  if (typeof id === "string") return id;
  throw new TypeError(
    `a file is an attachment or its id, and got ${kindOf(file)}; await createAttachment() to make one`,
  );
}

export function bytesOf(content: Uint8Array | string): Uint8Array {
  if (typeof content === "string") return new TextEncoder().encode(content);
  if (content instanceof Uint8Array) return content;
  throw new TypeError(`a file's content is a Uint8Array or a string, and got ${kindOf(content)}`);
}

export async function readAttachment(
  link: Link,
  file: FileRef,
  { offset = 0, length = Number.MAX_SAFE_INTEGER }: ByteRange = {},
): Promise<Uint8Array<ArrayBuffer>> {
  if (![offset, length].every((bound) => Number.isSafeInteger(bound) && bound >= 0)) {
    throw new RangeError("offset and length must be whole numbers of 0 or more");
  }
  let content = new Uint8Array();
  let filled = 0;
  while (filled < length) {
    const { attachment, body_base64 = "" } = await call<AttachmentReply>(link, "attachment", {
      op: "read",
      id: idOf(file),
      offset: offset + filled,
      length: Math.min(MAX_READ, length - filled),
    });
    const part = fromBase64(body_base64);
    if (part.length === 0) break;
    if (filled === 0) content = new Uint8Array(Math.min(length, attachment.size - offset));
    content.set(part, filled);
    filled += part.length;
    if (filled === content.length) break;
  }
  return content.subarray(0, filled);
}

export async function createAttachment(
  link: Link,
  name: string,
  type: string,
  content: Uint8Array | string,
): Promise<Attachment> {
  const bytes = bytesOf(content);
  if (bytes.length > MAX_CREATE) {
    throw new HostError(
      "limit",
      `the file has ${bytes.length} bytes, and a plugin can create one of ${MAX_CREATE} at most`,
    );
  }
  const request = { op: "create", name, type, body_base64: toBase64(bytes) };
  return (await call<AttachmentReply>(link, "attachment", request)).attachment;
}
