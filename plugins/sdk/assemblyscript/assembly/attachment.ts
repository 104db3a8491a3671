import { fromBase64, toBase64 } from "./base64";
import * as host from "./baton_v1";
import { Json, View, view, viewOrNull, views } from "./json";
import { Link } from "./link";
import { Refusal, Reply, open } from "./reply";

export const MAX_READ = 512 << 10;
/** What fits one request as base64. The host would end the call for a larger request. */
const MAX_CREATE = 750 << 10;

/** A reference to a file, whose bytes stay in the host. */
export class Attachment extends View {
  /** The same for every agent, so it can be passed on in an envelope. */
  get id(): string {
    return this.string("id");
  }

  get name(): string {
    return this.string("name");
  }

  /** A media type such as "image/png", which the host has checked against the bytes. */
  get type(): string {
    return this.string("type");
  }

  get size(): i32 {
    return <i32>this.number("size");
  }
}

export class HistoryAttachment extends Attachment {
  /** The index in the history of the message that it came with. */
  get message(): i32 {
    return <i32>this.number("message");
  }
}

/** A turn, a guard's input or a tool's reply, each of which may come with files. */
export class WithAttachments extends View {
  /** How many files there are, whether or not the plugin may read them. */
  get attached(): i32 {
    return <i32>this.number("attached");
  }

  /** Those that it may read, and in a turn any that a newly arrived envelope names. */
  get attachments(): Attachment[] {
    return views<Attachment>(this.json.get("attachments"));
  }
}

export function readAttachment(
  link: Link,
  id: string,
  offset: i32,
  length: i32,
): Reply<Uint8Array> {
  let content = new Uint8Array(0);
  if (offset < 0 || length < 0) {
    return new Reply(content, refusal("invalid", "neither offset nor length may be negative"));
  }
  let filled = 0;
  while (filled < length) {
    const request = Json.object()
      .set("op", "read")
      .set("id", id)
      .set("offset", offset + filled);
    const reply = link.call(
      "attachment",
      host.attachment,
      request.set("length", min(MAX_READ, length - filled)),
    );
    const error = viewOrNull<Refusal>(reply.get("error"));
    if (error !== null) return new Reply(content, error);
    const part = fromBase64(reply.get("ok").get("body_base64").asString());
    if (part.length == 0) break;
    if (filled == 0)
      content = new Uint8Array(min(length, attachmentOf(reply.get("ok")).size - offset));
    content.set(part, filled);
    filled += part.length;
    if (filled == content.length) break;
  }
  return new Reply(content.subarray(0, filled), null);
}

export function createAttachment(
  link: Link,
  name: string,
  type: string,
  content: Uint8Array,
): Reply<Attachment> {
  if (content.length > MAX_CREATE) {
    const message = `the file has ${content.length} bytes, and a plugin can create one of ${MAX_CREATE} at most`;
    return new Reply(new Attachment(), refusal("limit", message));
  }
  const request = Json.object().set("op", "create").set("name", name).set("type", type);
  request.set("body_base64", toBase64(content));
  return open<Attachment>(link.call("attachment", host.attachment, request), attachmentOf);
}

function attachmentOf(ok: Json): Attachment {
  return view<Attachment>(ok.get("attachment"));
}

function refusal(code: string, message: string): Refusal {
  return view<Refusal>(Json.object().set("code", code).set("message", message));
}
