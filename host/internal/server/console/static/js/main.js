// Signs in, draws the frame, and shows the page that the address names.

import { ApiError, get, useKey } from "./api.js";
import { fill, h } from "./dom.js";
import { agentPage } from "./pages/agent.js";
import { approvalsPage } from "./pages/approvals.js";
import { auditPage } from "./pages/audit.js";
import { conversationPage } from "./pages/conversation.js";
import { conversationsPage } from "./pages/conversations.js";
import { deskPage } from "./pages/desk.js";
import { marketplacePage } from "./pages/marketplace.js";
import { playgroundPage } from "./pages/playground.js";
import { signInPage } from "./pages/signin.js";
import { applyTheme, themeButton } from "./theme.js";
import { badge, card, empty, failure } from "./widgets.js";

// The server enforces the roles. They are here so that nobody is offered what would be refused.
/** @type {{id: string, title: string, roles: string[], page: Page, item?: {id: string, page: Page}, waiting?: {list: string, query?: Query}}[]} */
const sections = [
  { id: "marketplace", title: "Marketplace", roles: ["auditor", "admin"], page: marketplacePage, item: { id: "agents", page: agentPage } },
  { id: "playground", title: "Playground", roles: ["chat", "admin"], page: playgroundPage },
  { id: "conversations", title: "Conversations", roles: ["chat", "auditor", "admin"], page: conversationsPage, item: { id: "conversations", page: conversationPage } },
  { id: "desk", title: "Desk", roles: ["staff", "admin"], page: deskPage, item: { id: "desk", page: deskPage }, waiting: { list: "queue", query: { waiting: "true" } } },
  { id: "approvals", title: "Approvals", roles: ["approver", "auditor", "admin"], page: approvalsPage, waiting: { list: "approvals" } },
  { id: "audit", title: "Audit", roles: ["auditor", "admin"], page: auditPage },
];

const recountEvery = 10_000;

/** @param {Me} me */
function openConsole(me) {
  const allowed = sections.filter((section) => section.roles.includes(me.role));
  const main = h("main", { tabindex: -1, class: "stack" });
  const counts = allowed.map(() => h("span"));
  const links = allowed.map(({ id, title }, i) => h("a", { href: `#/${id}` }, title, counts[i]));
  const signOut = () => {
    useKey("");
    location.reload();
  };
  fill(document.body, h("button", { class: "skip", onclick: () => main.focus() }, "Skip to the content"), h("div", { class: "shell" },
    h("aside", { class: "side" },
      h("div", { class: "brand" }, h("img", { src: "console/icon.svg", alt: "", width: 24, height: 24 }), "Baton"),
      h("nav", { "aria-label": "Pages" }, links),
      h("footer", {}, h("span", { class: "optional" }, me.key ? `${me.key.name} (${me.role})${me.key.org ? ` in ${me.key.org}` : ""}` : "No key is needed here"),
        themeButton(), me.key && h("button", { class: "plain", onclick: signOut }, "Sign out"))),
    main));

  const recount = async () => {
    for (const [i, { waiting }] of allowed.entries()) {
      if (!waiting || document.hidden) continue;
      /** @type {Record<string, unknown[]> | undefined} */
      const page = await get("v1/" + waiting.list, { ...waiting.query, limit: 20 }).catch(() => undefined); // The pages report an outage.
      if (page) fill(counts[i], page[waiting.list].length > 0 && badge("info", page[waiting.list].length + (page.next ? "+" : "")));
    }
  };

  let shown = new AbortController();
  const show = async () => {
    const [address, query] = location.hash.slice(2).split("?");
    const [id, item] = (address || allowed[0].id).split("/");
    const section = allowed.find((candidate) => (item ? candidate.item?.id : candidate.id) === id);
    shown.abort();
    const { signal } = (shown = new AbortController());
    links.forEach((link, i) => (link.ariaCurrent = allowed[i] === section ? "page" : null));
    main.ariaBusy = "true";
    const load = async () => (item ? section?.item : section)?.page({ me, item: decodeURIComponent(item ?? ""), query: new URLSearchParams(query), refresh: show, recount, signal });
    const content = await load().catch(failure);
    if (signal.aborted) return;
    fill(main, content ?? card("", empty("This page is not for this key", `Its role is ${me.role}, or the address is wrong. Choose a page from the menu.`)));
    main.ariaBusy = "false";
    document.title = `${main.querySelector("h1")?.textContent ?? "Console"} · Baton`;
    const first = main.querySelector("[autofocus]");
    (first instanceof HTMLElement ? first : main).focus({ preventScroll: true });
    await recount();
  };
  addEventListener("hashchange", () => show().then(() => scrollTo(0, 0)));
  addEventListener("signedout", signOut);
  setInterval(recount, recountEvery);
  return show();
}

applyTheme();
try {
  await openConsole(await get("v1/me"));
} catch (error) {
  fill(document.body, error instanceof ApiError && error.status === 401 ? signInPage(openConsole) : h("main", {}, failure(error)));
}
