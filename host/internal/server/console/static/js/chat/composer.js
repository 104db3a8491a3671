// The message box, with its draft, its files and the pin.

import { remember } from "../address.js";
import { fill, h } from "../dom.js";
import { filePicker } from "../files.js";

/**
 * @param {import("../drafts.js").Draft} draft
 * @param {() => void} submit
 */
export function composer(draft, submit) {
  const box = draft.keep(h("textarea", { name: "message", rows: 2, placeholder: "Ask something. Shift+Enter starts a new line.", "aria-label": "Message", dir: "auto", autofocus: true }));
  const picker = filePicker(draft.files);
  /** @type {HTMLSelectElement} */
  const chooser = h("select", { name: "agent", "aria-label": "Pin an agent", onchange: () => pin(chooser.value) });
  const pinned = h("div", { class: "notice info row apart pin", role: "status" });
  const send = h("button", { class: "primary" }, "Send");

  let pinChanged = () => {};
  /** @param {string} agent */
  const pin = (agent) => {
    chooser.value = agent;
    remember({ agent });
    pinChanged();
    pinned.hidden = !agent;
    fill(pinned, agent && [h("span", {}, "Pinned: every message goes to ", h("strong", {}, agent)), h("button", { type: "button", class: "plain", onclick: () => {
      pin("");
      box.focus();
    } }, "Unpin")]);
  };
  /** @param {string} text */
  const write = (text) => {
    box.value = text;
    box.dispatchEvent(new Event("input"));
  };

  box.addEventListener("keydown", (event) => {
    // Safari ends a composition before its Enter, which then has only this code to show for it.
    const composing = event.isComposing || event.keyCode === 229;
    // A touch keyboard has no Shift+Enter, so there Enter starts a line.
    if (event.key !== "Enter" || event.shiftKey || composing || matchMedia("(pointer: coarse)").matches) return;
    event.preventDefault();
    if (!send.disabled) submit();
  });
  box.addEventListener("paste", ({ clipboardData }) => clipboardData?.types.includes("text/plain") || picker.add(clipboardData?.files ?? []));
  const view = h("form", { class: "composer" }, pinned, box, h("div", { class: "row" }, picker.view, chooser, send));
  view.addEventListener("submit", (event) => {
    event.preventDefault();
    submit();
  });
  view.addEventListener("dragover", (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault());
  view.addEventListener("drop", (event) => {
    if (!event.dataTransfer?.files.length) return;
    event.preventDefault();
    picker.add(event.dataTransfer.files);
  });

  return {
    view, send,
    focus: () => box.focus(),
    /**
     * @param {string[]} names
     * @param {string} chosen
     * @param {() => void} changed It is called once the address has the pin.
     */
    offer(names, chosen, changed) {
      pinChanged = changed;
      fill(chooser, h("option", { value: "" }, "Any agent"), names.map((name) => h("option", {}, name)));
      pin(names.includes(chosen) ? chosen : "");
    },
    /**
     * Empties the box into a request. What is typed while the files are read is the next message.
     * @returns {Promise<TurnRequest | undefined>}
     */
    async take() {
      const message = box.value, agent = chooser.value, files = [...picker.files];
      if (!message.trim() && !files.length) return undefined;
      const reading = picker.uploads();
      write("");
      picker.clear();
      box.focus();
      try {
        return { message, agent, attachments: await reading };
      } catch (error) {
        this.restore(message, files);
        throw error;
      }
    },
    /**
     * Puts back what was not sent, ahead of what has been written since.
     * @param {string} message
     * @param {File[]} files
     */
    restore(message, files) {
      write([message, box.value].filter(Boolean).join("\n\n"));
      picker.add(files);
      box.focus();
    },
  };
}
