import { path } from "../api.js";
import { h } from "../dom.js";
import { code, notice, quiet, when } from "../widgets.js";

/**
 * What a conversation waits for after its last turn. A button names its approval, so a late click answers no newer question.
 * @param {Result} last
 * @param {boolean} oversees
 * @param {(request: TurnRequest) => void} send
 * @returns {Content}
 */
export function standingView({ approval, status, conversation }, oversees, send) {
  if (status === "escalated") {
    return notice("info", h("p", {}, "This conversation is with the staff, whose replies come here. ", oversees && h("a", { href: path`#/desk/${conversation}` }, "Open it at the desk")));
  }
  if (!approval) return null;
  const lapses = quiet("Expires ", when(approval.expires_at), ". Asking for something else withdraws it.");
  if (approval.by !== "user") {
    return notice("info", h("p", {}, "Waiting for an approver. The outcome comes here. ", lapses, " ", oversees && h("a", { href: "#/approvals" }, "Open the approvals")));
  }
  const { call } = approval;
  /** @type {(label: string, decision: string, style: string) => Node} */
  const choice = (label, decision, style) => h("button", { type: "button", class: style, onclick: () => send({ decision, approval: approval.id }) }, label);
  return notice("info", h("div", { class: "stack tight" },
    h("p", { class: "text" }, "Allow ", call ? code(call.tool ?? `${call.method} ${call.url?.split("/", 3).join("/")}`) : "this handoff", ", as the host describes it above?"),
    h("div", { class: "row" }, choice("Yes, go ahead", "approve", "primary"), choice("No", "deny", "")), h("p", { class: "small" }, lapses)));
}
