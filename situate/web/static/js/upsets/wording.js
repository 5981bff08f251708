// @ts-check
// Upsets as people read them.

import { h } from "../dom.js";
import { day } from "../format.js";

export function recognition(name, asOn = []) {
  const days = [...new Set(asOn.toSorted().map(day))].join(" and ");
  if (!name) return days ? `It is most like what came on ${days}.` : null;
  return [h("strong", `Looks like “${name}”`), days && `, as on ${days}`, "."];
}

/** Its name if it has one, or else what Situate makes of it. */
export function standing({ diagnosis, looks_like, candidates, similar }) {
  if (diagnosis) return h("strong", `Named “${diagnosis}”.`);
  if (looks_like) return recognition(looks_like);
  const names = candidates.map(({ name }) => `“${name}”`).join(", ");
  if (names) return `Not recognised. The nearest names are ${names}.`;
  return (
    recognition(
      null,
      similar.slice(0, 2).map(({ since }) => since),
    ) ?? "This one is new."
  );
}
