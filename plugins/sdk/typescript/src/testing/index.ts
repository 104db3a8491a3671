export type { Files, StoredFile } from "./files.js";
export { TestHost, type TestHostOptions } from "./host.js";
export type { Script, Scripts } from "./imports.js";
export { calls, json, mine, says, script, theirs } from "./script.js";
