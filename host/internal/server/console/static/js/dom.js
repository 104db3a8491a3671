// Every node of the console is made here, and a string only ever becomes a text node.

/**
 * Makes an element. An attribute named onEVENT is a listener, and one named --NAME a CSS variable.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {...Content} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function h(tag, attributes = {}, ...children) {
  return fill(dress(document.createElement(tag), attributes), children);
}

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Attributes} attributes
 * @param {...Content} children
 * @returns {SVGElement}
 */
export function svg(tag, attributes = {}, ...children) {
  return fill(dress(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes), children);
}

/**
 * Replaces what an element holds.
 * @template {Element} Parent
 * @param {Parent} parent
 * @param {...Content} children
 * @returns {Parent}
 */
export function fill(parent, ...children) {
  parent.replaceChildren(...flatten(children));
  return parent;
}

/**
 * Makes a change that replaces nodes under parent. Afterwards the focus is on the like of what had it, and the likes of
 * the details that were open are open.
 * @param {Element} parent
 * @param {() => unknown} change
 */
export function keepingPlace(parent, change) {
  const named = () => {
    /** @type {Map<string, number>} */
    const seen = new Map();
    return new Map(Array.from(parent.querySelectorAll("a, button, input, select, textarea, summary, [tabindex]"), (element) => {
      const like = `${element.tagName} ${element.getAttribute("name") ?? element.getAttribute("href") ?? element.ariaLabel ?? element.textContent}`;
      seen.set(like, (seen.get(like) ?? 0) + 1);
      return [`${seen.get(like)} ${like}`, element];
    }));
  };
  const focused = document.activeElement;
  const before = [...named()].filter(([, element]) => element === focused || element.matches("details[open] > summary"));
  change();
  const after = before.length ? named() : undefined;
  for (const [name, old] of before) {
    const fresh = after?.get(name);
    if (old.matches("details[open] > summary") && !old.isConnected) fresh?.parentElement?.setAttribute("open", "");
    const heir = old.isConnected ? old : fresh;
    if (old === focused && (heir instanceof HTMLElement || heir instanceof SVGElement)) heir.focus({ preventScroll: true });
  }
}

/**
 * @param {Content} content
 * @returns {(Node | string)[]}
 */
function flatten(content) {
  if (Array.isArray(content)) return content.flatMap(flatten);
  if (content instanceof Node) return [content];
  return content === null || content === undefined || content === false || content === "" ? [] : [String(content)];
}

/**
 * @template {HTMLElement | SVGElement} Made
 * @param {Made} element
 * @param {Attributes} attributes
 * @returns {Made}
 */
function dress(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, String(value));
    else if (value !== false && value !== undefined) element.setAttribute(name, value === true ? "" : String(value));
  }
  return element;
}
