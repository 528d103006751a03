// On a game's own screens: whether it is void, what support says to all, and how this player's dispute stands.

import { effectOf, followNews, isOpen, lastNews, outcomeOf } from "../game/disputes.js";
import { kept } from "../game/kept.js";
import { h, refill } from "../lib/dom.js";
import { noticeList } from "./dispute-parts.js";
import { voidWarning } from "./marks.js";

const RULED = {
  stands: "Support ruled on your dispute: the result stands.",
  void: "Support ruled on your dispute: the game is void.",
  overruled: "Support ruled on your dispute. Another ruling keeps the game void.",
};

/** `onNews` is called with the news at once, and again whenever they may have changed. */
export function newsOf(id, signal, onNews = () => {}) {
  const element = h("div.stack.news", { role: "status" });

  function show(news) {
    const { voided, notices, disputes } = news;
    const newest = disputes.at(-1);
    const text = newest && (isOpen(newest) ? "Your dispute is open." : RULED[effectOf(outcomeOf(newest), voided)]);
    const link = h("a", { href: `#/dispute/${id}`, "data-key": "dispute" }, "See your dispute");
    refill(element, voidWarning(voided), noticeList(notices), text && h("p.warning", text, " ", link));
    onNews(news);
  }

  show(lastNews(id));
  followNews(id, signal, show);
  return element;
}

/** Only a player can dispute a game, so anyone else gets no link. */
export function complaintLink(id, round) {
  const href = round ? `#/dispute/${id}/${round}` : `#/dispute/${id}`;
  return Boolean(kept(id)?.token) && h("a.button", { href }, "Something is wrong");
}
