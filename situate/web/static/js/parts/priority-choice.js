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

/** `usual` names the list's own order. `read` gives `{priority, sort}`. */
export function priorityChoice({ priority, sort }, usual) {
  // Any other list in the address still applies, so it is offered too.
  const levels = new Map([...LEVELS, ...(priority && !LEVELS.has(priority) ? [[priority, priority]] : [])]);
  const orders = [
    ["", usual],
    ["priority", "By priority"],
  ];
  const filter = h("select", { name: "priority", "aria-label": "Priority" }, options([...levels], priority));
  const order = h("select", { name: "sort", "aria-label": "Order" }, options(orders, sort));
  return { filter, order, read: () => ({ priority: filter.value, sort: order.value }) };
}
