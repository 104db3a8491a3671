import { h } from "../dom.js";

const nearEnough = 24;

/**
 * A log that keeps its end in view as it grows, until the reader goes up or opens something.
 * @param {HTMLElement} content
 */
export function scroller(content) {
  let following = true, top = 0;
  const atEnd = () => log.scrollHeight - log.scrollTop - log.clientHeight < nearEnough;
  const toEnd = () => {
    following = jump.hidden = true;
    log.scrollTop = log.scrollHeight;
    top = log.scrollTop;
  };
  // The content may have grown since the last scroll, so only going up counts as leaving the end.
  const note = () => {
    following = jump.hidden = atEnd() || (following && log.scrollTop >= top);
    top = log.scrollTop;
  };
  const jump = h("button", { type: "button", class: "jump", hidden: true, onclick: () => {
    toEnd();
    log.focus();
  } }, "↓ Go to the latest");
  const log = h("div", { class: "card", role: "log", tabindex: 0, "aria-label": "The conversation", onscroll: note, onclick: ({ target }) => {
    if (target instanceof Element && target.closest("summary")) following = false;
  } }, content);
  const resized = new ResizeObserver(() => {
    note();
    if (following) toEnd();
  });
  resized.observe(content);
  resized.observe(log);
  return { view: h("div", { class: "log" }, log, jump), toEnd };
}
