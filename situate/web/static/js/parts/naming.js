// How an alarm is named: its priority, asset, tag and text. It follows `agent/naming.py`.

import { h } from "../dom.js";
import { dotted } from "../format.js";
import { icon } from "../icons.js";

export const PRIORITIES = { urgent: "Urgent", high: "High", medium: "Medium", low: "Low" };

const SEEN_CHARACTERS = 60;
const OPC_UA_NAME = /^opcua\/.*?[/;]s=(.+)$/;
const HASH = /^(?:[a-z]+[-_:])?(?:[0-9a-f]{16,}|[0-9a-f]{8}(?:-[0-9a-f]{4,12}){4})$/i;

const words = (text) => ` ${(text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).join(" ")} `;

/** What the key tells a person beyond the asset and the text, if anything. */
export function shownTag({ asset, key, text }) {
  const name = key?.startsWith("opcua/") ? key.match(OPC_UA_NAME)?.[1] : key;
  if (!name || key === text || HASH.test(name)) return null;
  const tag = /^\d+$/.test(name) ? `code ${name}` : name;
  return words(`${asset} ${text.slice(0, SEEN_CHARACTERS)}`).includes(words(tag)) ? null : tag;
}

/** A word and a shape, so that colour only repeats them. */
export const priorityBadge = (priority) =>
  priority ? h(`span.priority.${priority}`, icon(priority), PRIORITIES[priority]) : null;

/** The priority, the tag and the text of a decision, an episode, a kind or a ruling. */
export function alarmTitle(alarm) {
  if (alarm.text == null) return `${alarm.kind}, not seen yet`;
  const tag = shownTag(alarm);
  const lead = [priorityBadge(alarm.priority), tag && h("span.tag", tag)].filter(Boolean);
  return [lead.map((part) => [part, " "]), alarm.text];
}

/** The title, which is a link if it is given a link's attributes, above the asset and `more`. */
export function alarmBlock(alarm, link, ...more) {
  const title = h("strong", alarmTitle(alarm));
  return h(
    "div",
    link ? h("a.clamp", link, title) : h("p.clamp", title),
    h("p.soft", dotted(alarm.asset, ...more)),
  );
}

/** The title as plain text, for a toast or a control's label. */
export const alarmWords = (alarm) => h("span", alarmTitle(alarm)).textContent.slice(0, 100);

/** The alarm that a note is about, if any. */
export const noteSubject = ({ asset, key, about }) =>
  about ? alarmTitle({ asset, key, text: about }) : null;
