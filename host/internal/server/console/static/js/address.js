// State in the address: #/PAGE/ITEM?NAME=VALUE. A page reads its query with the read functions, which throw an AddressError
// that says what is wrong. It changes the query by a link to withQuery or by go, which draw the page again, or by remember,
// which does not.

import { get, queryString } from "./api.js";
import { clip } from "./format.js";

export class AddressError extends Error {
  /**
   * @param {string} parameter
   * @param {string} value
   * @param {string} wanted
   */
  constructor(parameter, value, wanted) {
    super(`The address has ${parameter}=${clip(value, 60)}, but ${parameter} takes ${wanted}.`);
    this.parameter = parameter;
  }
}

export function readAddress() {
  const [, place, query] = /^(?:#\/?)?([^?]*)\??(.*)$/s.exec(location.hash) ?? [];
  const [id, ...rest] = place.split("/");
  let item = rest.join("/");
  try {
    item = decodeURIComponent(item);
  } catch {
    // A stray % stands for itself.
  }
  return { id, item, query: new URLSearchParams(query) };
}

/**
 * The present address with some of its query changed.
 * @param {Query} changes An empty value takes the name away.
 */
export const withQuery = (changes) => (location.hash.split("?")[0] || "#/") + queryString({ ...Object.fromEntries(readAddress().query), ...changes });

/**
 * Shows the page at an address with fresh data, even if it is the one that is shown.
 * @param {string} address
 */
export function go(address) {
  if (new URL(address, location.href).hash === location.hash) dispatchEvent(new Event("hashchange"));
  else location.hash = address;
}

/**
 * Notes in the address what the page already shows, with no step in the history.
 * @param {Query} changes
 */
export const remember = (changes) => history.replaceState(null, "", withQuery(changes));

/**
 * @param {URLSearchParams} query
 * @param {string} name
 * @returns {string} The time as the API takes it, or "". One without a zone is local.
 */
export function readTime(query, name) {
  const text = query.get(name)?.trim();
  if (!text) return "";
  const [, day, clock] = /^(\d{4}-\d\d-\d\d)(T.+)?$/.exec(text) ?? [];
  const time = new Date(day + (clock ?? "T00:00"));
  // A browser would read 30 February as a day in March.
  if (!day || Number.isNaN(time.getTime()) || !new Date(day).toISOString().startsWith(day)) throw new AddressError(name, text, "a time such as 2026-06-01T09:00");
  return time.toISOString();
}

/**
 * @param {URLSearchParams} query
 * @param {string} name
 * @param {string[]} choices
 */
export function readChoice(query, name, choices, otherwise = "") {
  const text = matchName(query.get(name) ?? "", choices);
  if (text && !choices.includes(text)) throw new AddressError(name, text, `one of ${choices.join(", ")}`);
  return text || otherwise;
}

/**
 * @param {URLSearchParams} query
 * @param {string} name
 * @param {{least: number, most: number, otherwise: number}} range
 */
export function readNumber(query, name, { least, most, otherwise }) {
  const text = query.get(name)?.trim();
  if (!text) return otherwise;
  if (!/^\d+$/.test(text) || Number(text) < least || Number(text) > most) throw new AddressError(name, text, `a whole number from ${least} to ${most}`);
  return Number(text);
}

/**
 * A name that is not among names is kept, since what is gone may still have records.
 * @param {URLSearchParams} query
 * @param {string} name
 * @param {string[]} names
 */
export const readName = (query, name, names) => matchName(query.get(name) ?? "", names);

/**
 * Trims what was typed, and spells it as names does if only the letter case differs.
 * @param {string} typed
 * @param {string[]} names
 */
export function matchName(typed, names) {
  const text = typed.trim();
  return names.includes(text) ? text : names.find((name) => name.toLowerCase() === text.toLowerCase()) ?? text;
}

/**
 * Up to five names that hold what was typed, are held in it, or begin as it does.
 * @param {string} typed
 * @param {string[]} names
 */
export function similarNames(typed, names) {
  const text = typed.toLowerCase();
  return names.filter((name) => name.includes(text) || text.includes(name) || name.startsWith(text.slice(0, 3))).slice(0, 5);
}

/** The names of the agents that are serving, for a filter to suggest. */
export async function agentNames() {
  /** @type {{agents: Agent[]}} */
  const { agents } = await get("v1/agents");
  return agents.map(({ name }) => name);
}
