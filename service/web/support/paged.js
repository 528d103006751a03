// A list that the service gives a page at a time.

import { oneAtATime } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { staffGet } from "./session.js";

const PAGE = 20;
// A search's page may be empty and still have a next. This many are tried at one press.
const MOST_PAGES = 10;

/** `rows` turns a page into list items, each with a link. Resolves once the first are in. */
export async function pagedList(path, query, rows, nothing, signal) {
  const list = h("ul.games");
  const note = h("p.hint", { role: "status", tabindex: -1 });
  const more = h("button", { onclick: oneAtATime(showMore) }, "Show more");
  let cursor;

  async function load() {
    let items = [];
    for (let pages = 0; pages < MOST_PAGES && !items.length && cursor !== null; pages++) {
      const parameters = new URLSearchParams({ ...query, limit: PAGE, ...(cursor && { cursor }) });
      const page = await staffGet(`${path}?${parameters}`, { signal });
      items = await rows(page);
      cursor = page.next ?? null;
    }
    list.append(...items);
    more.hidden = !cursor;
    const end = list.children.length ? "There are no more." : nothing;
    note.textContent = items.length
      ? ""
      : cursor
        ? "None so far, but there is more to search."
        : end;
    return items;
  }

  async function showMore() {
    const [first] = await load();
    if (first) first.querySelector("a").focus();
    else if (more.hidden) note.focus();
  }

  await load();
  return h("div.stack", list, note, more);
}
