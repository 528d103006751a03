import { field } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { card } from "../table/card.js";
import { listedGames, ownGames } from "./game-lists.js";
import { newGameForm } from "./new-game.js";
import { go } from "./parts.js";

export function homeScreen(signal) {
  const hero = h(
    "div.hero",
    h("div.fan", { "aria-hidden": "true" }, [null, "10D", "QC", "KH", "AS"].map(card)),
    h(
      "div",
      h("h1", "War"),
      h("p", "The higher card wins. A tie means war. And you can check every shuffle."),
    ),
  );
  return h(
    "div.home",
    hero,
    newGameForm(),
    h("div.stack", listedGames(signal), ownGames(signal), replayForm()),
  );
}

function replayForm() {
  const box = h("input", {
    required: true,
    autocapitalize: "none",
    spellcheck: "false",
    pattern: ".*[\\w\\-]{16,}.*",
  });
  function open(event) {
    event.preventDefault();
    // In a pasted link, the id is the last long run of letters and digits.
    go(`replay/${box.value.match(/[\w-]{16,}/g).at(-1)}`);
  }
  return h(
    "form.panel",
    { onsubmit: open },
    h("h2", "Replay a game"),
    h("div.inline", field("Its id or link", box), h("button", "Replay")),
  );
}
