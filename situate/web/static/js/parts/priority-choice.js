// The controls that filter and sort a list by priority. Their values are those of the API.

import { h, options } from "../dom.js";
import { PRIORITIES } from "./naming.js";

const { urgent, ...lower } = PRIORITIES;
const LEVELS = new Map([
  ["", "Any priority"],
  ["urgent", urgent],
  ["urgent,high", "Urgent or high"],
  ...Object.entries(lower),
  ["none", "No priority"],
]);

const select = (name, label, choices) => h("select", { name, "aria-label": label }, choices);

/** `usual` names the list's own order. `read` gives `{priority, sort}`. */
export function priorityChoice({ priority, sort }, usual) {
  // Any other list in the address still applies, so it is offered too.
  const levels = LEVELS.has(priority ?? "") ? [...LEVELS] : [...LEVELS, [priority, priority]];
  const orders = [
    ["", usual],
    ["priority", "By priority"],
  ];
  const filter = select("priority", "Priority", options(levels, priority));
  const order = select("sort", "Order", options(orders, sort));
  return { filter, order, read: () => ({ priority: filter.value, sort: order.value }) };
}
