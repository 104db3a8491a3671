// The Markdown that models write, as nodes. Markup stays text, an image is never loaded, and a link shows where it goes.
// No pattern here reads past the next mark of its own kind, so the time is linear in the text for each level of depth.

import { h } from "./dom.js";
import { clip } from "./format.js";

// What is longer, deeper or wider than this is shown as it was written.
const mostCharacters = 32_000;
const mostDepth = 8;
const mostColumns = 20;

/**
 * @param {string} text
 * @returns {HTMLElement}
 */
export function markdown(text) {
  const cut = text.length > mostCharacters ? text.lastIndexOf("\n", mostCharacters) + 1 : text.length;
  return h("div", { class: "markdown" }, blocks(text.slice(0, cut).split(/\r\n|[\n\r\u2028\u2029]/), 0), cut < text.length && h("p", {}, text.slice(cut)));
}

const fence = /^( {0,3})(`{3,}(?=[^`]*$)|~{3,})/;
const indented = /^(?: {4}|\t)/;
const title = /^ {0,3}(#{1,6}) +/;
const rule = /^ {0,3}([-*_])(?: *\1){2,} *$/;
const quote = /^ {0,3}> ?/;
const item = /^( {0,3})(?:[-*+]|(\d{1,9})[.)]) /;

/** @param {string} line */
const isBlank = (line) => !line.trim();

/** @param {string} line */
const indentOf = (line) => line.search(/[^ ]|$/);

/** @param {string} line */
function cells(line) {
  const all = line.trim().replace(/^\||(?<!\\)\|$/g, "").split(/(?<!\\)\|/);
  if (all.length > mostColumns) all.push(all.splice(mostColumns - 1).join("|"));
  return all.map((cell) => cell.trim());
}

/**
 * @param {string[]} lines
 * @param {number} depth
 * @returns {Content}
 */
