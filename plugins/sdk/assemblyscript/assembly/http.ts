import { fromBase64, toBase64 } from "./base64";
import { Json, View } from "./json";

/** One request to a granted URL. */
export class HttpRequest extends View {
  constructor(url: string = "", method: string = "GET") {
    super();
    this.json.set("method", method).set("url", url).set("headers", Json.object());
  }

  get method(): string {
    const method = this.string("method");
    return method == "" ? "GET" : method;
  }

  get url(): string {
    return this.string("url");
  }

  get headers(): Json {
    return this.json.get("headers");
  }

  /** The body, if it was given as text. */
  get body(): string {
    return this.string("body");
  }

  /** The body, in whichever form it was given. */
  get bytes(): Uint8Array {
    return bodyBytes(this.json);
  }

  /** Sets a header. Its value may hold `{{secret:NAME}}`, which the host fills in. */
  header(name: string, value: string): HttpRequest {
    this.json.get("headers").set(name.toLowerCase(), value);
    return this;
  }

  withText(body: string): HttpRequest {
    this.json.delete("body_base64").set("body", body);
    return this;
  }

  withJson(body: Json): HttpRequest {
    return this.header("content-type", "application/json").withText(body.toString());
  }

  withBytes(body: Uint8Array): HttpRequest {
    this.json.delete("body").set("body_base64", toBase64(body));
    return this;
  }
}

/** What a server answered. */
export class HttpResponse extends View {
  get status(): i32 {
    return <i32>this.number("status");
  }

  /** The body, if it is UTF-8. */
  get body(): string {
    return this.string("body");
  }

  /** The body, in whichever form it came. */
  get bytes(): Uint8Array {
    return bodyBytes(this.json);
  }

  header(name: string): string {
    return this.json.get("headers").get(name.toLowerCase()).asString();
  }
}

function bodyBytes(message: Json): Uint8Array {
  const encoded = message.get("body_base64").asString();
  if (encoded != "") return fromBase64(encoded);
  return Uint8Array.wrap(String.UTF8.encode(message.get("body").asString()));
}
