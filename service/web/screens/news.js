// On a game's own screens: whether it is void, and how this player's dispute stands.

import { effectOf, fetchNews, followNews, isOpen, lastNews, outcomeOf } from "../game/disputes.js";
import { kept } from "../game/kept.js";
import { fill, h } from "../lib/dom.js";
import { voidWarning } from "./marks.js";

const RULED = {
  stands: "Support ruled on your dispute: the result stands.",
  void: "Support ruled on your dispute: the game is void.",
  overruled: "Support ruled on your dispute. Another ruling keeps the game void.",
};

export function newsOf(id, signal) {
  const element = h("div.stack.news", { role: "status" });
  let shown;

  function show({ voided, disputes }) {
    const newest = disputes.at(-1);
    const text = newest && (isOpen(newest) ? "Your dispute is open." : RULED[effectOf(outcomeOf(newest), voided)]);
    // Redrawing would take the focus off the link, and have a screen reader say it all again.
    if (shown === `${voided} ${text}`) return;
    shown = `${voided} ${text}`;
    fill(
      element,
      voidWarning(voided),
      text && h("p.warning", text, " ", h("a", { href: `#/dispute/${id}` }, "See your dispute")),
    );
  }

  show(lastNews(id));
  fetchNews(id, signal).then((news) => {
    show(news);
    return followNews(id, signal, news, show);
  });
  return element;
}

/** Only a player can dispute a game, so anyone else gets no link. */
export function complaintLink(id, round) {
  const href = round ? `#/dispute/${id}/${round}` : `#/dispute/${id}`;
  return Boolean(kept(id)?.token) && h("a.button", { href }, "Something is wrong");
}
