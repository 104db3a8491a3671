import { bytesOf, type FileRef, idOf, MAX_READ } from "../attachment.js";
import { fromBase64, toBase64 } from "../base64.js";
import { HostError } from "../link.js";
import type { Attachment, AttachmentReply, AttachmentRequest } from "../wire/calls.js";
import type { Needs } from "../wire/declaration.js";
import type { Enclosures } from "../wire/turn.js";

export interface StoredFile {
  attachment: Attachment;
  content: Uint8Array;
}

/** The files of a TestHost's conversation. */
export class Files {
  readonly #stored = new Map<string, StoredFile>();

  /** Stores a file, for a message or for a scripted tool's reply. */
  add(name: string, type: string, body: Uint8Array | string): Attachment {
    const content = bytesOf(body);
    const attachment = { id: `file-${this.#stored.size + 1}`, name, type, size: content.length };
    this.#stored.set(attachment.id, { attachment, content });
    return attachment;
  }

  get(file: FileRef): StoredFile | undefined {
    return this.#stored.get(idOf(file));
  }
}

function covers({ attachments = [] }: Needs, type: string): boolean {
  return [type, type.replace(/\/.*/, "/*"), "*/*"].some((range) => attachments.includes(range));
}

export function readable<File extends Attachment>(needs: Needs, files: File[] = []): File[] {
  return files.filter(({ type }) => covers(needs, type));
}

/** Counts a document's files, and leaves out those that the plugin may not read. */
export function counted<Document extends Enclosures>(needs: Needs, document: Document): Document {
  const { attachments, attached = attachments?.length } = document;
  return attachments
    ? { ...document, attached, attachments: readable(needs, attachments) }
    : document;
}

export function openFile(files: Files, needs: Needs, id: string): StoredFile {
  const file = files.get(id);
  if (file && covers(needs, file.attachment.type)) return file;
  throw new HostError(
    "denied",
    `the file ${id} is unknown, or its type is not in needs.attachments`,
  );
}

export function serveAttachment(
  files: Files,
  needs: Needs,
  request: AttachmentRequest,
): AttachmentReply {
  if (request.op === "create") {
    const { name, type, body_base64 = "" } = request;
    if (!covers(needs, type)) throw new HostError("denied", `${type} is not in needs.attachments`);
    return { attachment: files.add(name, type, fromBase64(body_base64)) };
  }
  const { id, offset = 0, length = MAX_READ } = request;
  const { attachment, content } = openFile(files, needs, id);
  const part = content.subarray(offset, offset + Math.min(length, MAX_READ));
  return { attachment, body_base64: toBase64(part) };
}
