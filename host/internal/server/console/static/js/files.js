// Attachments, on their way out and in.

import { blob, download, path } from "./api.js";
import { fill, h } from "./dom.js";
import { bytes, clip } from "./format.js";
import { action, code, quiet } from "./widgets.js";

const pictureTypes = ["image/png", "image/jpeg", "image/gif", "image/webp"];
const widestPicture = 1200;
// No host takes more with one message.
const mostBytes = 64 * 2 ** 20;

/**
 * Draws on a canvas, so that the policy need not allow images from blob: URLs.
 * @param {string} route
 * @param {string} name
 */
async function picture(route, name) {
  const image = await createImageBitmap(await blob(route));
  const scale = Math.min(1, widestPicture / Math.max(image.width, image.height));
  const canvas = h("canvas", { role: "img", "aria-label": name, width: Math.ceil(image.width * scale), height: Math.ceil(image.height * scale) });
  canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
  image.close();
  return canvas;
}

/**
 * A picture is shown only when asked for, since a small file can decode to one that hangs the tab.
 * @param {string} conversation
 * @param {Attachment[] | undefined} files
 */
export const filesView = (conversation, files) => files?.length ? h("div", { class: "files" }, files.map(({ id, name, type, size }) => {
  const route = path`v1/conversations/${conversation}/attachments/${id}`;
  const shown = h("div", { class: "stack" });
  return h("div", { class: "file stack tight" }, h("div", { class: "row" }, h("span", {}, name), quiet(`${type}, ${bytes(size)}`),
    pictureTypes.includes(type) && action("Show", shown, () => picture(route, name), "plain"),
    action("Download", shown, () => download(route, {}, name), "plain")), h("div", { class: "quiet small" }, code(id)), shown);
})) : undefined;

/**
 * What came with a user's message, if anything did.
 * @param {Turn} turn
 * @returns {Content}
 */
export const enclosedView = ({ conversation, message_attachments: files, message_data: data }) =>
  (files || data !== undefined) && [filesView(conversation, files), data !== undefined && h("div", {}, code(clip(JSON.stringify(data), 2000)))];

/**
 * The browser's own type goes by the name, so it is left out and the host goes by the bytes.
 * @param {File} file
 * @returns {Promise<Upload>}
 */
const upload = (file) => new Promise((resolve, reject) => {
  const reader = new FileReader();
  reader.onload = () => resolve({ name: file.name, data: String(reader.result).split(";base64,")[1] ?? "" });
  reader.onerror = () => reject(new Error(`${file.name} can no longer be read. Remove it, and attach it again.`));
  reader.readAsDataURL(file);
});

/** @param {Upload} upload */
export const fileOf = ({ name, data }) => new File([Uint8Array.from(atob(data), (byte) => byte.charCodeAt(0))], name);

/**
 * @param {File[]} files It is kept up to date, so it can outlive the page.
 * @param {() => void} changed
 */
export function filePicker(files, changed = () => {}) {
  const chosen = h("span", { class: "row" });
  const draw = () => fill(chosen, files.map((file, i) =>
    h("button", { type: "button", class: "file", title: "Remove", onclick: () => splice(i, 1) }, clip(file.name, 30), " ×")));
  /** @type {(start: number, removed: number, ...added: File[]) => void} */
  const splice = (start, removed, ...added) => {
    files.splice(start, removed, ...added);
    draw();
    changed();
  };
  const input = h("input", { type: "file", multiple: true, hidden: true, onchange: () => {
    splice(files.length, 0, ...(input.files ?? []));
    input.value = "";
  } });
  return {
    files,
    view: h("span", { class: "row" }, input, draw(), h("button", { type: "button", onclick: () => input.click() }, "Attach")),
    /** @param {Iterable<File>} added */
    add: (added) => splice(files.length, 0, ...added),
    clear: () => splice(0, files.length),
    uploads: async () => {
      if (files.reduce((sum, file) => sum + file.size, 0) > mostBytes) throw new Error("These files are too large to send. Remove some.");
      return Promise.all(files.map(upload));
    },
  };
}
