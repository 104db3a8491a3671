// Joins the declared graph with the traffic that was counted. Each pair of nodes has one link for moves, and one for delegations.

const user = "@user";
const router = "router";

/**
 * @param {Network} network
 * @param {Traffic[]} traffic
 * @returns {Link[]}
 */
export function linksOf(network, traffic) {
  const known = new Set(network.nodes.map((node) => node.id));
  /** @type {Map<string, Link>} */
  const links = new Map();
  /**
   * @param {string} from
   * @param {string} to
   * @returns {Link}
   */
  const between = (from, to, delegation = false) => {
    const key = `${from} ${to} ${delegation}`;
    const link = links.get(key) ?? { from, to, kind: delegation ? "delegate" : "routing", moves: 0, unresolved: [] };
    if (from !== to && known.has(from) && known.has(to)) links.set(key, link);
    return link;
  };

  for (const edge of network.edges) {
    const to = edge.idle ?? edge.to, link = between(edge.from, to, edge.kind === "delegate");
    if (edge.unresolved && !edge.idle) link.unresolved.push(edge.role ?? to);
    else if (edge.kind === "entry" || (edge.kind !== "delegate" && edge.from !== router && to !== router)) link.kind = "transfer";
  }
  for (const { from, to, via, count } of traffic) {
    const routed = ["router", "fallback", "divert"].includes(via);
    if (routed) between(from || user, router).moves += count;
    between(routed ? router : from || user, to, via === "delegate").moves += count;
  }
  return [...links.values()];
}
