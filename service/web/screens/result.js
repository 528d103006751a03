// After the end: who came where, and the way to a rematch.

import { oneAtATime } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { kept } from "../game/kept.js";
import { awaitOffer, joinRematch, offerRematch } from "../game/rematch.js";
import { count, nameOf, ordinal, outcome } from "../game/words.js";
import { get } from "../net/api.js";
import { presetWarning } from "./marks.js";
import { complaintLink, newsOf } from "./news.js";
import { go } from "./parts.js";

export function resultPanel(game) {
  const { id, seat, timeline } = game;
  const { result, seats, setup } = timeline.latest;
  const won = seat !== null && result.winner === seat;
  const limit = result.reason === "round_limit" ? " The round limit decided it." : "";
  const element = h(
    "div.panel.result",
    presetWarning(setup.hands),
    newsOf(id, game.signal),
    h(
      "h2",
      { tabindex: -1, "data-focus": true },
      won ? "You win the game" : outcome(timeline.latest),
    ),
    result.places && [
      h("p", `${count(result.rounds, "round")} and ${count(timeline.wars.length, "war")}.${limit}`),
      podium(seats, result.places),
    ],
    seat !== null && rematch(game),
    h(
      "div.buttons",
      h("a.button", { href: `#/replay/${id}` }, "Watch it again"),
      h("a.button", { href: `#/audit/${id}` }, "Was it fair?"),
      complaintLink(id),
    ),
  );
  return { element, update() {} };
}

function podium(seats, places) {
  const ranked = [...seats].sort((a, b) => places[a.number] - places[b.number]);
  const row = ({ number, name }) =>
    h(`li.colour-${number}`, h("b", ordinal(places[number])), nameOf(name));
  return h("ul.podium", ranked.map(row));
}

function rematch(game) {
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
