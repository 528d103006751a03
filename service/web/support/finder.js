// Finding a game by part of a name and a day. The address holds the search, so Back returns to it.

import { field, oneAtATime } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import { report } from "../lib/notices.js";
import { dateText } from "../lib/time.js";
import { readGame } from "../lib/typed.js";
import { Refusal } from "../net/api.js";
import { badges } from "../screens/marks.js";
import { go } from "../screens/parts.js";
import { supportHeader } from "./frame.js";
import { playersOf, stageOf } from "./summary.js";
import { pagedList } from "./paged.js";

export async function finderScreen(signal, query) {
  const asked = new URLSearchParams(query);
  const name = h("input", { type: "search", dir: "auto", value: asked.get("name") });
  const day = h("input", { type: "date", max: "9999-12-30", value: asked.get("day") });
  const results = h("div", { "aria-live": "polite" });

  async function find() {
    const search = name.value.trim();
    const filters = { ...(search && { search }), ...(day.value && boundsOf(day.value)) };
    const rows = ({ games }) => games.map(row);
    fill(results);
    fill(results, await pagedList("/games", filters, rows, "No game matches.", signal));
  }

  async function submit() {
    const game = readGame(name.value);
    if (game) return go(`support/game/${game.id}`);
    const search = new URLSearchParams({ name: name.value.trim(), day: day.value });
    history.replaceState(null, "", `#/support/games?${search}`);
    await find();
  }

  // A search that is refused must leave the form there to correct it.
  await find().catch((error) => {
    if (!(error instanceof Refusal)) throw error;
    report(error.message);
  });
  return h(
    "div.narrow",
    supportHeader("Find a game", "support/games"),
    h(
      "div.panel",
      h(
        "form.stack",
        { role: "search", onsubmit: oneAtATime(submit) },
        field("The start of any word of a name, or a game's link", name),
        h(
          "div.inline",
          field("The day it was created, in your time zone", day),
          h("button", "Find"),
        ),
      ),
      results,
    ),
  );
}

function boundsOf(day) {
  const at = (time) => new Date(`${day}T${time}`).toISOString();
  return { from: at("00:00:00.000"), to: at("23:59:59.999") };
}

function row(game) {
  return h(
    "li",
    h(
      "a",
      { href: `#/support/game/${game.id}` },
      h("div", badges(game)),
      h("span", playersOf(game)),
      h("small", stageOf(game), ` · ${dateText(game.created_at)}`),
    ),
  );
}
