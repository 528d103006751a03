// In place of a game that the service has lost, or cannot read: the way to the evidence.

import { isLoss, lastNews } from "../game/disputes.js";
import { kept } from "../game/kept.js";
import { h } from "../lib/dom.js";
import { complaintLink } from "./news.js";

/** Wraps a game's screen. An unknown id with no receipt is only a wrong link, and stays a refusal. */
export function unlessLost(screen) {
  return async (signal, id, ...rest) => {
    try {
      return await screen(signal, id, ...rest);
    } catch (error) {
      const existed = error.code === "game_damaged" || kept(id)?.receipts.length;
      if (!isLoss(error) || !existed) throw error;
      return h(
        "div.panel.narrow",
        h("h1", "The service has lost this game"),
        lostNotice(id),
        lastNews(id).disputes.length > 0
          ? h("a.button", { href: `#/dispute/${id}` }, "See your dispute")
          : error.code === "game_damaged" && complaintLink(id),
      );
    }
  };
}

export function lostNotice(id) {
  const any = kept(id)?.receipts.length > 0;
  return [
    h(
      "p",
      "The service can no longer show this game.",
      any &&
        " This browser still has your receipts for it. Download them, and give them to whoever runs the service.",
    ),
    h(
      "a.button",
      { href: `#/audit/${id}` },
      any ? "See the verdict and my receipts" : "See the verdict",
    ),
  ];
}
