// This file is JavaScript because Node.js loads it for vitest's configuration, uncompiled.
import { readFile } from "node:fs/promises";
import { fileURLToPath } from "node:url";

const TEXT_FILE = /\.(txt|md|csv|html|yaml|yml|sql)$/;

/** @type {typeof import("./vitest.js").baton} */
export const baton = () => ({
  name: "baton",
  enforce: "pre",
  config: () => ({
    test: {
      setupFiles: [fileURLToPath(new URL("./testing/network.ts", import.meta.url))],
      server: { deps: { inline: [/\/node_modules\/baton\//] } },
    },
  }),
  async load(id) {
    if (!TEXT_FILE.test(id) || id.startsWith("\0")) return undefined;
    const text = await readFile(id, "utf8");
    return `export default ${JSON.stringify(text.replace(/^\uFEFF/, ""))};`;
  },
});
