// After the end: the way to the next table.

import { kept } from "../game/kept.js";
import { currentOffer, joinRematch, leaverOf, needsSignIn, offerRematch } from "../game/rematch.js";
import { nameOf } from "../game/words.js";
import { oneAtATime } from "../lib/controls.js";
import { h, refill } from "../lib/dom.js";
import { whileInView } from "../lib/time.js";
import { checkClosed, isClosed } from "../net/closed.js";
import { openSeats } from "./joining.js";
import { go } from "./parts.js";

const POLL_EVERY = 1500;

/** For whoever had a seat, and for whoever was invited to one that stayed open. */
export function rematchControls(game) {
  const { seat, timeline } = game;
  const { result, seats, setup } = timeline.latest;
  if (seat === null && !openSeats(timeline.latest).includes(null)) return null;
  const [start, noun] = result.hands ? ["Rematch", "rematch"] : ["New table", "new table"];
  const button = h("button.primary", { onclick: oneAtATime(play) });
  const news = h("p", { role: "status" });
  const notes = h("div.stack.news");
  const settled = new AbortController();
  let offer = null;

  /** A table with fewer seats has none for whoever closed the last one. */
  const hasRoom = (next) =>
    next.status === "open" && (leaverOf(game) !== seat || next.seats.length >= seats.length);

  function draw() {
    const isSeated = offer && Boolean(kept(offer.id)?.token);
    const isInvited = offer && !isSeated && hasRoom(offer);
    const wouldJoin = offer ? isInvited : seat !== null && !isClosed();
    const isLockedOut = wouldJoin && seat !== null && needsSignIn(game);
    const verb = isSeated ? "Go to" : isInvited ? "Join" : "Watch";
    const league = (wouldJoin || offer) && !offer?.tags.league && setup.tags?.league;
    button.hidden = isLockedOut || !(offer || wouldJoin);
    refill(button, offer ? `${verb} the ${noun}` : start);
    const player = seats[seat]?.joined.player;
    const satDownElsewhere = player && offer?.seats.some((each) => each.player === player);
    refill(news, isInvited && !satDownElsewhere && `A ${noun} is waiting for you.`);
    refill(
      notes,
      league && h("p", `A ${noun} is a friendly game. It does not count in the league `, nameOf(league), "."),
      isLockedOut && signInFirst(game, noun),
      !offer && seat === null && h("p.hint", "If a player opens a new table, it shows here."),
    );
  }

  async function play() {
    // The offer on the screen may have lapsed a moment ago.
    const next = (await currentOffer(game)) ?? (seat !== null && (await offerRematch(game)));
    if (!next) return check();
    // Any player can offer any game. One with chosen cards is joined at its form, which says so.
    // So is a tournament's match, in which a seat can be forfeited.
    if (seat !== null && hasRoom(next) && !next.preset && !next.tags.tournament && !needsSignIn(game)) {
      await joinRematch(game, next.id);
    }
    go(`game/${next.id}`);
  }

  async function check() {
    if (game.seat !== seat) return settled.abort();
    offer = await currentOffer(game);
    draw();
    // Once it is dealt, an offer cannot lapse.
    if (offer?.round) settled.abort();
  }

  draw();
  checkClosed(game.signal, draw);
  game.signal.addEventListener("abort", () => settled.abort());
  whileInView(POLL_EVERY, settled.signal, check);
  return [news, notes, button];
}

function signInFirst({ id, seat, timeline }, noun) {
  const name = nameOf(timeline.latest.seats[seat].given);
  return [
    h("p", "This browser has your seat in this game, but is not signed in as ", name, "."),
    h("a.button.primary", { href: `#/account/${id}`, "data-key": "sign-in" }, `Sign in for a ${noun}`),
  ];
}
