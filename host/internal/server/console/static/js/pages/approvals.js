import { get, path, post } from "../api.js";
import { fill, h } from "../dom.js";
import { envelopeView } from "../envelope.js";
import { action, card, code, conversationLink, empty, facts, heading, notice, quiet, when } from "../widgets.js";

/**
 * @param {Approval} approval
 * @param {() => void} decided
 */
function decisionForm(approval, decided) {
  const reason = h("input", { name: "reason", class: "grow", maxlength: 500, placeholder: "Reason, which the user is told of a denial", "aria-label": "Reason" });
  const outcome = h("div", { class: "stack" });
  const controls = h("div", { class: "row" });
  /** @param {"approve" | "deny"} decision */
  const decide = async (decision) => {
    if (decision === "deny" && !reason.value.trim()) {
      reason.focus();
      return notice("warn", "Give a reason for the denial.");
    }
    /** @type {Result} */
    const result = await post(path`v1/approvals/${approval.id}`, { decision, reason: reason.value });
    controls.remove();
    await decided();
    return notice(result.status === "failed" ? "bad" : "good", h("strong", {}, decision === "approve" ? "Approved. " : "Denied. "),
      "The user was told: ", h("span", { class: "text" }, result.text));
  };
  return [fill(controls, reason, action("Deny", outcome, () => decide("deny"), "danger"), action("Approve", outcome, () => decide("approve"), "primary")), outcome];
}

/** @param {Approval} approval */
function heldView({ call, envelope }) {
  if (!call) return envelope ? envelopeView(envelope, Date.now()) : quiet("No agent sent this, so there is no envelope.");
  // The approver must see every character that will be sent.
  const visible = (/** @type {string} */ hidden) => hidden.split("").map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`).join("");
  return h("pre", { tabindex: 0 }, JSON.stringify(call, null, 2).replace(/[\p{Cf}\p{Default_Ignorable_Code_Point}]/gu, visible));
}

/** @type {Page} */
export async function approvalsPage({ me, refresh, recount }) {
  /** @type {{approvals: Approval[], next?: string}} */
  const { approvals, next } = await get("v1/approvals", { limit: 50 });
  const mayDecide = me.role === "approver" || me.role === "admin";
  return [
    heading("Approvals", "Moves and calls that wait for a person, the oldest first.", h("button", { onclick: refresh }, "Refresh")),
    approvals.length === 0 && card("", empty("Nothing is waiting", "A rule under ", code("approvals"), " in baton.yaml holds a move or a call until someone decides here.")),
    approvals.map((approval) => card(approval.call ? `A call by ${approval.to}` : `${approval.from || "The user"} → ${approval.to}`,
      h("p", { class: "quiet small" }, `Held because ${approval.why}. It expires `, when(approval.expires_at), ". Conversation ",
        me.role === "approver" ? approval.conversation : conversationLink(approval.conversation), "."),
      facts({ "The user said": h("span", { class: "text" }, approval.message) }),
      heldView(approval),
      approval.by === "user" ? notice("neutral", "The user decides this, in their conversation.")
        : mayDecide ? decisionForm(approval, recount) : notice("neutral", "Only an approver or an admin can decide this."))),
    next && notice("info", "More are waiting. They appear as these are decided."),
  ];
}
