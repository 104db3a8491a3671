// The buttons that change which version of an agent serves. Each asks first, and tells the server what the page showed, so
// that a page that is out of date changes nothing.

import { ApiError, get, path, post, queryString } from "./api.js";
import { confirmed } from "./dialog.js";
import { h } from "./dom.js";
import { clip } from "./format.js";
import { action, notice } from "./widgets.js";

/**
 * Two admissions can have one version number, or none.
 * @param {{serial: number, version: string}} version
 * @param {Version[]} all
 */
export function versionName({ serial, version }, all) {
  if (!version) return `#${serial}`;
  return clip(version, 40) + (all.some((other) => other.version === version && other.serial !== serial) ? ` (#${serial})` : "");
}

/**
 * @param {string} name
 * @param {{from?: number, to?: number}} serials
 */
export const comparisonAddress = (name, serials = {}) => path`#/agents/${name}/versions` + queryString(serials);

/**
 * What serves, as a clause. It differs whenever a button's precondition does.
 * @param {AgentDetail} detail
 */
export function servingWords({ agent, versions, trial }) {
  const current = versions.find((version) => version.current);
  return `${agent.name} is at ${current ? versionName(current, versions) : agent.version}, with `
    + (trial ? `${versionName(trial.trial, versions)} on trial for ${trial.share}% of the new conversations` : "no version on trial");
}

/**
 * @param {string} lead
 * @param {AgentDetail} latest
 * @param {() => unknown} refresh
 */
export const outOfDate = (lead, latest, refresh) => notice("warn", h("div", { class: "row apart" },
  h("span", { class: "grow" }, `${lead} Now ${servingWords(latest)}.`), h("button", { onclick: () => refresh() }, "Show it as it is now")));

/**
 * @param {AgentDetail} detail
 * @param {Element} outcome
 * @param {() => Promise<void>} refresh
 */
export function releaseButtons({ agent: { name }, versions, trial }, outcome, refresh) {
  const named = (/** @type {{serial: number, version: string}} */ version) => versionName(version, versions);
  const current = versions.find((version) => version.current);
  /**
   * @param {string} verb
   * @param {object} body
   */
  const change = async (verb, body) => {
    try {
      await post(path`v1/agents/${name}/${verb}`, body);
    } catch (error) {
      if (!(error instanceof ApiError) || !["conflict", "no_trial"].includes(error.code)) throw error;
      return outOfDate("Nothing was changed, because of a conflict: this page was out of date.", await get(path`v1/agents/${name}`), refresh);
    } finally {
      // The button may be far below the place where its outcome is about to be shown.
      requestAnimationFrame(() => outcome.scrollIntoView({ block: "nearest" }));
    }
    await refresh();
  };
  /**
   * @param {string} label
   * @param {Version} to
   */
  const switchTo = (label, to) => {
    const from = trial?.trial ?? current, back = !!from && to.serial < from.serial;
    return from && action(label, outcome, async () => {
      const effects = [
        trial && h("p", {}, `This ends the trial of ${named(from)}.`),
        h("p", {}, `Every conversation has ${named(to)} from its next turn, with the grants that it had, less any denied since.`),
        h("p", { class: "quiet" }, `${named(from)} stays among the kept versions.`),
      ];
      const question = `${back ? "Roll back" : "Move"} ${name} from ${named(from)} to ${named(to)}?`;
      if (await confirmed(question, effects, back ? "Roll back" : "Move")) return change("rollback", { from: `#${from.serial}`, to: `#${to.serial}` });
    }, "danger");
  };
  const previous = trial ? current : versions.find((version) => version.serial === current?.replaces);

  return {
    switchTo,
    rollBack: previous && switchTo("Roll back", previous),
    promote: trial && action("Promote", outcome, async () => {
      const effect = `Every conversation has ${named(trial.trial)} from its next turn, and the trial ends.`;
      if (await confirmed(`Promote ${name} from ${named(trial.current)} to ${named(trial.trial)}?`, effect, "Promote", "primary")) return change("promote", { to: `#${trial.trial.serial}` });
    }, "primary"),
    reshare: trial && shareForm(trial.share, outcome, async (share) => {
      const effect = `${named(trial.current)} gets the other ${100 - share}%. Conversations that have begun keep their version.`;
      const question = `Change the share of ${name} ${named(trial.trial)} from ${trial.share}% to ${share}%?`;
      if (await confirmed(question, effect, "Change the share", "primary")) return change("share", { share, of: `#${trial.trial.serial}`, from: trial.share });
    }),
  };
}

/**
 * @param {number} share
 * @param {Element} outcome
 * @param {(share: number) => Promise<Content | void>} reshare
 */
function shareForm(share, outcome, reshare) {
  const field = h("input", { name: "share", type: "number", min: 1, max: 100, step: 1, required: true, value: share });
  const button = action("Change the share", outcome, async () => {
    if (!field.reportValidity()) return;
    return field.valueAsNumber === share ? notice("info", `The share is ${share}% already.`) : reshare(field.valueAsNumber);
  });
  return h("form", { class: "row", onsubmit: (event) => {
    event.preventDefault();
    button.click();
  } }, h("label", {}, "Share of new conversations, in %", field), button);
}
