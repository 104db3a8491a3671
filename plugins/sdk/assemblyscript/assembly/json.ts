export enum JsonKind {
  Null,
  Boolean,
  Number,
  String,
  Array,
  Object,
}

/**
 * A JSON value; `new Json()` is null. Reading never fails: what is missing is null, and a value
 * of another kind gives the fallback.
 */
export class Json {
  private list: Json[] | null = null;
  private fields: Map<string, Json> | null = null;

  /** A number is kept as its text, so that one which only passes through loses nothing. */
  constructor(
    public kind: JsonKind = JsonKind.Null,
    private text: string = "null",
  ) {}

  static object(): Json {
    return new Json(JsonKind.Object);
  }

  static array(): Json {
    return new Json(JsonKind.Array);
  }

  /** Converts a string, number, boolean, Json or one of the SDK's classes, or an array of them. */
  static from<T>(value: T): Json {
    if (isString<T>()) {
      return new Json(JsonKind.String, changetype<string>(value));
    } else if (isBoolean<T>()) {
      return new Json(JsonKind.Boolean, value ? "true" : "false");
    } else if (isInteger<T>()) {
      return new Json(JsonKind.Number, value.toString());
    } else if (isFloat<T>()) {
      if (!isFinite(<f64>value)) return new Json();
      const text = (<f64>value).toString();
      return new Json(JsonKind.Number, text.endsWith(".0") ? text.slice(0, -2) : text);
    } else if (isArray(value)) {
      const array = Json.array();
      for (let i = 0; i < value.length; i++) array.push(value[i]);
      return array;
    } else if (value instanceof View) {
      return value.json;
    } else if (value instanceof Json) {
      return value;
    } else {
      ERROR("Json.from takes a string, number, boolean, Json, View or array");
      return new Json();
    }
  }

  get isNull(): bool {
    return this.kind == JsonKind.Null;
  }

  asString(fallback: string = ""): string {
    return this.kind == JsonKind.String ? this.text : fallback;
  }

  asNumber(fallback: f64 = 0): f64 {
    return this.kind == JsonKind.Number ? parseFloat(this.text) : fallback;
  }

  asBool(fallback: bool = false): bool {
    return this.kind == JsonKind.Boolean ? this.text == "true" : fallback;
  }

  asStrings(): string[] {
    return this.items.map<string>((item: Json): string => item.asString());
  }

  /** The elements of an array. */
  get items(): Json[] {
    const list = this.list;
    return list === null ? [] : list;
  }

  /** The keys of an object, in order. */
  get keys(): string[] {
    const fields = this.fields;
    return fields === null ? [] : fields.keys();
  }

  get(key: string): Json {
    const fields = this.fields;
    return fields !== null && fields.has(key) ? fields.get(key) : new Json();
  }

  /** Sets a member to what `from` makes of the value. Null first becomes an object. */
  set<T>(key: string, value: T): Json {
    this.become(JsonKind.Object, "Json.set needs an object");
    if (this.fields === null) this.fields = new Map<string, Json>();
    this.fields!.set(key, Json.from(value));
    return this;
  }

  delete(key: string): Json {
    const fields = this.fields;
    if (fields !== null) fields.delete(key);
    return this;
  }

  /** Adds an element. Null first becomes an array. */
  push<T>(value: T): Json {
    this.become(JsonKind.Array, "Json.push needs an array");
    if (this.list === null) this.list = [];
    this.list!.push(Json.from(value));
    return this;
  }

  /** Adds to the array under a key, which is there afterwards even if there is nothing to add. */
  append<T>(key: string, values: T[]): Json {
    if (this.get(key).isNull) this.set(key, Json.array());
    const array = this.get(key);
    for (let i = 0; i < values.length; i++) array.push(values[i]);
    return this;
  }

  /** Compares values, whatever the order of keys and the spelling of numbers. */
  equals(other: Json): bool {
    if (this.kind != other.kind) return false;
    if (this.kind == JsonKind.Number) return this.asNumber() == other.asNumber();
    const items = this.items;
    const keys = this.keys;
    if (items.length != other.items.length || keys.length != other.keys.length) return false;
    for (let i = 0; i < items.length; i++) {
      if (!items[i].equals(other.items[i])) return false;
    }
    for (let i = 0; i < keys.length; i++) {
      if (!other.fields!.has(keys[i]) || !this.get(keys[i]).equals(other.get(keys[i])))
        return false;
    }
    return this.text == other.text;
  }

  /** The value as compact JSON. */
  toString(): string {
    const parts: string[] = [];
    this.write(parts);
    return parts.join("");
  }

  private become(kind: JsonKind, complaint: string): void {
    if (this.isNull) this.kind = kind;
    if (this.kind != kind) throw new TypeError(complaint);
  }

  private write(parts: string[]): void {
    if (this.kind == JsonKind.String) {
      writeString(this.text, parts);
    } else if (this.kind == JsonKind.Array) {
      const items = this.items;
      parts.push("[");
      for (let i = 0; i < items.length; i++) {
        if (i > 0) parts.push(",");
        items[i].write(parts);
      }
      parts.push("]");
    } else if (this.kind == JsonKind.Object) {
      const keys = this.keys;
      parts.push("{");
      for (let i = 0; i < keys.length; i++) {
        if (i > 0) parts.push(",");
        writeString(keys[i], parts);
        parts.push(":");
        this.get(keys[i]).write(parts);
      }
      parts.push("}");
    } else {
      parts.push(this.text);
    }
  }
}

function writeString(text: string, parts: string[]): void {
  parts.push('"');
  let start = 0;
  for (let i = 0; i < text.length; i++) {
    const code = text.charCodeAt(i);
    if (code >= 0x20 && code != 0x22 && code != 0x5c) continue;
    parts.push(text.substring(start, i));
    parts.push(code < 0x20 ? "\\u" + code.toString(16).padStart(4, "0") : "\\" + text.charAt(i));
    start = i + 1;
  }
  parts.push(text.substring(start));
  parts.push('"');
}

/** A typed face on a JSON object. `json` holds all of it, fields that the SDK does not know too. */
export class View {
  json: Json = Json.object();

  protected string(key: string): string {
    return this.json.get(key).asString();
  }

  protected strings(key: string): string[] {
    return this.json.get(key).asStrings();
  }

  protected number(key: string): f64 {
    return this.json.get(key).asNumber();
  }
}

/** Reads JSON as one of the SDK's classes, as in `view<Envelope>(value)`. */
export function view<T extends View>(value: Json): T {
  const made = instantiate<T>();
  made.json = value;
  return made;
}

export function viewOrNull<T extends View>(value: Json): T | null {
  return value.isNull ? null : view<T>(value);
}

export function views<T extends View>(array: Json): T[] {
  const items = array.items;
  const made = new Array<T>();
  for (let i = 0; i < items.length; i++) made.push(view<T>(items[i]));
  return made;
}
