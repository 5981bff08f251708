// Builds elements. A string always becomes a text node, so no text can turn into markup.

/**
 * `h("a.plain", {href}, "text", child)`: a tag with classes, then attributes, then children.
 * @returns {any}
 */
export function h(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [key, value] of Object.entries(attributes)) {
    if (value == null || value === false) continue;
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (key.startsWith("--")) element.style.setProperty(key, value);
    else element.setAttribute(key, value === true ? "" : value);
  }
  element.append(...nodes(children));
  return element;
}

function nodes(children) {
  return children.flat(Infinity).filter((child) => child != null && child !== false);
}

/** When a redrawing last took away a box that someone was typing in. */
export const typing = { lostAt: -Infinity };

export const isTyping = () =>
  Boolean(document.activeElement?.matches("textarea, input:not([type=checkbox])"));

/** Gives the focus and the caret, once `redraw` is done, to whatever has the same `data-key`. */
function keepingFocus(element, redraw) {
  const had = element.contains(document.activeElement) ? document.activeElement : null;
  const [wasTyping, start, end] = [had && isTyping(), had?.selectionStart, had?.selectionEnd];
  redraw();
  if (!had || had === document.activeElement) return element;
  const heir =
    had.dataset.key && element.querySelector(`[data-key="${CSS.escape(had.dataset.key)}"]`);
  if (heir) heir.focus({ preventScroll: true });
  else if (wasTyping) typing.lostAt = performance.now();
  if (heir && start != null) heir.setSelectionRange(start, end);
  return element;
}

export const fill = (element, ...children) =>
  keepingFocus(element, () => element.replaceChildren(...nodes(children)));

/** As `fill`, but leaves alone what would look the same, so a reader keeps their place in it. */
export function refill(element, ...children) {
  const [fresh, shown] = [nodes(children), element.childNodes];
  const same = (child, index) => child.isEqualNode(shown[index]);
  if (fresh.length !== shown.length || !fresh.every(same)) fill(element, fresh);
}

/** As `refill`, but row by row, for a list in which some row is nearly always changing. */
export function refillRows(list, rows) {
  const shown = [...list.children];
  keepingFocus(list, () => {
    for (const [index, row] of rows.entries())
      if (!shown[index]) list.append(row);
      else if (!row.isEqualNode(shown[index])) shown[index].replaceWith(row);
    for (const row of shown.slice(rows.length)) row.remove();
  });
}

export function card(title, about, ...children) {
  const header = h("header", h("h2", title), about && h("p.soft", about));
  return h("section.card", { "aria-label": title }, header, children);
}

export function heading(title, about, ...buttons) {
  return h("div.heading", h("div", h("h1", title), h("p", about)), h("div.row", buttons));
}

export function empty(title, about) {
  return h("p.empty", h("strong", title), about);
}

export function field(name, input, hint) {
  input.setAttribute("aria-label", name);
  if (input.type === "datetime-local") {
    // Without these, a browser takes a year of two digits or of six for what was meant.
    input.min ||= "1900-01-01T00:00";
    input.max ||= "2999-12-31T23:59";
  }
  return h("label.field", h("span", name), input, hint && h("small", hint));
}

/** A list of names and values, without the pairs that have no value. */
export function facts(pairs) {
  const known = pairs.filter(([, value]) => value != null && value !== "");
  return h(
    "dl.facts",
    known.map(([name, value]) => [h("dt", name), h("dd", value)]),
  );
}

export function options(pairs, chosen) {
  return pairs.map(([value, text]) => h("option", { value, selected: value === chosen }, text));
}

/** A filter's options. An unknown one from the address is listed too, since it still applies. */
export function anyOf(any, names, chosen) {
  const unknown = chosen && !names.includes(chosen) ? [[chosen, `${chosen} (unknown)`]] : [];
  return options([["", any], ...names.map((name) => [name, name]), ...unknown], chosen);
}

/** Escape and the cross empty a search box with no `change` event. */
export const whenEmptied = (act) => (event) =>
  event.target.type === "search" && !event.target.value && act(event);
