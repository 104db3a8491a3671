// Renders each text in a JSON file as chat clients do, and prints a list of pages for each.
import { readFileSync } from "node:fs";
import MarkdownIt from "markdown-it";
import { marked } from "marked";

/** @param {boolean} html */
const linkifying = (html) => {
  const renderer = new MarkdownIt({ html, linkify: true });
  renderer.linkify.set({ fuzzyLink: true });
  return renderer;
};
const withHTML = linkifying(true);
const withoutHTML = linkifying(false);
/** @type {string[]} */
const texts = JSON.parse(readFileSync(process.argv[2], "utf8"));
const pages = texts.map((text) => [
  withHTML.render(text),
  withoutHTML.render(text),
  marked.parse(text),
]);
console.log(JSON.stringify(pages));
