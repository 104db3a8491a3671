// Signs in, draws the frame, and shows the page that the address names.

import { go, readAddress } from "./address.js";
import { ApiError, forever, get, hasKey, leavePage, useKey, wasAborted } from "./api.js";
import { fill, h, keepingPlace } from "./dom.js";
import { keepTimesUp, keepUp } from "./live.js";
import { agentPage } from "./pages/agent.js";
import { approvalsPage } from "./pages/approvals.js";
import { auditPage } from "./pages/audit.js";
import { cataloguePage } from "./pages/catalogue.js";
import { conversationPage } from "./pages/conversation.js";
import { conversationsPage } from "./pages/conversations.js";
import { deskPage } from "./pages/desk.js";
import { flowsPage } from "./pages/flows.js";
import { installPage } from "./pages/install.js";
import { marketplacePage } from "./pages/marketplace.js";
import { orgPage, orgsPage } from "./pages/orgs.js";
import { playgroundPage } from "./pages/playground.js";
import { routerPage } from "./pages/router.js";
import { keyRefused, signInPage } from "./pages/signin.js";
import { usagePage } from "./pages/usage.js";
import { applyTheme, themeButton } from "./theme.js";
import { timing } from "./timing.js";
import { badge, card, empty, failure, heading, loading } from "./widgets.js";

// The server enforces the roles. They are here so that nobody is offered what would be refused.
/** @type {{id: string, title: string, roles: string[], wholeHost?: boolean, page: Page, item?: {id: string, page: Page}, waiting?: {list: string, query?: Query}}[]} */
const sections = [
  { id: "marketplace", title: "Marketplace", roles: ["auditor", "admin"], page: marketplacePage, item: { id: "agents", page: agentPage } },
  { id: "flows", title: "Flows", roles: ["auditor", "admin"], page: flowsPage },
  { id: "playground", title: "Playground", roles: ["chat", "admin"], page: playgroundPage, item: { id: "playground", page: playgroundPage } },
  { id: "conversations", title: "Conversations", roles: ["chat", "auditor", "admin"], page: conversationsPage, item: { id: "conversations", page: conversationPage } },
  { id: "desk", title: "Desk", roles: ["staff", "admin"], page: deskPage, item: { id: "desk", page: deskPage }, waiting: { list: "queue", query: { waiting: "true" } } },
  { id: "approvals", title: "Approvals", roles: ["approver", "auditor", "admin"], page: approvalsPage, waiting: { list: "approvals" } },
  { id: "audit", title: "Audit", roles: ["auditor", "admin"], page: auditPage },
  { id: "router", title: "Router", roles: ["auditor", "admin"], page: routerPage },
  { id: "usage", title: "Usage", roles: ["auditor", "admin"], page: usagePage },
  { id: "catalogue", title: "Catalogue", roles: ["auditor", "admin"], wholeHost: true, page: cataloguePage, item: { id: "catalogue", page: installPage } },
  { id: "orgs", title: "Organisations", roles: ["auditor", "admin"], wholeHost: true, page: orgsPage, item: { id: "orgs", page: orgPage } },
];

// A page that comes sooner than this takes the place of the last without a blank between them.
const blankAfter = 300;

/** @param {Me} me */
function openConsole(me) {
  const allowed = sections.filter((section) => section.roles.includes(me.role) && !(section.wholeHost && me.key?.org));
  const main = h("main", { tabindex: -1, class: "stack" });
  const progress = h("div", { class: "progress" });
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
    main), progress);

  // A count that cannot be had is taken away. The pages say why.
  const recount = keepUp(forever, null, timing.recount, async () => void await Promise.all(allowed.map(async ({ waiting }, i) => {
    if (!waiting) return;
    try {
      /** @type {Record<string, unknown[]>} */
      const page = await get("v1/" + waiting.list, { ...waiting.query, limit: 20 }, forever);
      fill(counts[i], page[waiting.list].length > 0 && badge("info", page[waiting.list].length + (page.next ? "+" : "")));
    } catch (error) {
      fill(counts[i]);
      throw error;
    }
  })));

  const placeOf = (/** @type {{id: string, item: string}} */ { id, item }) => `${id || allowed[0].id}/${item}`;
  let shownPlace = "";
  /** @returns {Promise<void>} */
  const show = async () => {
    const { id: named, item, query } = readAddress();
    const id = named || allowed[0].id, place = placeOf({ id, item }), moved = place !== shownPlace;
    const section = allowed.find((candidate) => (item ? candidate.item?.id : candidate.id) === id);
    const signal = leavePage();
    links.forEach((link, i) => (link.ariaCurrent = allowed[i] === section ? "page" : null));
    if (moved) links.find((link) => link.ariaCurrent)?.scrollIntoView({ block: "nearest", inline: "center" });
    main.ariaBusy = "true";
    fill(progress, loading());
    const blank = setTimeout(() => moved && !signal.aborted && fill(main), blankAfter);
    // A write may end after its page was left, and must not draw another page afresh under the user's hands.
    const refresh = async () => (placeOf(readAddress()) === place ? show() : undefined);
    const load = async () => (item ? section?.item : section)?.page({ me, item, query, refresh, recount, signal });
    const content = await load().catch((error) => [heading(section?.title, ""), failure(error, show)])
      ?? card("", empty("This page is not for this key", `Its role is ${me.role}, or the address is wrong. Choose a page from the menu.`));
    clearTimeout(blank);
    if (signal.aborted) return;
    if (moved) {
      fill(main, content);
      scrollTo(0, 0);
    } else keepingPlace(main, () => fill(main, content));
    shownPlace = place;
    fill(progress);
    main.ariaBusy = "false";
    document.title = `${main.querySelector("h1")?.textContent ?? "Console"} · Baton`;
    const first = main.querySelector("[autofocus]") ?? (main.contains(document.activeElement) ? null : main);
    if (first instanceof HTMLElement) first.focus({ preventScroll: true });
    recount();
  };
  addEventListener("hashchange", show);
  // A browser does nothing about a link to where it is.
  addEventListener("click", ({ target, ctrlKey, metaKey, shiftKey, defaultPrevented }) => {
    const link = target instanceof Element && target.closest("a");
    if (link && link.href === location.href && !(ctrlKey || metaKey || shiftKey || defaultPrevented)) go(location.hash);
  });
  addEventListener("signedout", (event) => {
    keyRefused(event instanceof CustomEvent && event.detail.writes);
    signOut();
  });
  keepTimesUp();
  return show();
}

async function start() {
  fill(document.body, h("main", {}, loading()));
  try {
    await openConsole(await get("v1/me"));
  } catch (error) {
    if (!(error instanceof ApiError) || error.status !== 401) return void fill(document.body, h("main", { class: "stack" }, heading("Baton", ""), failure(error, start)));
    if (hasKey()) keyRefused(false);
    useKey("");
    fill(document.body, signInPage(openConsole));
    document.querySelector("input")?.focus();
  }
}

// Work that ends because its page was left has not failed.
addEventListener("unhandledrejection", (event) => wasAborted(event.reason) && event.preventDefault());
applyTheme();
await start();
