// What several pages need to know of organisations.

import { get } from "./api.js";

/** @param {Me} me */
export const runsTheHost = (me) => me.role === "admin" && !me.key?.org;

/**
 * Every organisation, or none for a key that is confined to one.
 * @param {Me} me
 */
export async function allOrgs(me) {
  /** @type {Org[]} */
  const all = [];
  for (let cursor = me.key?.org ? undefined : ""; cursor !== undefined;) {
    /** @type {{orgs: Org[], next?: string}} */
    const { orgs, next } = await get("v1/orgs", { cursor, limit: 1000 });
    all.push(...orgs);
    cursor = next;
  }
  return all;
}

/**
 * The field of a filter that picks an organisation, if there is any to pick.
 * @param {Org[]} orgs
 */
export const orgFilter = (orgs) => (orgs.length ? [{ name: "org", label: "Organisation", names: orgs.map(({ id }) => id) }] : []);
