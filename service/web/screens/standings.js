import { dataTable, field, oneAtATime } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import { ownPlayerId } from "../game/identity.js";
import { nameOf } from "../game/words.js";
import { get } from "../net/api.js";

const HEADINGS = ["Player", "Won", "Lost", "Drawn", "Wars won"];
const NOBODY =
  "Nobody is here yet. Tick “Count my games in the standings” when you sit down, and finish a game.";

export async function standingsScreen(signal) {
  const box = h("input", { type: "search", maxlength: 40, dir: "auto" });
  const results = h("div", { "aria-live": "polite" });
  const more = h(
    "button",
    { onclick: oneAtATime(() => load({ cursor: next }, players)) },
    "Show more",
  );
  let players = [];
  let next;

  async function load(query, earlier = []) {
    const page = await get(`/standings?${new URLSearchParams(query)}`, { signal });
    players = [...earlier, ...page.standings];
    next = page.next;
    more.hidden = !next;
    const rows = players.map((player, index) => row(player, query.name ? null : index + 1));
    const empty = h("p.hint", query.name ? "No registered player has that name." : NOBODY);
    fill(
      results,
      rows.length ? dataTable("Most wins first, then fewest losses", HEADINGS, rows) : empty,
    );
  }

  await load({});
  const search = oneAtATime(() => load({ name: box.value.trim() }));
  return h(
    "div.narrow.stack",
    h("h1", "Standings"),
    h(
      "div.panel.standings",
      h(
        "form.inline",
        { role: "search", onsubmit: search },
        field("Find a player by name", box),
        h("button", "Find"),
      ),
      results,
      more,
    ),
  );
}

function row({ id, name, wins, losses, draws, wars_won }, rank) {
  const player = h(
    "span.player",
    rank && h("span.rank", { "data-rank": rank }, rank),
    nameOf(name ?? "An erased player"),
    id === ownPlayerId() && h("small", "you"),
  );
  return [player, ...[wins, losses, draws, wars_won].map((n) => n.toLocaleString("en"))];
}
