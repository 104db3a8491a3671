// What is being written at the desk. The tab keeps it through a reload, a failure and signing in again.

import { randomId } from "./format.js";

/** @type {Map<string, File[]>} */
const chosenFiles = new Map();

/**
 * Whose drafts are at hand. A key's name outlasts the key, but two organisations may use the same one.
 * @param {Me} me
 */
export const writer = ({ key }) => JSON.stringify([key?.org, key?.name]);

export class Draft {
  /** @param {(string | undefined)[]} names Whose it is, and what for. */
  constructor(...names) {
    this.name = "baton-draft " + JSON.stringify(names);
    /** @type {Map<string, string>} */
    this.fields = new Map(JSON.parse(sessionStorage.getItem(this.name) ?? "[]"));
    // Files last only until a reload.
    this.files = chosenFiles.get(this.name) ?? [];
    chosenFiles.set(this.name, this.files);
  }

  /**
   * Gives a control its value from the draft, and keeps what is entered.
   * @template {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} Control
   * @param {Control} control
   * @returns {Control}
   */
  keep(control) {
    control.value = this.fields.get(control.name) ?? control.value;
    control.addEventListener("input", () => {
      this.fields.set(control.name, control.value);
      this.changed();
    });
    return control;
  }

  /** It stays the same until the draft changes, so that sending again after a lost answer stores nothing twice. */
  get idempotencyKey() {
    return this.fields.get("@key");
  }

  changed() {
    this.fields.set("@key", "desk-" + randomId());
    sessionStorage.setItem(this.name, JSON.stringify([...this.fields]));
  }

  discard() {
    this.fields.clear();
    sessionStorage.removeItem(this.name);
  }
}
