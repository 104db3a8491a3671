// One conversation in the playground. The store says what was said, and a stream only shows this tab's turn sooner.

import { get, path, stream, unlessMissing, wasAborted } from "../api.js";
import { fill, h } from "../dom.js";
import { Draft, writer } from "../drafts.js";
import { fileOf } from "../files.js";
import { clip, count } from "../format.js";
import { keepUp } from "../live.js";
import { failure, notice } from "../widgets.js";
import { composer } from "./composer.js";
import { LiveExchange, storedExchange } from "./exchange.js";
import { Outbox, deliver, inDoubt } from "./outbox.js";
import { scroller } from "./scroller.js";
import { standingView } from "./standing.js";

// A chat opens with its last turns, up to so many and so much text. The timeline has the rest.
const mostTurns = 100;
const mostCharacters = 300_000;

export class Chat {
  /** The last turn that is drawn. @type {Result | undefined} */
  last;
  /** The conversation, once it exists. @type {{user: string, working?: boolean} | undefined} */
  stored;
  /** It ends when this tab's turn does. @type {Promise<void> | undefined} */
  sending;
  /** The page that shows the chat, or last did. @type {{signal: AbortSignal, changed: () => void, followed: boolean} | undefined} */
  page;

  turns = h("div", { class: "stack tight" });
  standing = h("div", { class: "stack tight standing" });
  welcome = h("div", { class: "stack" });
  outcome = h("div", { class: "stack" });
  outage = h("div", { class: "stack" });
  log = scroller(h("div", { class: "stack tight" }, this.welcome, this.turns, this.standing));

  /**
   * @param {Me} me
   * @param {string} id
   */
  constructor(me, id) {
    this.id = id;
    this.route = path`v1/conversations/${id}`;
    this.oversees = me.role === "admin";
    this.outbox = new Outbox(writer(me), id);
    this.composer = composer(new Draft(writer(me), id, "message"), () => this.send(this.composer.take()));
  }

  get after() {
    return this.last?.turn ?? 0;
  }

  /**
   * Draws what is stored, and goes on with the request that a reload cut short.
   * @param {AbortSignal} signal
   */
  async load(signal) {
    /** @type {Conversation & {turns: Turn[]} | undefined} */
    const found = await get(this.route, {}, signal).catch(unlessMissing);
    let turns = found?.turns ?? [];
    if (found && found.last_turn > turns.length) ({ turns } = await get(this.route + "/turns", { after: Math.max(found.last_turn - mostTurns, 0) }, signal));
    let room = mostCharacters;
    turns = turns.slice(turns.findLastIndex((turn, i) => (room -= turn.text.length + turn.message.length) < 0 && i < turns.length - 1) + 1);
    if (turns[0]?.turn > 1) this.turns.append(h("p", { class: "aside" }, h("a", { href: path`#/conversations/${this.id}` }, `${count(turns[0].turn - 1, "earlier turn")}, in the timeline`)));
    this.stored = found;

    // Sending it again would bring an erased conversation back.
    if (!found && this.outbox.parcel?.after) this.outbox.clear();
    const { parcel } = this.outbox;
    if (!parcel || parcel.takenBack) return this.draw(turns);
    if (!parcel.lostFiles) {
      this.draw(turns.filter(({ turn }) => turn <= parcel.after));
      return this.occupy(() => this.take(parcel));
    }
    this.draw(turns);
    this.outbox.clear();
    if (turns.some((turn) => turn.turn > parcel.after && turn.message === parcel.request.message && turn.message_attachments)) return;
    this.composer.restore(parcel.request.message ?? "", []);
    fill(this.outcome, notice("warn", `The reload cut your message short, and its files were too large to keep. Attach them again: ${parcel.lostFiles.join(", ")}.`));
  }

  /**
   * Keeps the chat live until the page is left.
   * @param {AbortSignal} signal
   * @param {() => void} changed
   */
  show(signal, changed) {
    this.page = { signal, changed, followed: false };
    this.settle();
    this.log.toEnd();
  }

  /** @param {Turn[]} turns */
  draw(turns) {
    for (const turn of turns.filter(({ turn }) => turn > this.after)) {
      this.turns.append(storedExchange(turn, this.oversees));
      this.last = turn;
    }
  }

  /** Brings all but the turns up to date. */
  settle() {
    const { page, last, stored, sending } = this;
    this.welcome.hidden = Boolean(stored || sending);
    this.composer.send.disabled = Boolean(sending);
    if (!sending) fill(this.standing, stored?.working ? working("A turn is running in the background") : last && standingView(last, this.oversees, (request) => this.send(request)));
    if (!page || page.signal.aborted) return;
    page.changed();
    if (!stored || page.followed) return;
    page.followed = true;
    keepUp(page.signal, this.outage, 0, async (recovering) => (page.followed = await this.hear(page.signal, recovering ? 0 : 30)));
  }

