import { Json, JsonKind } from "./json";

/** Twice the host's own limit, and far from the end of the stack. */
const MAX_DEPTH = 128;
const QUOTE = 0x22;
const BACKSLASH = 0x5c;

/** Reads JSON that may be malformed, and returns null if it is. */
export function parseJson(text: string): Json | null {
  return new Parser(text).document();
}

/** Reads JSON that is known to be valid, such as a schema in your source. It aborts otherwise. */
export function json(text: string): Json {
  const value = parseJson(text);
  if (value === null) throw new SyntaxError("not valid JSON: " + text.slice(0, 200));
  return value;
}

/** A method that does not find what it reads returns null, false or -1. */
class Parser {
  private at: i32 = 0;

  constructor(private text: string) {}

  document(): Json | null {
    const value = this.value(0);
    this.skipSpace();
    return this.at == this.text.length ? value : null;
  }

  private value(depth: i32): Json | null {
    if (depth > MAX_DEPTH) return null;
    if (this.token('"')) {
      const text = this.restOfString();
      return text === null ? null : new Json(JsonKind.String, text);
    }
    if (this.take("{")) return this.restOfObject(depth + 1);
    if (this.take("[")) return this.restOfArray(depth + 1);
    if (this.take("null")) return new Json();
    if (this.take("true")) return Json.from(true);
    if (this.take("false")) return Json.from(false);
    return this.number();
  }

  private restOfObject(depth: i32): Json | null {
    const object = Json.object();
    if (this.token("}")) return object;
    do {
      const key = this.token('"') ? this.restOfString() : null;
      if (key === null || !this.token(":")) return null;
      const value = this.value(depth);
      if (value === null) return null;
      object.set<Json>(key, value);
    } while (this.token(","));
    return this.token("}") ? object : null;
  }

  private restOfArray(depth: i32): Json | null {
    const array = Json.array();
    if (this.token("]")) return array;
    do {
      const value = this.value(depth);
      if (value === null) return null;
      array.push<Json>(value);
    } while (this.token(","));
    return this.token("]") ? array : null;
  }

  private restOfString(): string | null {
    const text = this.text;
    let parts: string[] | null = null;
    for (let start = this.at; this.at < text.length;) {
      const code = text.charCodeAt(this.at++);
      if (code < 0x20) return null;
      if (code != QUOTE && code != BACKSLASH) continue;
      const plain = text.substring(start, this.at - 1);
      if (parts === null) {
        if (code == QUOTE) return plain;
        parts = new Array<string>();
      }
      parts.push(plain);
      if (code == QUOTE) return parts.join("");
      const escaped = this.restOfEscape();
      if (escaped < 0) return null;
      parts.push(String.fromCharCode(escaped));
      start = this.at;
    }
    return null;
  }

  /** Returns a UTF-16 unit, or -1. The halves of a surrogate pair join up by themselves. */
  private restOfEscape(): i32 {
    if (!this.take("u")) return '"\\/\b\f\n\r\t'.charCodeAt(this.oneOf('"\\/bfnrt'));
    let unit = 0;
    for (let i = 0; i < 4; i++) {
      const digit = this.oneOf("0123456789abcdefABCDEF");
      if (digit < 0) return -1;
      unit = unit * 16 + (digit < 16 ? digit : digit - 6);
    }
    return unit;
  }

  private number(): Json | null {
    const start = this.at;
    this.take("-");
    if (!this.take("0") && !this.digits()) return null;
    if (this.take(".") && !this.digits()) return null;
    if (this.oneOf("eE") >= 0) {
      this.oneOf("+-");
      if (!this.digits()) return null;
    }
    return new Json(JsonKind.Number, this.text.substring(start, this.at));
  }

  private digits(): bool {
    const start = this.at;
    while (<u32>(this.text.charCodeAt(this.at) - 0x30) < 10) this.at++;
    return this.at > start;
  }

  /** Takes the next character if it is among these, and returns its place in them, or -1. */
  private oneOf(characters: string): i32 {
    const code = this.text.charCodeAt(this.at);
    for (let i = 0; i < characters.length; i++) {
      if (characters.charCodeAt(i) != code) continue;
      this.at++;
      return i;
    }
    return -1;
  }

  private take(word: string): bool {
    if (!this.text.startsWith(word, this.at)) return false;
    this.at += word.length;
    return true;
  }

  private token(word: string): bool {
    this.skipSpace();
    return this.take(word);
  }

  private skipSpace(): void {
    while (this.text.charCodeAt(this.at) <= 0x20 && this.oneOf(" \t\r\n") >= 0);
  }
}
