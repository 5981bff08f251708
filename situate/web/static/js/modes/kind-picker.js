// Chooses the kinds of alarm that a window is limited to.

import { get } from "../api.js";
import { field, fill, h } from "../dom.js";
import { alarmTitle } from "../parts/naming.js";

const SHOWN = 8;

export function kindPicker() {
  const chosen = new Map();
  const list = h("div.stack.tight.picked", { role: "group", "aria-label": "Alarms" });
  const onkeydown = (event) => event.key === "Enter" && event.preventDefault();
  const words = h("input", { type: "search", maxlength: 500, oninput: search, onkeydown });
  const limited = h("input", { type: "checkbox", oninput: toggle });
  const hint = "All other alarms stay in the mode that they are in.";
  const panel = h("div.stack.tight", { hidden: true }, field("Find an alarm", words, hint), list);
  let turn = 0;

  function toggle() {
    panel.hidden = !limited.checked;
    check();
    if (limited.checked) search();
  }

  // With nothing ticked, the window would cover every alarm, which is not what was asked for.
  function check() {
    limited.setCustomValidity(limited.checked && !chosen.size ? "Tick at least one alarm." : "");
  }

  function row(one) {
    const oninput = ({ target }) => {
      if (target.checked) chosen.set(one.kind, one);
      else chosen.delete(one.kind);
      check();
    };
    const attributes = { checked: chosen.has(one.kind), oninput, "data-key": one.kind };
    const box = h("input", { type: "checkbox", ...attributes });
    return h("label", box, h("span", alarmTitle(one), " ", h("span.soft", one.asset)));
  }

  async function search() {
    const mine = ++turn;
    const show = (items, note) => {
      const rows = [...chosen.values(), ...items.filter(({ kind }) => !chosen.has(kind))];
      if (mine === turn) fill(list, rows.map(row), note && h("p.soft", note));
    };
    try {
      const { items, total } = await get("kinds", { q: words.value.trim(), limit: SHOWN });
      const more = total > SHOWN && `And ${total - SHOWN} more. Type to narrow them down.`;
      show(items, total ? more : "No alarm matches.");
    } catch (error) {
      show([], error.message);
    }
  }

  return {
    inputs: [h("div.picked", h("label", limited, "Only for some alarms")), panel],
    value: () => (limited.checked ? { kinds: [...chosen.keys()].sort() } : {}),
    isOn: () => limited.checked,
  };
}
