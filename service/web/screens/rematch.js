// After the end: the way to the next table.

import { kept } from "../game/kept.js";
import { awaitOffer, joinRematch, offerRematch } from "../game/rematch.js";
import { oneAtATime } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { get } from "../net/api.js";
import { go } from "./parts.js";

export function rematchControls(game) {
  const button = h("button.primary", { onclick: oneAtATime(play) }, "Rematch");
  const news = h("p", { role: "status" });
  let offered;

  async function play() {
    offered ??= await offerRematch(game);
    // Any player can offer any game. One with chosen cards is joined at its form, which says so.
    const { preset } = (await get(`/games/${offered}`, { signal: game.signal })).game;
    if (!preset) await joinRematch(game, offered);
    go(`game/${offered}`);
  }

  awaitOffer(game).then((next) => {
    offered = next;
    const seated = Boolean(kept(next)?.token);
    button.textContent = seated ? "Go to the rematch" : "Join the rematch";
    news.textContent = seated ? "" : "A rematch is waiting for you.";
  });
  return [news, button];
}
