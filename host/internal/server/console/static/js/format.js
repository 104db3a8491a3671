/**
 * @param {number} n
 * @returns {string}
 */
export const number = (n) => n.toLocaleString("en", { notation: n >= 100_000 ? "compact" : "standard" });

/**
 * @param {number} n
 * @param {string} noun
 * @returns {string}
 */
export const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;

/**
 * @param {number} share
 * @returns {string}
 */
export const percent = (share) => `${Math.round(share * 100)}%`;

/**
 * @param {string} text
 * @param {number} most
 * @returns {string}
 */
export const clip = (text, most) => (text.length > most ? text.slice(0, most - 1) + "…" : text);

/**
 * @param {string} name
 * @returns {string}
 */
export const words = (name) => name.replaceAll("_", " ");

/**
 * @param {number} n
 * @returns {string}
 */
export const bytes = (n) => (n < 1000 ? count(n, "byte") : n < 1e6 ? `${Math.round(n / 1e3)} kB` : `${(n / 1e6).toFixed(1)} MB`);

/** @returns {string} */
export const randomId = () => Array.from(crypto.getRandomValues(new Uint8Array(6)), (byte) => byte.toString(16).padStart(2, "0")).join("");

/** @param {number} n */
export const exact = (n) => n.toLocaleString("en");

/** @param {number[]} values */
export const sum = (values) => values.reduce((total, value) => total + value, 0);

/**
 * @param {string[]} names
 * @param {number} total There may be more than are named.
 */
export function listed(names, most = 3, total = names.length) {
  const shown = total > most + 1 ? [...names.slice(0, most), `${total - most} more`] : names;
  return new Intl.ListFormat("en-GB").format(shown);
}

/** @param {string} text */
export const lowerFirst = (text) => text.charAt(0).toLowerCase() + text.slice(1);

/** @param {string} text */
export const upperFirst = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** In milliseconds. */
export const dayLength = 86_400_000;

/** @param {number} days */
export const daysAgo = (days) => new Date(Date.now() - days * dayLength);

/** @type {[Intl.RelativeTimeFormatUnit, number][]} */
const units = [["year", 31_536_000], ["day", 86_400], ["hour", 3600], ["minute", 60]];

/**
 * @param {string} time
 * @returns {string}
 */
export function relative(time) {
  const seconds = (Date.parse(time) - Date.now()) / 1000;
  const unit = units.find(([, length]) => Math.abs(seconds) >= length);
  if (Number.isNaN(seconds)) return time;
  if (!unit) return seconds > 5 ? "in under a minute" : "just now";
  return new Intl.RelativeTimeFormat("en").format(Math.round(seconds / unit[1]), unit[0]);
}
