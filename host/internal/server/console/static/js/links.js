// Joins the declared graph with the traffic that was counted, into one link for each pair of nodes.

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
  const between = (from, to) => {
    const link = links.get(`${from} ${to}`) ?? { from, to, kind: "routing", moves: 0, unresolved: [] };
    if (from !== to && known.has(from) && known.has(to)) links.set(`${from} ${to}`, link);
    return link;
  };

  for (const edge of network.edges) {
    const link = between(edge.from, edge.to);
    if (edge.unresolved) link.unresolved.push(edge.role ?? edge.to);
    else if (edge.kind === "delegate" && link.kind === "routing") link.kind = "delegate";
    else if (edge.kind === "entry" || (edge.kind !== "delegate" && edge.from !== router && edge.to !== router)) link.kind = "transfer";
  }
  for (const { from, to, via, count } of traffic) {
    const routed = ["router", "fallback", "divert"].includes(via);
    if (routed) between(from || user, router).moves += count;
    between(routed ? router : from || user, to).moves += count;
  }
  return [...links.values()];
}
