// Line icons on a 16 by 16 grid. Each stands beside a word, so screen readers skip it.

const RING = "M8 1.8a6.2 6.2 0 1 0 0 12.4A6.2 6.2 0 0 0 8 1.8z";
const PATHS = {
  alert: "M8 2 1.5 13.5h13zM8 6.5v3M8 11.5v.01",
  review: "M8 1l7 7-7 7-7-7zM6.5 6.7a1.5 1.5 0 1 1 2.2 1.3c-.4.2-.7.5-.7.9M8 11v.01",
  quiet: `${RING}M5.5 8h5`,
  urgent: "M3.5 8 8 3.5 12.5 8M3.5 13 8 8.5l4.5 4.5",
  high: "M3.5 10.5 8 6l4.5 4.5",
  medium: "M3.5 8h9",
  low: "M3.5 6 8 10.5 12.5 6",
  info: `${RING}M8 7.5V11M8 5v.01`,
  live: "M1.5 8h3l2-5 3 10 2-5h3",
  modes: "M1.5 12h4V4h5v8h4",
  queue: "M2 9.5 4 3h8l2 6.5V13H2zM2 9.5h3.5l1 1.5h3l1-1.5H14",
  bell: "M2.5 11.5c1.2-1 1.5-2.4 1.5-5a4 4 0 0 1 8 0c0 2.6.3 4 1.5 5zM6.7 14h2.6",
  note: "M3 2h10v8l-4 4H3zM13 10H9v4M5.5 5.5h5",
  more: "M3 8h.3M7.9 8h.3M12.7 8h.3",
  print: "M4.5 6V2h7v4M4.5 11.5H2V6h12v5.5h-2.5M4.5 9.5h7V14h-7z",
  search: "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9zM10.5 10.5 14 14",
  chart: "M2 2v12h12M5.5 11V8M8.5 11V4.5M11.5 11V6.5",
  kinds: "M2 3.5h12M2 8h8M2 12.5h4",
  upload: "M8 10.5v-8M4.8 5.5 8 2.3l3.2 3.2M2.5 10v3.5h11V10",
  download: "M8 2.5v8M4.8 7.3 8 10.5l3.2-3.2M2.5 10v3.5h11V10",
  person: "M8 2.5a2.6 2.6 0 1 0 0 5.2 2.6 2.6 0 0 0 0-5.2zM3 13.5c.6-4.2 9.4-4.2 10 0",
  chevron: "M6 3.5 10.5 8 6 12.5",
  arrow: "M3 8h10M9.5 4.5 13 8l-3.5 3.5",
  check: "M3 8.5 6.5 12 13 4.5",
  wrench:
    "M10.2 2.2a3.6 3.6 0 0 0-3.3 4.9L2.3 11.7a1.4 1.4 0 0 0 2 2l4.6-4.6a3.6 3.6 0 0 0 4.8-4.2l-2.2 2.2-2-.6-.6-2z",
  plus: "M8 3v10M3 8h10",
};

export function icon(name) {
  const make = (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  const svg = make("svg");
  svg.setAttribute("class", "icon");
  svg.setAttribute("viewBox", "0 0 16 16");
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(make("path")).setAttribute("d", PATHS[name]);
  return svg;
}
