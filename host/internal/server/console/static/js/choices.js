// What an operator chooses for an install or an upgrade: the flags of the commands, as a form. Grants and exceptions are
// never read from the address, so that no link can make one of those choices for the person who follows it.

import { checkbox, choice, linesOf, select } from "./controls.js";
import { fill, h, keepingPlace } from "./dom.js";
import { code, quiet } from "./widgets.js";

/** @type {{name: string, label: string, only?: "install" | "upgrade"}[]} */
const exceptions = [
  { name: "allow_untrusted", label: "Admit it though no trusted key has signed it" },
  { name: "allow_moved_tag", label: "Take a tag that named something else when it was last taken" },
  { name: "new_signer", label: "Bind the name to the vendor's new key" },
  { name: "allow_downgrade", label: "Take an earlier version", only: "upgrade" },
  { name: "keep_data", label: "Let it read what an unsigned agent kept under its name", only: "install" },
  { name: "skip_checks", label: "Leave out the conformance check, and show it as unverified" },
];

/** @param {Need} need */
const spelling = ({ kind, value }) => (value ? `${kind}:${value}` : kind);

export class Choices {
  /** Only what the operator has touched, by its spelling. The host decides the rest. @type {Map<string, boolean>} */
  #wanted = new Map();
  /** From the plugin's name for a secret to the operator's, or to "" for none. @type {Map<string, string>} */
  #secrets = new Map();
  #rights = h("div", { class: "stack tight" });
  #more = h("textarea", { name: "grant", rows: 2, class: "mono", spellcheck: "false" });

  /**
   * @param {string} upgraded The agent that is to move to this plugin, or "" for an install.
   * @param {{name: string, share: number}} first
   */
  constructor(upgraded, first) {
    this.upgraded = upgraded;
    this.name = h("input", { name: "name", value: first.name, autocomplete: "off" });
    this.share = h("input", { name: "share", type: "number", min: 1, max: 100, value: first.share || "", placeholder: "All, with no trial" });
    const offered = exceptions.filter(({ only }) => only !== (upgraded ? "install" : "upgrade"));
    this.boxes = offered.map(({ name }) => checkbox(name));
    this.rare = h("details", {}, h("summary", {}, "Narrower grants, and exceptions to the rules"), h("div", { class: "stack tight" },
      h("label", {}, "Further grants, one on each line: http:URL or attachments:TYPE under one that it asks for, or links:URL", this.#more),
      offered.map(({ name, label }, i) => choice(this.boxes[i], label, " ", h("span", { class: "nowrap" }, code("--" + name.replaceAll("_", "-")))))));
    this.fields = [
      upgraded ? h("label", {}, "Percentage of new conversations, to start as a trial", this.share) : h("label", {}, "Its name here, if not its own", this.name),
      this.#rights, this.rare,
    ];
  }

  /**
   * Draws a control for each thing that the plugin asks for, as the plan answers it.
   * @param {Planned} planned
   */
  show({ plan, secrets }) {
    const controls = plan.rights.map((right) => {
      if (right.kind !== "secrets") {
        const box = checkbox(spelling(right), right.granted);
        box.addEventListener("input", () => this.#wanted.set(box.name, box.checked));
        return choice(box, right.words);
      }
      const theirs = right.value ?? "";
      const options = [["", "Not granted"], ...secrets.map((secret) => [secret.name, `${secret.name}, sent only to ${secret.for}`])];
      const picked = select(spelling(right), options, plan.to.grants.secrets?.[theirs]);
      picked.addEventListener("input", () => this.#secrets.set(theirs, picked.value));
      return h("label", {}, `Your secret for its "${theirs}"`, picked);
    });
    keepingPlace(this.#rights, () => fill(this.#rights, controls.length ? [quiet("Allow it to:"), controls] : quiet("It asks for no grant.")));
  }

  /** The body of a request for a plan, without the reference. */
  get request() {
    const needs = (/** @type {boolean} */ granted) => [...this.#wanted].filter(([, wanted]) => wanted === granted).map(([need]) => need);
    const secrets = [...this.#secrets];
    return {
      upgrade: this.upgraded !== "", name: this.upgraded || this.name.value.trim(), share: this.upgraded ? Number(this.share.value) : 0,
      grant: [...needs(true), ...linesOf(this.#more)],
      deny: [...needs(false), ...secrets.filter(([, ours]) => !ours).map(([theirs]) => `secrets:${theirs}`)],
      secrets: Object.fromEntries(secrets.filter(([, ours]) => ours)),
      ...Object.fromEntries(this.boxes.map((box) => [box.name, box.checked])),
    };
  }
}
