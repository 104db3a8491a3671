import { ask, download, get, isMissing, path, post } from "../api.js";
import { confirmed } from "../dialog.js";
import { fill, h } from "../dom.js";
import { count, number, randomId } from "../format.js";
import { keepUp } from "../live.js";
import { timeline } from "../timeline.js";
import { action, card, code, heading, list, notice } from "../widgets.js";

const turnsAtOnce = 25;

/**
 * @param {Replay} replay
 * @param {number} turns How many the conversation had, since the verdict stays as more come.
 */
function replayView(replay, turns) {
  if (replay.ok && !replay.calls) return notice("neutral", `There was nothing to replay: no guest was called in ${count(turns, "turn")}.`);
  if (replay.ok) {
    return notice("good", h("strong", {}, "Replayed identically. "),
      `Up to turn ${turns}: ${count(replay.calls, "guest call")} on ${replay.engine} made the same requests, gave the same answers and burnt the same ${number(replay.fuel)} units of fuel.`);
  }
  return notice("bad", h("strong", {}, `Only ${replay.identical} of ${count(replay.calls, "guest call")} replayed identically.`), list([
    ...replay.departures.map((at) => [`Turn ${at.turn}, ${at.agent}: its ${at.in} was `, code(at.recorded), ", and is now ", code(at.replayed)]),
    ...replay.skips.map((at) => `Turn ${at.turn}, ${at.agent} was skipped: ${at.reason}`),
  ]));
}

/**
 * Reads a trail once, from its start, as its turns are asked for.
 * @param {string} route
 * @param {boolean} oversees Whether this key is shown payloads, and erased events.
 * @param {AbortSignal} signal
 */
function trailReader(route, oversees, signal) {
  /** @type {Map<number, TrailEvent>} */
  const unread = new Map();
  let cursor = "", seen = 0, reached = 0;
  /** @param {number} turn */
  return async (turn) => {
    // The last page has no cursor after it, so it is read again when the trail has grown.
    for (let more = true; more && reached <= turn;) {
      /** @type {{events: TrailEvent[], next?: string}} */
      const { events, next } = await get(route + "/events", { cursor, limit: 500 }, signal);
      // An erased conversation that had this id has left its events, with turns of the same numbers.
      for (const event of events.filter(({ seq }) => seq > seen)) {
        if (event.kind === "tombstone") unread.clear();
        else unread.set(event.seq, event);
        seen = event.seq;
        reached = oversees && (!event.payload || event.kind === "tombstone") ? 0 : event.turn;
      }
      more = next !== undefined;
      cursor = next ?? cursor;
    }
    const wanted = [...unread.values()].filter((event) => event.turn <= turn);
    for (const { seq } of wanted) unread.delete(seq);
    return wanted;
  };
}

/** @type {Page} */
export async function conversationPage({ me, item: id, signal }) {
  const route = path`v1/conversations/${id}`;
  const drawn = timeline(), eventsUpTo = trailReader(route, me.role !== "chat", signal);
  const about = h("span"), place = card("", drawn.view);
  const [outcome, verdict, outage, problem] = Array.from({ length: 4 }, () => h("div", { class: "stack" }));
  let shown = 0, total = 0;

  const extend = async (wait = 0) => {
    /** @type {{turns: Turn[], last_turn: number}} */
    const page = await get(route + "/turns", { after: shown, limit: turnsAtOnce, wait }, signal);
    const last = page.turns.at(-1)?.turn;
    if (last) drawn.add(page.turns, await eventsUpTo(last));
    shown = last ?? shown;
    total = page.last_turn;
    more.hidden = shown >= total;
    fill(about, total ? `${count(total, "turn")}. Choose a step to see what it carried.` : "No turn of it has ended yet.");
  };
  // Once the last turn is shown, later ones come by themselves.
  const follow = () => more.hidden && keepUp(signal, outage, 0, async (recovering) => {
    try {
      await extend(recovering ? 0 : 30);
    } catch (error) {
      if (!isMissing(error)) throw error;
      fill(place, notice("warn", "This conversation has been erased."));
      return false;
    }
    return more.hidden;
  });
  const more = h("div", {}, action("Show later turns", problem, async () => {
    await extend();
    follow();
  }));
  await extend();
  follow();
  place.append(more, problem);

  let resetKey = "reset-" + randomId();
  const reset = async () => {
    if (!await confirmed(`Reset ${id}?`, h("p", {}, "The next message starts afresh. The agent that has the conversation lets go of it, the agents' states are cleared, ",
      "and an escalation or a waiting approval ends. The history stays, and the user sees the reset as a turn."), "Reset")) return;
    /** @type {Result} */
    const result = await post(route + "/reset", {}, resetKey);
    resetKey = "reset-" + randomId();
    return result.status === "ok" ? notice("good", `It was reset, in turn ${result.turn}.`)
      : notice("warn", `It was not reset: ${result.status === "working" ? "a turn is running in the background. Try again when that has ended." : result.text}`);
  };

  return [
    heading(id, about,
      me.role !== "auditor" && [h("a", { href: path`#/playground/${id}` }, "Continue in the Playground"), action("Reset", outcome, reset, "danger")],
      me.role !== "chat" && [
        action("Export", outcome, () => download("v1/audit/export", { conversation: id }, "baton-trail.zip")),
        action("Replay", verdict, async () => {
          const turns = total;
          return replayView(await ask(route + "/replay"), turns);
        }, "primary"),
      ]),
    outage, outcome, verdict, place,
  ];
}
