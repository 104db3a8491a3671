import { fill, h, svg } from "./dom.js";
import { clip, count, number } from "./format.js";
import { arrange } from "./layout.js";
import { linksOf } from "./links.js";
import { agentLink, quiet } from "./widgets.js";

const box = { width: 112, height: 30 };
// Past this many nodes, links stay faint until one of their ends is chosen.
const crowd = 24;

/** @typedef {{x: number, y: number}} Point */

/**
 * Where a line from a box's centre toward a point leaves the box.
 * @param {Point} centre
 * @param {Point} toward
 * @returns {Point}
 */
function rim(centre, toward) {
  const dx = toward.x - centre.x, dy = toward.y - centre.y;
  const share = Math.min((box.width / 2 + 3) / Math.abs(dx), (box.height / 2 + 3) / Math.abs(dy));
  return { x: centre.x + dx * share, y: centre.y + dy * share };
}

/**
 * Links bow to one side, so that the two directions stay apart.
 * @param {Link} link
 * @param {Point} from
 * @param {Point} to
 * @param {number} busiest
 */
function drawLink(link, from, to, busiest) {
  const dx = to.x - from.x, dy = to.y - from.y, bow = 0.07 + 11 / Math.hypot(dx, dy);
  const bend = { x: from.x + dx / 2 + dy * bow, y: from.y + dy / 2 - dx * bow };
  const start = rim(from, bend), end = rim(to, bend);
  const angle = (Math.atan2(end.y - bend.y, end.x - bend.x) * 180) / Math.PI;
  const label = [link.moves ? number(link.moves) : "", ...link.unresolved.slice(0, 1).map((role) => clip(role, 14) + "?")].join(" ");
  return svg("g", { class: `edge ${link.kind} ${link.moves ? "used" : ""} ${link.unresolved.length ? "unresolved" : ""}` },
    svg("path", { class: "line", d: `M${start.x} ${start.y}Q${bend.x} ${bend.y} ${end.x} ${end.y}`, "stroke-width": 1.2 + 1.6 * Math.sqrt(link.moves / busiest) }),
    svg("path", { class: "head", d: "M2 0-8 4.500V-4.500z", transform: `translate(${end.x} ${end.y}) rotate(${angle})` }),
    svg("text", { x: (start.x + 2 * bend.x + end.x) / 4, y: (start.y + 2 * bend.y + end.y) / 4 }, label));
}

/**
 * @param {GraphNode[]} nodes
 * @param {Link[]} links
 */
function place(nodes, links) {
  const crowded = nodes.length > crowd;
  const columns = crowded ? 8 : Math.min(5, nodes.length), cell = crowded ? { x: 134, y: 56 } : { x: 206, y: 104 };
  const index = new Map(nodes.map((node, i) => [node.id, i]));
  const drawn = links.filter((link) => link.kind !== "routing" || (!crowded && (link.moves > 0 || link.unresolved.length > 0)));
  const cells = arrange(nodes.length, drawn.map((link) => [index.get(link.from) ?? 0, index.get(link.to) ?? 0]), columns,
    Math.ceil((nodes.length * (crowded ? 1 : 1.2)) / columns));
  const top = Math.min(...cells.map((at) => at.row)), rows = Math.max(...cells.map((at) => at.row)) - top + 1;
  const points = new Map(nodes.map((node, i) => [node.id, { x: (cells[i].column + 0.5) * cell.x, y: (cells[i].row - top + 0.5) * cell.y }]));
  return { points, crowded, width: columns * cell.x, height: rows * cell.y };
}

/**
 * The same as the drawing shows of one node, in words.
 * @param {GraphNode} node
 * @param {Link[]} links
 * @returns {Content}
 */
function describe(node, links) {
  /**
   * @param {string} verb
   * @param {"from" | "to"} own
   * @param {"from" | "to"} other
   */
  const side = (verb, own, other) => {
    const names = links.filter((link) => link[own] === node.id && (link.kind !== "routing" || link.moves > 0))
      .map((link) => link[other].replace("@", "the ") + (link.moves ? ` (${count(link.moves, "move")})` : ""));
    return names.length ? ` ${verb} ${clip(names.join(", "), 240)}.` : "";
  };
  const unresolved = links.filter((link) => link.from === node.id).flatMap((link) => link.unresolved);
  return [node.kind === "host" ? h("strong", {}, node.label) : agentLink(node.id), ":", side("Reached from", "to", "from"), side("Hands on to", "from", "to"),
    unresolved.length > 0 && ` No agent fills the role ${unresolved.join(", ")}, so the router stands in.`];
}

