import { ApiError, get, hasKey, useKey } from "../api.js";
import { fill, h } from "../dom.js";
import { code, failure, loading, notice } from "../widgets.js";

const storedRefusal = "baton-refusal";

/**
 * Keeps, for the sign-in page, why the tab is being signed out.
 * @param {boolean} write Whether it was a change that the server refused.
 */
export function keyRefused(write) {
  const why = sessionStorage.getItem(storedRefusal)
    ?? (hasKey() ? "You were signed out, because the server no longer accepts your key. It has probably been revoked." : "This server now needs a key.");
  const unchanged = " Your last action was refused, and nothing was changed.";
  sessionStorage.setItem(storedRefusal, write && !why.endsWith(unchanged) ? why + unchanged : why);
}

/** @param {(me: Me) => Promise<void>} signedIn */
export function signInPage(signedIn) {
  const key = h("input", { type: "password", name: "key", autocomplete: "off", required: true, autofocus: true, pattern: "\\s*[!-~]+\\s*" });
  const refusal = sessionStorage.getItem(storedRefusal);
  sessionStorage.removeItem(storedRefusal);
  const problem = h("div", { class: "stack" }, refusal && notice("warn", refusal));
  const submit = h("button", { class: "primary" }, "Sign in");
  return h("main", {}, h("form", { class: "card stack sign-in", onsubmit: async (event) => {
    event.preventDefault();
    useKey(key.value.trim());
    submit.disabled = true;
    fill(problem, loading());
    try {
      await signedIn(await get("v1/me"));
    } catch (error) {
      useKey("");
      submit.disabled = false;
      fill(problem, error instanceof ApiError && error.status === 401 ? notice("bad", "The server does not accept that key. It is mistyped, or has been revoked.") : failure(error));
    }
  } },
  h("h1", { class: "brand" }, h("img", { src: "console/icon.svg", alt: "", width: 28, height: 28 }), "Sign in to Baton"),
  h("label", {}, "API key", key),
  problem,
  submit,
  h("p", { class: "quiet small" }, "An operator makes one with ", code("baton keys add NAME --role admin"), ". It is kept until you close this tab.")));
}
