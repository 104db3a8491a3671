// Maps lines of the bundle, plugin.js, back to the files that they came from.
import { native } from "./native.js";

/** A run starts at a line of the bundle, and holds until the next. A file of -1 is none. */
type Run = [bundleLine: number, file: number, line: number];

interface LineTable {
  files: string[];
  lines: Run[];
  /** For a line of the bundle that joins several: the columns from which each further one counts. */
  joined?: Record<number, [column: number, line: number][]>;
}

export interface Position {
  file: string;
  line: number;
}

/** Returns a way to look lines up. The table is not kept, so that it never enters the snapshot. */
export function lineFinder(): (bundleLine: number, column: number) => Position | undefined {
  let table: LineTable | undefined;
  return (bundleLine, column) => {
    table ??= JSON.parse(native.lineTable()) as LineTable;
    const run = table.lines.findLast(([first]) => first <= bundleLine);
    const file = run && table.files[run[1]];
    if (!run || file === undefined) return undefined;
    const part = table.joined?.[bundleLine]?.findLast(([first]) => first <= column);
    return { file, line: part?.[1] ?? run[2] + bundleLine - run[0] };
  };
}

/** Replaces each `plugin.js:LINE:COLUMN` in a text. */
export function mapPositions(text: string): string {
  if (!text.includes("plugin.js:")) return text;
  const find = lineFinder();
  return text.replace(/(?<![\w/.-])plugin\.js:(\d+):(\d+)/g, (original, line, column) => {
    const position = find(Number(line), Number(column));
    return position ? `${position.file}:${position.line}` : original;
  });
}
