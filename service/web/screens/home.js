import { field } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { readGame } from "../lib/typed.js";
import { card } from "../table/card.js";
import { listedGames, ownGames } from "./game-lists.js";
import { newGameForm } from "./new-game.js";
import { go } from "./parts.js";

const NO_ID = "There is no game's id in this. One is a number, a hyphen, and 20 letters and digits.";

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
    oninput: () => box.setCustomValidity(readGame(box.value) ? "" : NO_ID),
  });
  function open(event) {
    event.preventDefault();
    const { id, moment } = readGame(box.value);
    go(`replay/${id}${moment}`);
  }
  return h(
    "form.panel",
    { onsubmit: open },
    h("h2", "Replay a game"),
    h("div.inline", field("Its id or link", box), h("button", "Replay")),
  );
}
