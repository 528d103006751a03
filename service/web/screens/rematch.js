// After the end: the way to the next table.

import { kept } from "../game/kept.js";
import { currentOffer, joinRematch, offerRematch } from "../game/rematch.js";
import { oneAtATime } from "../lib/controls.js";
import { h, refill } from "../lib/dom.js";
import { whileInView } from "../lib/time.js";
import { checkClosed, isClosed } from "../net/closed.js";
import { go } from "./parts.js";

const POLL_EVERY = 1500;

export function rematchControls(game) {
  const { result } = game.timeline.latest;
  const [start, noun] = result.hands ? ["Rematch", "rematch"] : ["New table", "new table"];
  const button = h("button.primary", { onclick: oneAtATime(play) });
  const news = h("p", { role: "status" });
  const settled = new AbortController();
  let offer = null;

  function draw() {
    const isSeated = offer && Boolean(kept(offer.id)?.token);
    const isOpen = offer?.status === "open";
    const verb = isSeated ? "Go to" : isOpen ? "Join" : "Watch";
    button.hidden = !offer && isClosed();
    refill(button, offer ? `${verb} the ${noun}` : start);
    refill(news, isOpen && !isSeated && `A ${noun} is waiting for you.`);
  }

  async function play() {
    // The offer on the screen may have lapsed a moment ago.
    const next = (await currentOffer(game)) ?? (await offerRematch(game));
    // Any player can offer any game. One with chosen cards is joined at its form, which says so.
    if (next.status === "open" && !next.preset) await joinRematch(game, next.id);
    go(`game/${next.id}`);
  }

  async function check() {
    if (!kept(game.id)) return settled.abort();
    offer = await currentOffer(game);
    draw();
    // Once it is dealt, an offer cannot lapse.
    if (offer?.round) settled.abort();
  }

  draw();
  checkClosed(game.signal, draw);
  game.signal.addEventListener("abort", () => settled.abort());
  whileInView(POLL_EVERY, settled.signal, check);
  return [news, button];
}
