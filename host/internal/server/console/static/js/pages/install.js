import { readNumber, remember } from "../address.js";
import { ApiError, ask, post } from "../api.js";
import { Choices } from "../choices.js";
import { formFor } from "../controls.js";
import { fill, h } from "../dom.js";
import { runsTheHost } from "../orgs.js";
import { timing } from "../timing.js";
import { action, agentLink, card, code, failure, heading, list, loading, notice, quiet } from "../widgets.js";

/** @type {Record<string, Tone>} */
const tones = { changes: "info", granted: "good", withheld: "neutral", flows: "warn", overlaps: "warn" };

/**
 * The server's words, as the command prints them.
 * @param {TermsSection} section
 */
function sectionView({ kind, heading: title, lines }) {
  // A fact's label has a column of its own, so that no vendor's text can wrap into the place of one.
  const fact = (/** @type {string} */ line) => [h("dt", {}, line.split(" ", 1)), h("dd", {}, line.replace(/^\S+ +/, ""))];
  if (kind === "facts") return h("section", {}, h("h2", {}, title), h("dl", { class: "facts" }, lines.map(fact)));
  const tone = kind === "checks" && lines.length ? "warn" : tones[kind];
  const marked = lines.map((line) => (kind === "changes" && line.startsWith("widens: ") ? h("strong", {}, line) : line));
  return h("section", { class: tone && `marked ${tone}` }, h("h3", {}, title), kind === "prompt" ? h("pre", {}, lines.join("\n")) : lines.length > 0 && list(marked));
}

/** @param {AdmissionPlan} plan */
function verbOf({ action: kind, name, share }) {
  if (share) return `Give it ${share}% of the new conversations`;
  return kind === "install" ? `Install ${name}` : kind === "review" ? "Take up the new review" : `Upgrade ${name}`;
}

/** @type {Page} */
export async function installPage({ me, item: reference, query }) {
  const upgraded = query.get("upgrade") ?? "";
  const top = heading(upgraded ? `Upgrade ${upgraded}` : "Install a plugin", ["From ", code(reference), ". Nothing changes until you agree to the terms."],
    h("a", { href: "#/catalogue" }, "Back to the catalogue"));
  if (!runsTheHost(me)) return [top, notice("neutral", "Only an admin of the whole host can install or upgrade an agent.")];

  const choices = new Choices(upgraded, { name: query.get("name") ?? "", share: readNumber(query, "share", { least: 1, most: 100, otherwise: 0 }) });
  const terms = h("div", { class: "stack" }), agreement = h("div", { class: "stack tight" }), outcome = h("div", { class: "stack" });
  const fields = h("fieldset", { class: "stack" }), page = h("div", { class: "terms-page" });
  const again = (label = "Show the terms again") => h("div", {}, h("button", { type: "button", onclick: () => update.click() }, label));

  /**
   * @param {object} request The one that the terms were made for, whatever the form has since come to hold.
   * @param {Planned} planned
   */
  const agree = async (request, { consent }) => {
    fields.disabled = true;
    try {
      /** @type {{plan: AdmissionPlan, outcome: string}} */
      const done = await post("v1/catalog/install", { ...request, consent }, undefined, timing.slow);
      const told = notice("good", h("p", {}, done.outcome.split("`").map((part, i) => (i % 2 ? code(part) : part)), " Open ", agentLink(done.plan.name), "."));
      told.tabIndex = -1;
      page.replaceWith(told);
      told.focus();
    } catch (error) {
      if (error instanceof ApiError && (error.status === 409 || error.unsure)) fill(agreement, again());
      throw error;
    } finally {
      fields.disabled = false;
    }
  };

  const plan = async () => {
    const request = { reference, ...choices.request };
    if (!upgraded) remember({ name: request.name });
    else remember({ share: request.share || "" });
    fields.disabled = true;
    fill(terms, loading(), quiet("The plugin is being fetched and checked, which can take a minute."));
    fill(agreement);
    fill(outcome);
    try {
      /** @type {Planned} */
      const planned = await ask("v1/catalog/plan", request);
      fill(terms, planned.terms.map(sectionView));
      choices.show(planned);
      fill(agreement, planned.plan.action === "none" ? notice("neutral", `${planned.plan.name} already has this version, on these terms.`)
        : h("div", {}, action(verbOf(planned.plan), outcome, () => agree(request, planned), "primary")));
    } catch (error) {
      const refused = error instanceof ApiError && [400, 404, 409].includes(error.status);
      choices.rare.open ||= refused && error.message.includes(" --");
      fill(terms, failure(error, refused ? undefined : plan));
    }
    fields.disabled = false;
  };

  const update = action("Update the terms", h("div"), plan);
  fields.addEventListener("input", () => {
    if (!agreement.querySelector(".notice.warn")) fill(agreement, notice("warn", "These terms are for your earlier choices."), again("Show the terms for the new ones"));
  });
  plan();
  return [top, fill(page, card("Your choices", formFor(update, fill(fields, choices.fields, h("div", {}, update)))),
    h("section", { class: "card stack terms", "aria-label": "Terms" }, terms, outcome, agreement))];
}
