import { queueMicrotask } from "./loop.js";
import { setTimeout } from "./timers.js";

interface AbortEvent {
  type: "abort";
  target: AbortSignal;
}

type Listener = ((event: AbortEvent) => void) | { handleEvent(event: AbortEvent): void };

let abortSignal: (signal: AbortSignal, reason: unknown) => void;

export class AbortSignal {
  onabort: Listener | null = null;
  #reason: unknown;
  readonly #listeners = new Set<Listener>();

  static {
    abortSignal = (signal, reason) => signal.#abort(reason);
  }

  static abort(reason?: unknown): AbortSignal {
    const signal = new AbortSignal();
    signal.#abort(reason);
    return signal;
  }

  static timeout(milliseconds: number): AbortSignal {
    const signal = new AbortSignal();
    const reason = new DOMException("The operation timed out", "TimeoutError");
    setTimeout(() => signal.#abort(reason), milliseconds);
    return signal;
  }

  static any(signals: Iterable<AbortSignal>): AbortSignal {
    const signal = new AbortSignal();
    for (const source of signals) {
      if (source.aborted) signal.#abort(source.reason);
      else source.addEventListener("abort", () => signal.#abort(source.reason));
    }
    return signal;
  }

  get aborted(): boolean {
    return this.#reason !== undefined;
  }

  get reason(): unknown {
    return this.#reason;
  }

  throwIfAborted(): void {
    if (this.aborted) throw this.#reason;
  }

  addEventListener(type: string, listener: Listener): void {
    if (type === "abort") this.#listeners.add(listener);
  }

  removeEventListener(type: string, listener: Listener): void {
    if (type === "abort") this.#listeners.delete(listener);
  }

  #abort(reason: unknown = new DOMException("This operation was aborted", "AbortError")): void {
    if (this.aborted) return;
    this.#reason = reason;
    const event: AbortEvent = { type: "abort", target: this };
    for (const listener of [this.onabort, ...this.#listeners]) {
      try {
        if (typeof listener === "function") listener.call(this, event);
        else listener?.handleEvent(event);
      } catch (error) {
        // A listener's exception fails the call, and is not thrown at whoever aborted.
        queueMicrotask(() => {
          throw error;
        });
      }
    }
  }
}

export class AbortController {
  readonly signal: AbortSignal = new AbortSignal();

  abort(reason?: unknown): void {
    abortSignal(this.signal, reason);
  }
}
