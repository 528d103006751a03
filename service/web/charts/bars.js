// A bar chart that is a list underneath, so that a screen reader gets every figure.

import { h } from "../lib/dom.js";

/** Each row is `{ label, value, text }`. A bar of `full` fills the width. */
export function barChart(rows, full = Math.max(...rows.map((row) => row.value))) {
  const bar = ({ label, value, text }) =>
    h(
      "li",
      h("span.label", label),
      h("span.track", h("span.bar", { variables: { share: full ? value / full : 0 } })),
      h("span.figure", text),
    );
  return h("ul.bars", rows.map(bar));
}
