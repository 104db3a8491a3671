// The engine's URL has no searchParams or parse, and its URLSearchParams is empty unless made from a string.
const EngineParams = globalThis.URLSearchParams;

type Init = string | Iterable<readonly string[]> | Record<string, string> | null;

const urlOfParams = new WeakMap<object, URL>();
const paramsOfUrl = new WeakMap<URL, URLSearchParams>();

export class URLSearchParams extends EngineParams {
  constructor(init?: Init) {
    const listed = typeof init === "object" && init !== null;
    super(listed ? "" : String(init ?? ""));
    if (!listed) return;
    for (const pair of Symbol.iterator in init ? init : Object.entries(init)) {
      if (pair.length !== 2)
        throw new TypeError("each pair of a URLSearchParams needs a name and a value");
      super.append(String(pair[0]), String(pair[1]));
    }
  }
}

const engineSearch = Object.getOwnPropertyDescriptor(URL.prototype, "search") as PropertyDescriptor;

function refill(params: URLSearchParams, search: string): void {
  const { append, delete: remove } = EngineParams.prototype;
  for (const name of new Set(params.keys())) remove.call(params, name);
  for (const [name, value] of new EngineParams(search)) append.call(params, name, value);
}

function searchParams(this: URL): URLSearchParams {
  let params = paramsOfUrl.get(this);
  if (!params) {
    params = new URLSearchParams(this.search);
    paramsOfUrl.set(this, params);
    urlOfParams.set(params, this);
  }
  return params;
}

/** Makes a URL and its searchParams follow each other. */
export function completeUrl(): void {
  for (const name of ["append", "delete", "set", "sort"] as const) {
    URLSearchParams.prototype[name] = function (this: URLSearchParams, ...args: unknown[]): void {
      Reflect.apply(EngineParams.prototype[name], this, args);
      const url = urlOfParams.get(this);
      if (url) engineSearch.set?.call(url, this.toString());
    };
  }
  for (const name of ["search", "href"]) {
    const engine = Object.getOwnPropertyDescriptor(URL.prototype, name);
    Object.defineProperty(URL.prototype, name, {
      ...engine,
      set(this: URL, value: string): void {
        engine?.set?.call(this, value);
        const params = paramsOfUrl.get(this);
        if (params) refill(params, this.search);
      },
    });
  }
  Object.defineProperty(URL.prototype, "searchParams", { get: searchParams, configurable: true });
  URL.parse = (url, base) => {
    try {
      return base === undefined ? new URL(url) : new URL(url, base);
    } catch {
      return null;
    }
  };
}
