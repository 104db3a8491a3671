import { get, useKey } from "../api.js";
import { fill, h } from "../dom.js";
import { code, failure } from "../widgets.js";

/** @param {(me: Me) => Promise<void>} signedIn */
export function signInPage(signedIn) {
  const key = h("input", { type: "password", name: "key", autocomplete: "off", required: true, autofocus: true, pattern: "\\s*[!-~]+\\s*" });
  const problem = h("div", { class: "stack" });
  return h("main", {}, h("form", { class: "card stack sign-in", onsubmit: async (event) => {
    event.preventDefault();
    useKey(key.value.trim());
    try {
      await signedIn(await get("v1/me"));
    } catch (error) {
      useKey("");
      fill(problem, failure(error));
    }
  } },
  h("h1", { class: "brand" }, h("img", { src: "console/icon.svg", alt: "", width: 28, height: 28 }), "Sign in to Baton"),
  h("label", {}, "API key", key),
  problem,
  h("button", { class: "primary" }, "Sign in"),
  h("p", { class: "quiet small" }, "An operator makes one with ", code("baton keys add NAME --role admin"), ". It is kept until you close this tab.")));
}
