import { Attachment, MAX_READ } from "../attachment";
import { fromBase64, toBase64 } from "../base64";
import { Json } from "../json";
import { ok, refused } from "./replies";

/** The files of a conversation. */
export class Files {
  private references: Map<string, Attachment> = new Map<string, Attachment>();
  private contents: Map<string, Uint8Array> = new Map<string, Uint8Array>();

  /** Stores a file, for a message or for a scripted tool's reply. */
  add(name: string, type: string, content: Uint8Array): Attachment {
    const file = new Attachment();
    file.json.set("id", `file-${this.references.size + 1}`).set("name", name);
    file.json.set("type", type).set("size", content.length);
    this.references.set(file.id, file);
    this.contents.set(file.id, content);
    return file;
  }

  get(id: string): Attachment {
    return this.references.get(id);
  }

  content(id: string): Uint8Array {
    return this.contents.get(id);
  }

  /** For `Imports`: the reply to a request of `attachment`. */
  serve(request: Json): Json {
    if (request.get("op").asString() == "create") {
      const content = fromBase64(request.get("body_base64").asString());
      const file = this.add(
        request.get("name").asString(),
        request.get("type").asString(),
        content,
      );
      return ok(Json.object().set("attachment", file));
    }
    const id = request.get("id").asString();
    if (!this.references.has(id)) return refused("denied", `the test has no file ${id}`);
    const rest = this.content(id).subarray(<i32>request.get("offset").asNumber());
    const part = rest.subarray(0, min(MAX_READ, <i32>request.get("length").asNumber()));
    return ok(Json.object().set("attachment", this.get(id)).set("body_base64", toBase64(part)));
  }
}
