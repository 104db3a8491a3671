import { go, remember } from "./address.js";
import { path } from "./api.js";
import { isIdle, lineHeight, place } from "./boxes.js";
import { fill, h, svg } from "./dom.js";
import { clip, count, number } from "./format.js";
import { linksOf } from "./links.js";
import { agentLink, quiet } from "./widgets.js";

/** @typedef {{x: number, y: number}} Point */

/**
 * Where a line from a box's centre toward a point leaves the box.
 * @param {Box} box
 * @param {Point} toward
 * @returns {Point}
 */
function rim(box, toward) {
  const dx = toward.x - box.x, dy = toward.y - box.y;
  const share = Math.min((box.width / 2 + 3) / Math.abs(dx), (box.height / 2 + 3) / Math.abs(dy));
  return { x: box.x + dx * share, y: box.y + dy * share };
}

/**
 * Links bow to one side, so that the two directions stay apart. A delegation bows further, to clear a transfer.
 * @param {Link} link
 * @param {Box} from
 * @param {Box} to
 * @param {number} busiest
 * @param {boolean} idle One of its ends is not serving.
 */
function drawLink(link, from, to, busiest, idle) {
  const dx = to.x - from.x, dy = to.y - from.y, bow = 0.07 + (link.kind === "delegate" ? 38 : 11) / Math.hypot(dx, dy);
  const bend = { x: from.x + dx / 2 + dy * bow, y: from.y + dy / 2 - dx * bow };
  const start = rim(from, bend), end = rim(to, bend);
  const angle = (Math.atan2(end.y - bend.y, end.x - bend.x) * 180) / Math.PI;
  const label = [link.moves ? number(link.moves) : "", ...link.unresolved.slice(0, 1).map((role) => clip(role, 14) + "?")].join(" ");
  return svg("g", { class: `edge ${link.kind} ${link.moves ? "used" : ""} ${link.unresolved.length ? "unresolved" : ""} ${idle ? "idle" : ""}` },
    svg("path", { class: "line", d: `M${start.x} ${start.y}Q${bend.x} ${bend.y} ${end.x} ${end.y}`, "stroke-width": 1.2 + 1.6 * Math.sqrt(link.moves / busiest) }),
    svg("path", { class: "head", d: "M2 0-8 4.500V-4.500z", transform: `translate(${end.x} ${end.y}) rotate(${angle})` }),
    svg("text", { x: (start.x + 2 * bend.x + end.x) / 4, y: (start.y + 2 * bend.y + end.y) / 4 }, label));
}

/**
 * @param {GraphNode} node
 * @param {Box} box
 */
const drawBox = (node, { width, height, lines }) => [
  svg("title", {}, [node.label, node.description].filter(Boolean).join(": ")),
  svg("rect", { x: -width / 2, y: -height / 2, width, height, rx: node.kind === "host" ? 15 : 7 }),
  svg("text", {}, [...lines, ...(isIdle(node) ? [node.kind] : [])].map((line, i) =>
    svg("tspan", { x: 0, y: (i + 1) * lineHeight - height / 2, class: i === lines.length && "state" }, line))),
];

/**
 * The same as the drawing shows of one node, in words.
 * @param {GraphNode} node
 * @param {Link[]} links
 * @param {Map<string, string>} idle The state of each agent that is not serving.
 * @returns {Content}
 */
function describe(node, links, idle) {
  /**
   * @param {string} verb
   * @param {"from" | "to"} own
   * @param {"move" | "task"} unit
   */
  const side = (verb, own, unit) => {
    const names = links.filter((link) => link[own] === node.id && (link.kind === "delegate") === (unit === "task") && (link.kind !== "routing" || link.moves > 0))
      .map((link) => {
        const other = link[own === "to" ? "from" : "to"], notes = [link.moves && count(link.moves, unit), idle.get(other)].filter(Boolean);
        return other.replace("@", "the ") + (notes.length ? ` (${notes.join(", ")})` : "");
      });
    return names.length > 0 && ` ${verb} ${names.join(", ")}.`;
  };
  const unresolved = links.filter((link) => link.from === node.id).flatMap((link) => link.unresolved);
  return [node.kind === "host" ? h("strong", {}, node.label) : agentLink(node.id), isIdle(node) ? ` is ${node.kind}, and gets no calls.` : ":",
    side("Reached from", "to", "move"), side("Hands on to", "from", "move"), side("Gets tasks from", "to", "task"), side("Delegates to", "from", "task"),
    unresolved.length > 0 && ` No agent fills the role ${unresolved.join(", ")}, so the router stands in.`];
}

