// A ledger entry's inclusion proof, with the outcome of checking it.

import { facts, h } from "../dom.js";
import { count } from "../format.js";
import { icon } from "../icons.js";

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
      h(
        "summary",
        `Entry ${proof.index.toLocaleString()}, proved in ${count(path.length, "step")}`,
      ),
      facts([
        ["Fingerprint", h("code", proof.fingerprint)],
        ["Path", h("div.path", path)],
      ]),
    ),
  );
}

export function ledgerFacts({ size, root }) {
  return facts([
    ["Ledger size", size.toLocaleString()],
    ["Root", h("code", root)],
  ]);
}