  /**
   * Waits for the turns that others start: an approver, the staff, another tab.
   * @param {AbortSignal} signal
   * @param {number} wait
   */
  async hear(signal, wait) {
    const { after } = this;
    /** @type {{turns: Turn[], last_turn: number} | undefined} */
    const news = await get(this.route + "/turns", { after, wait }, signal).catch(unlessMissing);
    // This tab's own turn may be among them, and its stream has yet to say which it is.
    while (this.sending) await this.sending;
    if (!news || news.last_turn < after) {
      this.last = this.stored = undefined;
      this.outbox.clear();
      fill(this.turns);
      fill(this.outcome, notice("warn", "This conversation has been erased. A message starts a new one with the same id."));
    } else if (news.turns.some(({ turn }) => turn > this.after)) {
      this.draw(news.turns);
      if (this.stored) this.stored.working = false;
    } else return true;
    this.settle();
    return Boolean(this.stored);
  }

  /** @param {TurnRequest | Promise<TurnRequest | undefined>} wanted */
  send(wanted) {
    if (this.sending) return;
    this.occupy(async () => {
      const request = await wanted;
      if (request) await this.take(this.outbox.put(request, this.after));
    });
  }

  /** @param {() => Promise<void>} work */
  occupy(work) {
    fill(this.outcome);
    this.sending = work().catch((error) => void fill(this.outcome, failure(error))).finally(() => {
      this.sending = undefined;
      this.settle();
    });
    this.settle();
  }

  /**
   * Takes one turn. If there turns out to be none, the message goes back to its box.
   * @param {Parcel} parcel
   */
  async take({ request, key }) {
    const live = new LiveExchange(request), stop = new AbortController(), { signal } = stop;
    const doing = h("span", { role: "status" }, "Working…"), retrying = h("div", { class: "stack" });
    const giveBack = () => this.composer.restore(request.message ?? "", request.attachments?.map(fileOf) ?? []);
    this.turns.append(live.view);
    if (this.standing.contains(document.activeElement)) this.composer.focus();
    fill(this.standing, working(doing, h("button", { type: "button", onclick: () => stop.abort() }, "Stop")), retrying);
    this.log.toEnd();

    /** @param {Result} result */
    const conclude = async (result) => {
      const running = result.status === "accepted" || result.status === "working";
      const complete = !running && live.whole && result.turn === this.after + 1 && !request.attachments?.length;
      /** @type {{turns: Turn[]}} */
      const { turns } = complete ? { turns: [] } : await get(this.route + "/turns", { after: this.after }, signal);
      if (result.turn <= this.after) fill(this.outcome, notice("neutral", `That had been stored already, as turn ${result.turn}, so it was not sent twice.`));
      if (complete) this.last = result;
      else live.view.remove();
      this.draw(turns);
      this.stored = { user: this.stored?.user ?? this.id, working: running && result.turn > this.after };
      this.outbox.clear();
      if (result.status !== "working") return;
      giveBack();
      fill(this.outcome, notice("warn", result.text));
    };

    try {
      await deliver(signal, retrying, async (started) => {
        live.restart();
        for await (const event of stream(this.route + "/turns", request, { signal, idempotencyKey: key })) {
          started();
          fill(retrying);
          live.add(event);
          const now = activity(event);
          if (now && now !== doing.textContent) fill(doing, now);
          if (event.name === "result") await conclude(event);
        }
      });
    } catch (error) {
      live.view.remove();
      giveBack();
      if (inDoubt(error)) this.outbox.takeBack();
      else this.outbox.clear();
      if (!wasAborted(error)) throw error;
      fill(this.outcome, notice("neutral", request.decision
        ? "Stopped waiting. If your decision had arrived it stands, and its outcome comes here."
        : "Stopped, and your message is back in the box. What an agent had already done is not undone."));
    }
  }
}

/** @param {...Content} content */
const working = (...content) => h("div", { class: "working" }, h("span", { class: "loading" }), content);

/** @param {StreamEvent} event */
function activity(event) {
  if (event.name === "progress") return `${event.agent} is using ${event.tool}: ${clip(event.message ?? "", 120) || [event.progress, event.total].filter((n) => n !== undefined).join(" of ")}`;
  const agent = event.name === "handoff" ? event.to : (event.name === "route" || event.name === "text") && event.agent;
  return agent && `${agent} is working…`;
}
