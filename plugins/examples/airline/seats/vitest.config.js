import { baton } from "baton/vitest";

export default { plugins: [baton()] };
