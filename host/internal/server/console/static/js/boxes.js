// Gives each node of the graph a box that holds its whole name, and a place.

import { arrange } from "./layout.js";

export const lineHeight = 15;
// Past this many nodes, links stay faint until one of their ends is chosen.
const crowd = 24;

/** @param {GraphNode} node */
export const isIdle = (node) => ["disabled", "revoked", "refused"].includes(node.kind);

/**
 * Breaks a name after its hyphens where it can, and anywhere where it must.
 * @param {string} name
 * @param {(text: string) => boolean} fits
 */
function wrap(name, fits) {
  const lines = [""];
  for (const piece of name.split(/(?<=[-_.])/).flatMap((word) => (fits(word) ? [word] : [...word]))) {
    if (fits(lines.at(-1) + piece)) lines[lines.length - 1] += piece;
    else lines.push(piece);
  }
  return lines;
}

/**
 * @param {GraphNode[]} nodes
 * @param {Link[]} links
 */
export function place(nodes, links) {
  const crowded = nodes.length > crowd;
  const columns = crowded ? 8 : Math.min(5, nodes.length), cell = crowded ? { width: 134, gap: 26 } : { width: 206, gap: 74 }, width = crowded ? 112 : 124;
  const ruler = document.createElement("canvas").getContext("2d");
  if (ruler) ruler.font = `600 12.5px ${getComputedStyle(document.documentElement).fontFamily}`;
  const labels = nodes.map((node) => wrap(node.label, (text) => (ruler?.measureText(text).width ?? 8 * text.length) <= width - 12));
  const heights = nodes.map((node, i) => (labels[i].length + Number(isIdle(node)) + 1) * lineHeight);

  const index = new Map(nodes.map((node, i) => [node.id, i]));
  const drawn = links.filter((link) => link.kind !== "routing" || (!crowded && (link.moves > 0 || link.unresolved.length > 0)));
  const rows = Math.ceil((nodes.length * (crowded ? 1 : 1.2)) / columns);
  const cells = arrange(nodes.length, drawn.map((link) => [index.get(link.from) ?? 0, index.get(link.to) ?? 0]), columns, rows);
  let height = 0;
  const middles = Array.from({ length: rows }, (_, row) => {
    const tall = Math.max(0, ...heights.filter((_, i) => cells[i].row === row).map((own) => own + cell.gap));
    return (height += tall) - tall / 2;
  });
  /** @type {Map<string, Box>} */
  const boxes = new Map(nodes.map((node, i) => [node.id, { x: (cells[i].column + 0.5) * cell.width, y: middles[cells[i].row], width, height: heights[i], lines: labels[i] }]));
  return { boxes, crowded, width: columns * cell.width, height };
}
