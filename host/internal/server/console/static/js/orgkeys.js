// An organisation's keys: the list, making one and revoking one.

import { get, path, post, write } from "./api.js";
import { formFor, options, select } from "./controls.js";
import { confirmed } from "./dialog.js";
import { fill, h, keepingPlace } from "./dom.js";
import { action, badge, card, code, notice, quiet, table, when } from "./widgets.js";

const roles = ["chat", "staff", "approver", "auditor", "admin"];

/**
 * @param {Org} org
 * @param {OrgKey[]} first
 * @param {Me} me
 */
export function keysCard(org, first, me) {
  const mayChange = me.role === "admin";
  const listed = h("div", { class: "stack" }), outcome = h("div", { class: "stack" });
  // Apart from outcome, so that no later action takes away a secret that has not been copied.
  const secrets = h("div", { class: "stack tight" });
  const name = h("input", { name: "key_name", required: true, maxlength: 64, autocomplete: "off" });
  const role = select("role", roles.map((value) => [value]), "chat"), replaces = h("select", { name: "replaces" });
  const rate = h("input", { name: "rate", type: "number", min: 0, placeholder: "The server's" });

  /** @param {OrgKey} key */
  const revocation = (key) => action("Revoke", outcome, async () => {
    if (!await confirmed(`Revoke ${key.name}?`, `The ${key.role} key ${key.id} stops working on every replica, for good. Its conversations stay.`, "Revoke")) return;
    await write("DELETE", path`v1/orgs/${org.id}/keys/${key.id}`).finally(reload);
    return notice("good", `The ${key.role} key ${key.name} is revoked.`);
  }, "danger");

  /** @param {OrgKey[]} keys */
  const draw = (keys) => {
    fill(replaces, options([["", "None"], ...keys.map((key) => [key.id, `${key.name} (${key.id})`])], replaces.value));
    keepingPlace(listed, () => fill(listed, keys.length === 0 ? quiet("It has no keys.") : table(["*Name", "Role", "Rate", "Made", "State"], keys.map((key) => [
      [key.name, " ", quiet(code(key.id))], key.role, key.requests_per_minute ? `${key.requests_per_minute} a minute` : "", when(key.created_at),
      key.revoked_at ? [badge("neutral", "revoked"), " ", when(key.revoked_at)] : mayChange ? revocation(key) : badge("good", "in use"),
    ]))));
  };
  const reload = () => get(path`v1/orgs/${org.id}`).then(({ keys }) => draw(keys), () => fill(listed, notice("warn", "The list could not be read again. Reload the page to see it.")));

  const make = action("Make the key", outcome, async () => {
    const wanted = { name: name.value.trim(), role: role.value, requests_per_minute: Number(rate.value), replaces: replaces.value };
    /** @type {OrgKey & {key: string}} */
    const made = await post(path`v1/orgs/${org.id}/keys`, wanted).finally(reload);
    name.value = "";
    secrets.append(notice("good", h("p", {}, `Made the ${made.role} key ${made.name}. Keep it now: it cannot be shown again.`), h("pre", { class: "secret" }, made.key)));
  }, "primary");
  draw(first);
  return card("Keys", listed, secrets, outcome, mayChange && (me.key
    ? formFor(make, h("h3", {}, "A new key"), h("div", { class: "fields" }, h("label", {}, "Name", name), h("label", {}, "Role", role),
      h("label", {}, "Requests a minute", rate), h("label", {}, "Shares the conversations of", replaces)), h("div", {}, make))
    : notice("neutral", "This server needs no key yet, and its first would shut you out. Make your own with ", code("baton keys add --role admin"), ", and sign in with it.")));
}
