// Finding a game by part of a name and a day. The address holds the search, so Back returns to it.

import { field, oneAtATime } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import { dateText } from "../lib/time.js";
import { readGame } from "../lib/typed.js";
import { Refusal } from "../net/api.js";
import { badges } from "../screens/marks.js";
import { LONGEST_NAME } from "../screens/name-fields.js";
import { go } from "../screens/parts.js";
import { supportHeader } from "./frame.js";
import { playersOf, stageOf } from "./summary.js";
import { pagedList } from "./paged.js";

const PART_OF_A_LINK = /:\/\/|#\/|%2f|\b\d{1,4}-[a-z2-7]{10}/i;

export async function finderScreen(signal, query) {
  const asked = new URLSearchParams(query);
  const name = h("input", { type: "search", dir: "auto", value: asked.get("name") });
  const day = h("input", { type: "date", max: "9999-12-30", value: asked.get("day") });
  const results = h("div", { "aria-live": "polite" });

  async function find() {
    const search = name.value.trim();
    const filters = { ...(search && { search }), ...(day.value && boundsOf(day.value)) };
    const rows = ({ games }) => games.map(row);
    const fault = faultIn(search);
    fill(results, fault && h("p.warning", fault));
    if (fault) return;
    try {
      fill(results, await pagedList("/games", filters, rows, "No game matches.", signal));
    } catch (error) {
      // Shown in place of the results, so that the form stays and the next search replaces it.
      if (!(error instanceof Refusal)) throw error;
      fill(results, h("p.warning", error.message));
    }
  }

  async function submit() {
    const game = readGame(name.value);
    if (game) return go(`support/game/${game.id}`);
    const search = new URLSearchParams({ name: name.value.trim(), day: day.value });
    history.replaceState(null, "", `#/support/games?${search}`);
    await find();
  }

  await find();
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

function faultIn(search) {
  if (PART_OF_A_LINK.test(search)) {
    return "This link has no whole id of a game, which is a number, a hyphen, and 20 letters and digits. Ask for the link again, or search by a name.";
  }
  return [...search].length > LONGEST_NAME
    ? `This has no game's id, and is longer than a name can be (${LONGEST_NAME} characters).`
    : null;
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