function blocks(lines, depth) {
  if (depth >= mostDepth) return h("p", {}, lines.join("\n"));
  let at = 0;
  /** @param {(line: string) => boolean} belongs */
  const take = (belongs) => {
    const from = at;
    while (at < lines.length && belongs(lines[at])) at++;
    return lines.slice(from, at);
  };
  const atTable = () => lines[at].includes("|") && lines[at + 1]?.includes("|") && cells(lines[at + 1]).every((cell) => /^:?-+:?$/.test(cell));
  /** @param {string[]} code */
  const codeBlock = (code) => h("pre", { tabindex: 0 }, code.join("\n").trimEnd());

  /** @param {RegExpExecArray} first */
  const list = (first) => {
    const items = [];
    for (let mark; (mark = item.exec(lines[at] ?? "")) && !mark[2] === !first[2];) {
      const [{ length: width }, { length: indent }] = mark;
      const opening = lines[at++].slice(width);
      const rest = take((line) => isBlank(line) || indentOf(line) > indent + 1).map((line) => line.slice(Math.min(width, indentOf(line))));
      items.push(h("li", {}, blocks([opening, ...rest], depth + 1)));
    }
    return first[2] ? h("ol", { start: Number(first[2]) }, items) : h("ul", {}, items);
  };

  const table = () => {
    const [head, line] = lines.slice(at, (at += 2)).map(cells);
    /** @type {(tag: "th" | "td", row: string[]) => Node} */
    const draw = (tag, row) => h("tr", {}, row.map((cell, i) => h(tag, { class: /^-+:$/.test(line[i] ?? "") && "number" }, inline(cell))));
    return h("div", { class: "scroll", tabindex: 0 },
      h("table", {}, h("thead", {}, draw("th", head)), h("tbody", {}, take((row) => row.includes("|")).map((row) => draw("td", cells(row))))));
  };

  const block = () => {
    const line = lines[at];
    let mark;
    if ((mark = fence.exec(line))) {
      const [opening, { length: indent }, marks] = mark;
      const label = lines[at++].slice(opening.length).trim();
      const code = take((inner) => !inner.trim().startsWith(marks) || inner.replaceAll(marks[0], "").trim() !== "").map((inner) => inner.slice(Math.min(indent, indentOf(inner))));
      at++;
      // A language's name is dropped, and nothing else.
      return codeBlock(/^[\w+#.-]{0,20}$/.test(label) ? code : [label, ...code]);
    }
    if (indented.test(line)) return codeBlock(take((inner) => indented.test(inner) || isBlank(inner)).map((inner) => inner.replace(indented, "")));
    // An agent's heading is none of the page's.
    if ((mark = title.exec(line))) return h("p", { class: "title" }, inline(lines[at++].slice(mark[0].length)));
    if (rule.test(line)) return at++, h("hr");
    if (quote.test(line)) return h("blockquote", {}, blocks(take((inner) => quote.test(inner)).map((inner) => inner.replace(quote, "")), depth + 1));
    if ((mark = item.exec(line))) return list(mark);
    if (atTable()) return table();
    at++;
    return h("p", {}, inline([line, ...take((next) => !isBlank(next) && ![fence, title, rule, quote, item].some((start) => start.test(next)) && !atTable())].join("\n")));
  };

  const made = [];
  for (take(isBlank); at < lines.length; take(isBlank)) made.push(block());
  return made;
}

const inlineMark = new RegExp([
  /\\(?<escaped>[!-/:-@[-`{-~])/,
  /``(?<wide>[^`](?:[^`]|`(?!`))*)``|`(?<code>[^`]+)`/,
  /(?<image>!?)\[(?<label>[^[\]]*)\]\((?<target>[^\s()]*(?:\([^\s()]*\)[^\s()]*)?)(?: "[^"]*")?\)/,
  /<(?<angled>(?:https?:\/\/|mailto:)[^\s<>]+)>/,
  // In a wide script, words follow an address with no space.
  /(?<bare>https?:\/\/[^\s<>"`*[\]{}\u2e80-\uffff]*[^\s<>"`*[\]{}\u2e80-\uffff.,:;!?'()_~])/,
  /(?<run>\*+|_+|~+)/,
].map((pattern) => pattern.source).join("|"), "g");

/** @type {Map<string, ("em" | "strong" | "del")[]>} */
const emphases = new Map([["*", ["em"]], ["_", ["em"]], ["**", ["strong"]], ["__", ["strong"]], ["***", ["em", "strong"]], ["~~", ["del"]]]);

/**
 * @param {string} text
 * @param {boolean} inLink
 * @returns {Content}
 */
function inline(text, inLink = false) {
  /** @type {(Node | string)[]} */
  const made = [];
  /** @type {{run: string, place: number}[]} */
  const open = [];
  let at = 0;
  for (const { 0: whole, index, groups = {} } of text.matchAll(inlineMark)) {
    const { escaped, wide, code = wide, image, label, target, angled, bare = angled, run } = groups;
    made.push(text.slice(at, index));
    at = index + whole.length;
    if (escaped) made.push(escaped);
    else if (code) made.push(h("code", {}, code));
    else if (image) made.push(h("span", { class: "quiet" }, `[Image not loaded: ${[label, target].filter(Boolean).join(", ")}]`));
    else if (!run) made.push((!inLink && link(target ?? bare, label)) || whole);
    else {
      const before = text[index - 1] ?? " ", after = text[at] ?? " ";
      /** @type {(inner: string, outer: string) => boolean} */
      const hugs = (inner, outer) => !isBlank(inner) && !(run[0] === "_" && /[\p{L}\p{N}]/u.test(outer));
      let rest = run;
      // One run may close two, as in **a *b***.
      for (let i; hugs(before, after) && (i = open.findLastIndex((mark) => mark.run === rest || (rest === "***" && mark.run[0] === "*"))) >= 0;) {
        const [mark] = open.splice(i), [, ...inner] = made.splice(mark.place);
        // Only so many are open at once, and so they nest no deeper.
        made.push(...(emphases.get(mark.run) ?? []).reduce((content, tag) => [h(tag, {}, content)], inner));
        rest = rest.slice(mark.run.length);
      }
      if (emphases.has(rest) && hugs(after, before) && open.length < mostDepth) open.push({ run: rest, place: made.length });
      made.push(rest);
    }
  }
  return [made, text.slice(at)];
}

/**
 * The target is taken as it is written, with no escapes, so this makes no link that the host's filter of links did not see.
 * @param {string} target
 * @param {string} [label]
 * @returns {Node | undefined}
 */
function link(target, label) {
  const url = /^(?:https?:\/\/|mailto:)[^\\]+$/i.test(target) && URL.canParse(target) && new URL(target);
  if (!url || url.username || url.password) return undefined;
  // The host is never cut short, since its end says whose it is.
  const place = url.protocol === "mailto:" ? url.href : url.origin + clip(url.href.slice(url.origin.length).replace(/^\/$/, ""), 60);
  const where = h("bdi", { dir: "ltr" }, place);
  return h("a", { href: url.href, title: url.href, target: "_blank", rel: "noopener noreferrer" },
    label && label !== target ? [h("span", {}, inline(label, true)), h("span", { class: "where" }, " (", where, ")")] : where);
}
