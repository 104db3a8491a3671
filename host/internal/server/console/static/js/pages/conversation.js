import { download, get, path, post } from "../api.js";
import { fill, h } from "../dom.js";
import { count, number } from "../format.js";
import { timelineView } from "../timeline.js";
import { action, card, code, heading, list, notice } from "../widgets.js";

const turnsAtOnce = 25;

/** @param {Replay} replay */
function replayView(replay) {
  if (replay.ok) {
    return notice("good", h("strong", {}, "Replayed identically. "),
      `${count(replay.calls, "guest call")} on ${replay.engine} made the same requests, gave the same answers and burnt the same ${number(replay.fuel)} units of fuel.`);
  }
  return notice("bad", h("strong", {}, `Only ${replay.identical} of ${count(replay.calls, "guest call")} replayed identically.`), list([
    ...replay.departures.map((at) => [`Turn ${at.turn}, ${at.agent}: its ${at.in} was `, code(at.recorded), ", and is now ", code(at.replayed)]),
    ...replay.skips.map((at) => `Turn ${at.turn}, ${at.agent} was skipped: ${at.reason}`),
  ]));
}

/** @type {Page} */
export async function conversationPage({ me, item: id }) {
  const route = path`v1/conversations/${id}`;
  const place = h("div", { class: "stack tight" });
  const outcome = h("div", { class: "stack" });
  /** @type {Turn[]} */
  const turns = [];
  /** @type {TrailEvent[]} */
  const events = [];
  /** @type {string | undefined} */
  let cursor = "";

  const extend = async () => {
    /** @type {{turns: Turn[], last_turn: number}} */
    const page = await get(route + "/turns", { after: turns.length, limit: turnsAtOnce });
    turns.push(...page.turns);
    while (cursor !== undefined && (events.at(-1)?.turn ?? 0) <= turns.length) {
      /** @type {{events: TrailEvent[], next?: string}} */
      const more = await get(route + "/events", { cursor, limit: 500 });
      events.push(...more.events);
      cursor = more.next;
    }
    fill(place, timelineView(turns, events), turns.length < page.last_turn && h("div", {}, action("Show later turns", outcome, async () => void (await extend()))));
    return page.last_turn;
  };
  const total = await extend();

  return [
    heading(id, `${count(total, "turn")}. Choose a step to see what it carried.`, me.role !== "chat" && [
      action("Export", outcome, () => download("v1/audit/export", { conversation: id }, "baton-trail.zip")),
      action("Replay", outcome, async () => replayView(await post(route + "/replay")), "primary"),
    ]),
    outcome,
    card("", place),
  ];
}
