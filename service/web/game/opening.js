// From a full table to the deal. The players' pages deal, except in a tournament's match.

import { report } from "../lib/notices.js";
import { sleep } from "../lib/time.js";
import { commitmentTo, isLinked, vouchesFor } from "./chain.js";
import { statusOf, waitingFor } from "./fold.js";
import { keepReceipt, kept } from "./kept.js";
import { holdsOwnCommitment } from "./resigning.js";

const STAND_IN_AFTER = 5000;

export async function revealAndDeal(game) {
  const { timeline } = game;
  const ready = () => statusOf(timeline.latest) === "ready";

  await game.until(() => statusOf(timeline.latest) !== "open" && game.seat !== null);
  // A device that cannot work out the seat's entropy leaves the reveal to the one that took the seat.
  if (ready() && waitingFor(timeline.latest).includes(game.seat) && kept(game.id).entropy) {
    const receipt = receiptForFullTable(game);
    if (!receipt) {
      report(
        "The service's receipts do not match this table, so your share of the shuffle stays secret.",
      );
      return;
    }
    keepReceipt(receipt, { pin: true });
    await game.act({ type: "reveal", entropy: kept(game.id).entropy });
  }

  // The service deals a match, and only if that has not been forfeited.
  if (kept(game.id)?.tournament) return;
  await game.until(() => !ready() || !waitingFor(timeline.latest).length);
  // Whoever revealed last deals, so that pages do not race. The others stand in if that one is gone.
  const dealer = timeline.event(timeline.length).data.seat;
  if (ready() && dealer !== game.seat) await sleep(STAND_IN_AFTER + 1000 * game.seat, game.signal);
  if (ready()) await game.act({ type: "deal" });
}

// Without one, the operator could learn the entropy and then seat somebody else to steer the deal.
function receiptForFullTable({ id, seat, timeline: { events, latest } }) {
  const { receipts, entropy } = kept(id);
  const lastJoin = events.findLast((event) => event.type === "player_joined");
  const sound =
    events.every((event, index) => isLinked(event, events[index - 1])) &&
    latest.seats[seat].joined.commitment === commitmentTo(id, entropy) &&
    holdsOwnCommitment(events, kept(id)) &&
    receipts.every((receipt) => receipt.version > events.length || vouchesFor(receipt, events));
  return sound && receipts.find((r) => r.version >= lastJoin.version && vouchesFor(r, events));
}