/**
 * Draws where conversations can go, and where they went.
 * @param {Network} network
 * @param {Traffic[]} traffic
 */
export function graphView(network, traffic) {
  const links = linksOf(network, traffic);
  const nodes = network.nodes.toSorted((a, b) => Number(b.id === "@user") - Number(a.id === "@user"));
  const { points, crowded, width, height } = place(nodes, links);
  const at = (/** @type {string} */ id) => points.get(id) ?? { x: 0, y: 0 };
  const busiest = links.reduce((most, link) => Math.max(most, link.moves), 1);
  const caption = h("p", { class: "small", "aria-live": "polite" });
  /** @type {GraphNode | undefined} */
  let chosen;

  const lines = links.map((link) => drawLink(link, at(link.from), at(link.to), busiest));
  const boxes = nodes.map((node) => svg("g", {
    class: `node ${node.kind} ${links.some((link) => link.from === node.id && link.unresolved.length) ? "gap" : ""}`,
    transform: `translate(${at(node.id).x} ${at(node.id).y})`, tabindex: 0, role: "button", "aria-label": node.label,
    onmouseenter: () => highlight(node), onmouseleave: () => highlight(chosen),
    onfocus: () => choose(node), onclick: () => choose(node),
    onkeydown: (event) => event instanceof KeyboardEvent && event.key === "Enter" && caption.querySelector("a")?.click(),
  },
  svg("title", {}, [node.label, node.description].filter(Boolean).join(": ")),
  svg("rect", { x: -box.width / 2, y: -box.height / 2, ...box, rx: node.kind === "host" ? 15 : 7 }),
  svg("text", {}, clip(node.label, 15))));
  const drawing = svg("svg", {
    class: crowded ? "graph crowded" : "graph", viewBox: `0 0 ${width} ${height}`, role: "group", "aria-label": "Transfer graph",
    onclick: (event) => event.target === drawing && choose(undefined),
    onkeydown: (event) => event instanceof KeyboardEvent && event.key === "Escape" && choose(undefined),
  }, lines, boxes);
  Object.assign(drawing.style, { maxWidth: `${width}px`, minWidth: `${width * 0.8}px` });

  /** @param {GraphNode | undefined} node */
  function highlight(node) {
    const touching = links.map((link) => link.from === node?.id || link.to === node?.id);
    const near = new Set(links.filter((_, i) => touching[i]).flatMap((link) => [link.from, link.to]));
    drawing.classList.toggle("focused", node !== undefined);
    lines.forEach((line, i) => line.classList.toggle("near", touching[i]));
    boxes.forEach((drawn, i) => drawn.classList.toggle("near", nodes[i] === node || near.has(nodes[i].id)));
    fill(caption, node ? describe(node, links) : quiet("Point at an agent, or choose one, to follow its links."));
  }
  /** @param {GraphNode | undefined} node */
  function choose(node) {
    chosen = node;
    boxes.forEach((drawn, i) => drawn.classList.toggle("chosen", nodes[i] === node));
    highlight(node);
  }
  choose(undefined);

  const finder = h("input", { type: "search", name: "agent", placeholder: "Find an agent", "aria-label": "Find an agent in the graph", oninput: () => {
    const wanted = finder.value.trim().toLowerCase();
    choose(wanted ? (nodes.find((node) => node.id === wanted) ?? nodes.find((node) => node.id.includes(wanted))) : undefined);
  } });
  const legend = [["info", "Moves made"], ["neutral", "Declared, not used"], ["neutral dotted", "Delegation"], ["info dashed", "Routed, or asked for by name"], ["bad dashed", "Unresolved role"]];
  return [
    h("div", { class: "row apart" }, h("div", { class: "legend row small quiet" }, legend.map(([style, name]) => h("span", { class: style }, name))), crowded && finder),
    h("div", { class: "scroll" }, drawing),
    caption,
  ];
}
