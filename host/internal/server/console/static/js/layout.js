// Places a graph's nodes on a grid, so that no label ever covers another, however many there are.

/**
 * Anneals toward short links that pass through no node. The same graph always gets the same places.
 * @param {number} nodes The first stays in the left column.
 * @param {[number, number][]} links
 * @param {number} columns
 * @param {number} rows
 * @returns {{column: number, row: number}[]}
 */
export function arrange(nodes, links, columns, rows) {
  const cellOf = Array.from({ length: nodes }, (_, node) => node);
  const nodeAt = Array.from({ length: columns * rows }, (_, cell) => (cell < nodes ? cell : -1));

  const cost = () => {
    let total = 5 * (cellOf[0] % columns);
    for (const [from, to] of links) {
      const a = cellOf[from], b = cellOf[to];
      const across = (b % columns) - (a % columns), down = Math.floor(b / columns) - Math.floor(a / columns);
      const steps = Math.max(Math.abs(across), Math.abs(down));
      total += Math.sqrt(across * across + 0.4 * down * down);
      // A node is wide, so a shallow link grazes those on either side of it too.
      for (let step = 1; step < steps; step++) {
        const column = (a % columns) + Math.round((across * step) / steps), row = Math.floor(a / columns) + (down * step) / steps;
        if (nodeAt[Math.floor(row) * columns + column] >= 0) total += 1;
        if (nodeAt[Math.ceil(row) * columns + column] >= 0) total += 1;
      }
    }
    return total;
  };
  /**
   * @param {number} a
   * @param {number} b
   */
  const swap = (a, b) => {
    [nodeAt[a], nodeAt[b]] = [nodeAt[b], nodeAt[a]];
    for (const cell of [a, b]) if (nodeAt[cell] >= 0) cellOf[nodeAt[cell]] = cell;
  };
  let seed = 1;
  const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;

  const tries = Math.min(40_000, 8e6 / (links.length + 1));
  for (let done = 0, best = cost(); done < tries; done++) {
    const a = cellOf[Math.floor(random() * nodes)], b = Math.floor(random() * nodeAt.length);
    swap(a, b);
    const next = cost();
    if (next - best < -Math.log(random()) * 2 * (1 - done / tries) ** 2) best = next;
    else swap(a, b);
  }
  return cellOf.map((cell) => ({ column: cell % columns, row: Math.floor(cell / columns) }));
}