const legend = {
  Lines: [["info", "Handoffs made"], ["neutral", "Declared, not used"], ["good dotted", "Delegations made"], ["neutral dotted", "May delegate"],
    ["info dashed", "Routed, or asked for by name"], ["bad dashed", "Unresolved role"], ["neutral dashed", "To or from an agent that is not serving"]],
  Boxes: [["box info", "Declared: it keeps a conversation"], ["box warn dashed", "Routed: the router decides each turn"], ["box bad", "Has an unresolved role"],
    ["box neutral dashed", "Not serving"]],
};

/**
 * Draws where conversations can go, and where they went.
 * @param {Network} network
 * @param {Traffic[]} traffic
 * @param {string | null} first The node that the address has as chosen.
 */
export function graphView(network, traffic, first) {
  const links = linksOf(network, traffic);
  const nodes = network.nodes.toSorted((a, b) => Number(b.id === "@user") - Number(a.id === "@user"));
  const idle = new Map(nodes.filter(isIdle).map((node) => [node.id, node.kind]));
  const { boxes, crowded, width, height } = place(nodes, links);
  const at = (/** @type {string} */ id) => /** @type {Box} */ (boxes.get(id));
  const busiest = links.reduce((most, link) => Math.max(most, link.moves), 1);
  const caption = h("p", { class: "caption small", "aria-live": "polite" });
  /** @type {GraphNode | undefined} */
  let chosen;

  const lines = links.map((link) => drawLink(link, at(link.from), at(link.to), busiest, idle.has(link.from) || idle.has(link.to)));
  const shapes = nodes.map((node) => svg("g", {
    class: `node ${isIdle(node) ? "idle" : node.kind} ${links.some((link) => link.from === node.id && link.unresolved.length) ? "gap" : ""}`,
    transform: `translate(${at(node.id).x} ${at(node.id).y})`, tabindex: 0, role: "button", "aria-label": isIdle(node) ? `${node.label}, ${node.kind}` : node.label,
    onmouseenter: () => highlight(node), onmouseleave: () => highlight(chosen),
    onfocus: () => choose(node), onclick: () => choose(node), ondblclick: () => open(node),
    onkeydown: (event) => {
      if (!(event instanceof KeyboardEvent) || !["Enter", " "].includes(event.key)) return;
      event.preventDefault();
      open(node);
    },
  }, drawBox(node, at(node.id))));
  const drawing = svg("svg", {
    class: crowded ? "graph crowded" : "graph", viewBox: `0 0 ${width} ${height}`, role: "group", "aria-label": "Transfer graph",
    onclick: (event) => event.target === drawing && choose(undefined),
    onkeydown: (event) => event instanceof KeyboardEvent && event.key === "Escape" && choose(undefined),
  }, lines, shapes);
  Object.assign(drawing.style, { maxWidth: `${width}px`, minWidth: `${width * 0.8}px` });

  /** @param {GraphNode | undefined} node */
  function highlight(node) {
    const touching = links.map((link) => link.from === node?.id || link.to === node?.id);
    const near = new Set(links.filter((_, i) => touching[i]).flatMap((link) => [link.from, link.to]));
    drawing.classList.toggle("focused", node !== undefined);
    lines.forEach((line, i) => line.classList.toggle("near", touching[i]));
    shapes.forEach((shape, i) => {
      shape.classList.toggle("near", nodes[i] === node || near.has(nodes[i].id));
      shape.classList.toggle("chosen", nodes[i] === chosen);
    });
    fill(caption, node ? describe(node, links, idle) : quiet("Point at an agent, or choose one, to follow its links. Enter, Space or a double click opens its page."));
  }
  /** @param {GraphNode | undefined} node */
  function choose(node) {
    if (node !== chosen) remember({ node: node?.id });
    highlight((chosen = node));
  }
  /** @param {GraphNode} node */
  function open(node) {
    if (node.kind === "host") choose(node);
    else go(path`#/agents/${node.id}`);
  }
  highlight((chosen = nodes.find((node) => node.id === first)));

  const finder = h("input", { type: "search", name: "agent", placeholder: "Find an agent", "aria-label": "Find an agent in the graph", oninput: () => {
    const wanted = finder.value.trim().toLowerCase();
    choose(wanted ? (nodes.find((node) => node.id === wanted) ?? nodes.find((node) => node.id.includes(wanted))) : undefined);
  } });
  return [
    crowded && h("div", {}, finder),
    h("div", { class: "scroll" }, drawing),
    caption,
    Object.entries(legend).map(([title, entries]) =>
      h("div", { class: "legend row small quiet" }, h("strong", {}, title), entries.map(([style, name]) => h("span", { class: style }, name)))),
  ];
}
