// What a quiet ruling or a shelving covers, in the server's words.

import { h } from "../dom.js";

export function limitsLine({ limits = [] } = {}) {
  return limits.length > 0 && h("p.soft", `Covers ${limits.join("; ")}. Anything worse is loud.`);
}
