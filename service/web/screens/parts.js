// Pieces that several screens share.

import { checkbox, field } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { lastIdentity, rememberIdentity } from "../game/identity.js";
import { rulesInWords } from "../game/words.js";

export const addressOf = (route) => `${location.origin}/#/${route}`;

export function go(route) {
  location.hash = `#/${route}`;
}

/** The heading of a game's three screens, with the links between them. */
export function gameHeader(id, current, title) {
  const tab = ([screen, label]) =>
    h("a", { href: `#/${screen}/${id}`, "aria-current": screen === current && "page" }, label);
  const tabs = Object.entries({ game: "Table", replay: "Replay", audit: "Audit" }).map(tab);
  return h("div.game-header", h("h1", title), h("nav.tabs", { "aria-label": "This game" }, tabs));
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

export function identityFields() {
  const { name, counted } = lastIdentity();
  const box = h("input", {
    name: "name",
    value: name,
    required: true,
    maxlength: 40,
    pattern: ".*\\S.*",
    autocomplete: "nickname",
    dir: "auto",
  });
  return [
    field("Your name", box),
    checkbox("Count my games in the standings", { name: "counted", checked: counted }),
  ];
}

export function identityFrom(form) {
  const values = new FormData(form);
  const identity = { name: values.get("name").trim(), counted: values.has("counted") };
  rememberIdentity(identity);
  return identity;
}
