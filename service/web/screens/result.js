// After the end: who came where, and the way to a rematch.

import { h, refill } from "../lib/dom.js";
import { titleOf } from "../game/names.js";
import { whyEnded } from "../game/telling.js";
import { count, ordinal, outcome } from "../game/words.js";
import { resultCheck } from "../log/result.js";
import { presetWarning } from "./marks.js";
import { complaintLink, newsOf } from "./news.js";
import { rematchControls } from "./rematch.js";

export function resultPanel(game) {
  const { id, seat, timeline } = game;
  const { result, seats, setup } = timeline.latest;
  const heading = h("h2", { tabindex: -1, "data-focus": true });
  const asPlayed = h("p");

  function showOutcome({ voided }) {
    const won = seat !== null && result.winner === seat;
    const sentence = won ? "You win the game" : outcome(timeline.latest);
    refill(heading, voided ? "No result" : sentence);
    refill(asPlayed, voided && "This is how it was played:");
    asPlayed.hidden = !voided;
  }

  const element = h(
    "div.panel.result",
    presetWarning(setup.hands),
    newsOf(id, game.signal, showOutcome),
    heading,
    asPlayed,
    whyEnded(timeline, seat).map((sentence) => h("p.why", sentence)),
    result.rounds > 0 &&
      h("p.hint", `${count(result.rounds, "round")} and ${count(timeline.wars.length, "war")}.`),
    result.places && podium(seats, result.places),
    game.match ? game.match.wayBack() : rematchControls(game),
    h(
      "div.buttons",
      result.hands
        ? [
            h("a.button", { href: `#/replay/${id}/round/0` }, "Watch it again"),
            h("a.button", { href: `#/audit/${id}` }, "Was it fair?"),
          ]
        : !game.match && h("a.button", { href: "#/" }, "Back to the start"),
      complaintLink(id),
    ),
    resultCheck(timeline.events, game.signal),
  );
  // On a phone it appears above the table, which may have been scrolled to.
  requestAnimationFrame(() => heading.scrollIntoView({ block: "nearest" }));
  return { element, update() {} };
}

function podium(seats, places) {
  const ranked = [...seats].sort((a, b) => places[a.number] - places[b.number]);
  const row = (seat) =>
    h(`li.colour-${seat.number}`, h("b", ordinal(places[seat.number])), titleOf(seat));
  return h("ul.podium", ranked.map(row));
}
