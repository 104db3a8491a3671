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
