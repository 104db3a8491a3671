import { go, readAddress, readName } from "../address.js";
import { get, path, queryString } from "../api.js";
import { Chat } from "../chat/chat.js";
import { fill, h } from "../dom.js";
import { writer } from "../drafts.js";
import { clip, randomId } from "../format.js";
import { code, empty, heading, unknownAgent } from "../widgets.js";

/**
 * A chat that is taking a turn outlives its page, since hanging up would abandon the turn.
 * @type {Map<string, Chat>}
 */
const chats = new Map();

const newAddress = () => "#/playground/play-" + randomId();

/** @type {Page} */
export async function playgroundPage({ me, item, query, recount, signal }) {
  // The menu leads back to the chat that this tab had.
  const lastAddress = "baton-playground " + writer(me);
  if (!item) {
    const [address, asked] = [sessionStorage.getItem(lastAddress) ?? newAddress(), queryString(Object.fromEntries(query))];
    history.replaceState(null, "", asked ? address.split("?")[0] + asked : address);
  }
  const { item: id, query: wanted } = readAddress();

  for (const [name, other] of chats) if (!other.sending) chats.delete(name);
  const busy = chats.get(id), chat = busy ?? new Chat(me, id);
  /** @type {{agents: Agent[]}} */
  const { agents } = await get("v1/agents");
  if (!busy) await chat.load(signal);
  chats.set(id, chat);
  signal.throwIfAborted();

  const names = agents.filter(({ mode }) => mode !== "guard").map(({ name }) => name);
  const pinned = readName(wanted, "agent", names);
  const unknown = unknownAgent(pinned, names);
  chat.composer.offer(names, pinned, () => sessionStorage.setItem(lastAddress, location.hash));
  const examples = agents.flatMap(({ scope }) => scope.topics[0]?.examples?.slice(0, 1) ?? []).slice(0, 6);
  fill(chat.welcome, empty("Talk to the marketplace", `You will see who answers, ${chat.oversees ? "why, and each envelope as it crosses" : "and each handoff"}.`,
    h("div", { class: "row" }, examples.map((example) => h("button", { onclick: () => chat.composer.restore(example, []) }, clip(example, 60))))));

  const timeline = h("a", { href: path`#/conversations/${id}` }, "Its timeline");
  const user = chat.stored?.user;
  chat.show(signal, () => {
    timeline.hidden = !chat.stored;
    recount();
  });
  return h("div", { class: "playground" },
    heading("Playground", "A real conversation: it is stored, and agents act on it.", timeline, h("button", { onclick: () => go(newAddress()) }, "New conversation")),
    user && !(user === id && id.startsWith("play-")) && h("p", { class: "quiet small text" }, "You are writing as the user ", code(user), "."),
    unknown, chat.log.view, chat.outage, chat.outcome, chat.composer.view);
}
