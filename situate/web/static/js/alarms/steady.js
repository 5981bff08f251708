// Keeps rows where they are while a hand is on the list, so that no press lands on the wrong alarm.

import { keyOf } from "./wording.js";

const REST = 2500;
// A pointer that only moves about holds the order for no longer than this.
const LONGEST = 10_000;
// Nobody can read a row and tap it more quickly than this.
const REACTION = 600;

/** `settle` is called once the list may be put in order again. */
export function steadyOrder(list, settle, signal) {
  let [timer, began] = [null, 0];
  let [moved, movedAt, suspects] = [[], 0, []];

  function hold({ type, pointerType }) {
    // A finger gives no sign that it is coming, so a row can still move under it.
    const isEarly = type === "pointerdown" && performance.now() - movedAt < REACTION;
    if (type !== "pointermove") suspects = isEarly && pointerType !== "mouse" ? moved : [];
    if (!timer || type !== "pointermove") began = performance.now();
    else if (performance.now() - began > LONGEST) return;
    clearTimeout(timer);
    timer = setTimeout(() => {
      timer = null;
      if (!signal.aborted) settle();
    }, REST);
  }

  for (const type of ["pointermove", "pointerdown", "keydown"]) list.addEventListener(type, hold);

  /** While the order is held, a row that has left stays as `gone`, and a new one comes `late`. */
  function arrange(shown, fresh) {
    // A list that is read in several pages may shift between them, and give a row twice.
    const byNumber = new Map(fresh.map((one) => [keyOf(one), one]));
    if (timer) {
      const kept = shown.map((one) => byNumber.get(keyOf(one)) ?? { ...one, gone: true });
      for (const one of shown) byNumber.delete(keyOf(one));
      const late = [...byNumber.values()].map((one) => ({ ...one, late: true }));
      return [...kept.map((one, at) => ({ ...one, late: shown[at].late })), ...late];
    }
    const movers = [...byNumber.keys()].filter((one, at) => shown[at] && keyOf(shown[at]) !== one);
    if (movers.length) [moved, movedAt] = [movers, performance.now()];
    return [...byNumber.values()];
  }

  /** Whether the last tap came just as this row took the place of another. */
  const hasSlipped = (row) => suspects.includes(keyOf(row));

  function release() {
    clearTimeout(timer);
    timer = null;
  }

  return { arrange, hasSlipped, release };
}
