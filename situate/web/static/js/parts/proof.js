// What checking the stored rows found, and a ledger entry's inclusion proof.

import { get } from "../api.js";
import { facts, h, refill } from "../dom.js";
import { count, figure } from "../format.js";
import { icon } from "../icons.js";
import { openDialog } from "./dialog.js";
import { toastFailure } from "./toast.js";

const DAMAGED = 424;

/** The box at the top of a page that lists what is broken. `note` is given each answer. */
export function findings() {
  const element = h("div.findings", { role: "alert", hidden: true });
  const problems = new Set();

  function note(found) {
    for (const problem of found) problems.add(problem);
    if (!problems.size) return;
    element.hidden = false;
    refill(
      element,
      h("h2", icon("alert"), "This record fails its checks"),
      h(
        "ul",
        [...problems].map((problem) => h("li", `${problem[0].toUpperCase()}${problem.slice(1)}.`)),
      ),
      h(
        "p",
        "Do not rely on this page. Run ",
        h("code", "situate verify"),
        " for the whole store.",
      ),
    );
  }

  /** Resolves to the answer, or to null if its rows are too damaged to be read. */
  async function checked(asked) {
    try {
      const answer = await asked;
      note(answer.problems ?? []);
      return answer;
    } catch (error) {
      if (error.status !== DAMAGED) throw error;
      note([error.message.replace(/^the store is damaged: |; run `situate verify`$/g, "")]);
      return null;
    }
  }

  /** Draws what it can. Damaged rows may hold values that cannot be drawn. */
  function drawn(draw) {
    try {
      return draw();
    } catch (error) {
      if (!problems.size) throw error;
      return null;
    }
  }

  return { element, checked, drawn };
}

export function check(passed, yes, no) {
  return h(
    passed ? "p.check" : "p.check.failed",
    icon(passed ? "check" : "alert"),
    passed ? yes : no,
  );
}

export function proofDetails(what, proof) {
  const path = proof.path.map((hash) => h("code", hash));
  return h(
    "div.stack.tight",
    check(proof.valid, `${what} is in the ledger`, `${what} does not match the ledger`),
    h(
      "details",
      h("summary", `Entry ${figure(proof.index)}, proved in ${count(path.length, "step")}`),
      facts([
        ["Fingerprint", h("code", proof.fingerprint)],
        ["Path", h("div.path", path)],
      ]),
    ),
  );
}

export function ledgerFacts({ size, root }) {
  return facts([
    ["Ledger size", figure(size)],
    ["Root", h("code", root)],
  ]);
}

/** Shows that ledger entries, each `[what, entry]`, are in the ledger as it stands. */
export async function showProofs(entries, id = null) {
  const ledger = await get("ledger");
  const prove = async ([what, index]) =>
    proofDetails(what, await get("proofs/inclusion", { index, size: ledger.size }));
  const body = [
    id && h("p", h("code", id)),
    await Promise.all(entries.map(prove)),
    ledgerFacts(ledger),
  ];
  openDialog({ title: "Proof", body });
}

export function proofButton(what, entry) {
  const onclick = () => showProofs([[what, entry]]).catch(toastFailure);
  return h("button.link", { onclick, "data-key": `proof ${entry}` }, "Proof");
}
