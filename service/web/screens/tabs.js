import { h } from "../lib/dom.js";

/** Links between sibling screens. `labels` are by route, and `current` is the route that is shown. */
export function tabs(name, labels, current) {
  const tab = ([route, label]) =>
    h("a", { href: `#/${route}`, "aria-current": route === current && "page" }, label);
  return h("nav.tabs", { "aria-label": name }, Object.entries(labels).map(tab));
}
