import { field } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import { BROKEN_MOMENT, readGame } from "../lib/typed.js";
import { checkClosed, isClosed } from "../net/closed.js";
import { card } from "../table/card.js";
import { tournamentLists } from "../tournament/lists.js";
import { listedGames } from "./game-lists.js";
import { CLOSED, signInLine } from "./name-fields.js";
import { newGameForm } from "./new-game.js";
import { ownGames } from "./own-games.js";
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
  const start = h("div");
  const drawStart = () => fill(start, isClosed() ? closedPanel() : newGameForm());
  drawStart();
  checkClosed(signal, drawStart);
  const own = ownGames(signal);
  return h(
    "div.home",
    hero,
    own.reminders,
    start,
    h("div.stack", own.element, tournamentLists(signal), listedGames(signal), replayForm()),
  );
}

function closedPanel() {
  return h("section.panel", h("h2", "This service is closed"), h("p", CLOSED), signInLine());
}

function faultIn(game) {
  if (!game) return NO_ID;
  return game.isBroken ? `${BROKEN_MOMENT} Mend it, or leave only the id.` : "";
}

function replayForm() {
  const box = h("input", {
    required: true,
    autocapitalize: "none",
    spellcheck: "false",
    oninput: () => box.setCustomValidity(faultIn(readGame(box.value))),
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
