// The request that a conversation has on its way. Hanging up abandons a turn, so the tab keeps the request through a
// reload and sends it again. Its Idempotency-Key makes one turn of however many attempts.

import { ApiError } from "../api.js";
import { randomId } from "../format.js";
import { keepUp } from "../live.js";

// A tab's storage holds about five million characters, and drafts need some.
const mostKept = 2_000_000;
// Each start of a turn may cost money, so one that is always cut short is not started for ever.
const mostStarts = 3;

export class Outbox {
  /** @param {(string | undefined)[]} names Whose it is, and for which conversation. */
  constructor(...names) {
    this.name = "baton-outbox " + JSON.stringify(names);
    /** @type {Parcel | undefined} */
    this.parcel = JSON.parse(sessionStorage.getItem(this.name) ?? "null") ?? undefined;
  }

  /**
   * A request that was taken back, and is sent unchanged, has the key that it had.
   * @param {TurnRequest} request
   * @param {number} after
   */
  put(request, after) {
    const same = this.parcel && JSON.stringify(this.parcel.request) === JSON.stringify(request);
    return this.keep({ request, after, key: same && this.parcel ? this.parcel.key : "chat-" + randomId() });
  }

  /** Stops it from being sent again by itself. */
  takeBack() {
    if (this.parcel) this.keep({ ...this.parcel, takenBack: true });
  }

  clear() {
    this.parcel = undefined;
    sessionStorage.removeItem(this.name);
  }

  /** @param {Parcel} parcel */
  keep(parcel) {
    const whole = JSON.stringify((this.parcel = parcel));
    const light = () => JSON.stringify({ ...parcel, request: { ...parcel.request, attachments: [] }, lostFiles: parcel.request.attachments?.map(({ name }) => name) });
    if (!(whole.length <= mostKept && this.store(whole)) && !this.store(light())) sessionStorage.removeItem(this.name);
    return parcel;
  }

  /** @param {string} text */
  store(text) {
    try {
      sessionStorage.setItem(this.name, text);
      return true;
    } catch {
      return false; // It is full, which must not stop the message.
    }
  }
}

/**
 * Whether the turn may have been stored, or may be next time.
 * @param {unknown} error
 */
export const inDoubt = (error) => !(error instanceof ApiError) || error.status === 0 || error.status >= 500;

/**
 * Makes attempts until one has an answer, however long the server is away.
 * @param {AbortSignal} signal
 * @param {Element} problem
 * @param {(started: () => void) => Promise<void>} attempt It says when the server has begun the turn.
 * @returns {Promise<void>}
 */
export const deliver = (signal, problem, attempt) => new Promise((resolve, reject) => {
  let starts = 0;
  signal.addEventListener("abort", () => reject(signal.reason));
  keepUp(signal, problem, 0, async () => {
    const before = starts;
    try {
      resolve(await attempt(() => (starts = before + 1)));
    } catch (error) {
      const away = error instanceof ApiError && (error.status === 0 || error.code === "unavailable");
      if (away && starts < mostStarts) throw new ApiError(0, "The turn has no answer yet, and will be sent again. It counts only once.");
      reject(error);
    }
    return false;
  });
});
