// Pieces that several screens share.

import { h } from "../lib/dom.js";
import { rulesInWords } from "../game/words.js";
import { tabs } from "./tabs.js";

export const addressOf = (route) => `${location.origin}/#/${route}`;

/** The screen that shows what has this id. Only a game's has a hyphen. */
export const screenOf = (id) => (id.includes("-") ? "game" : "tournament");

export function go(route) {
  location.hash = `#/${route}`;
}

/** Shows the screen at this address anew. */
export const showAgain = () => dispatchEvent(new HashChangeEvent("hashchange"));

/** The heading of a game's three screens, with the links between them. */
export function gameHeader(id, current, title) {
  const labels = { [`game/${id}`]: "Table", [`replay/${id}`]: "Replay", [`audit/${id}`]: "Audit" };
  return h("div.game-header", h("h1", title), tabs("This game", labels, `${current}/${id}`));
}

export function disputeWarning({ id, disputed }) {
  return (
    disputed &&
    h(
      "p.warning",
      "This history is not the one that this browser has receipts for. ",
      h("a", { href: `#/audit/${id}` }, "See the audit"),
    )
  );
}

export function rulesList(setup) {
  return h(
    "details",
    h("summary", "Rules of this game"),
    h(
      "ul.prose",
      rulesInWords(setup).map((rule) => h("li", rule)),
    ),
  );
}
