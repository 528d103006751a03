// The page's own checks of a record: the verifier's, and those of what this browser committed to.
// They have the shape of the service's, and need none of its trust.

import { sleep } from "../lib/time.js";
import { audit } from "../verifier/audit.js";
import { checksOf, failed, open, passed } from "../verifier/checks.js";
import { isUnknownFormat } from "../verifier/input.js";
import { commitmentTo } from "./chain.js";
import { holdsOwnCommitment } from "./resigning.js";

const NOT_OWN_SHARE = "Your share of the shuffle is not the one that this browser chose.";

/** `own` is what this browser kept of the game, or null. `receipt` is the record's, if known. */
export async function verify(id, events, own, signal, receipt) {
  if (!events.length) return [failed("The record has no events.")];
  const format = events[0].data?.format;
  const receipts = own?.receipts ?? [];
  // A game that this browser has receipts for was played in a format that it knows.
  if (isUnknownFormat(format) && !receipts.length) {
    return [open(`This page does not know format ${format}, so it checked nothing. Reload it.`)];
  }
  const report = await audit(
    { game: id, events, receipt },
    { receipts, firstHand: true, rest: () => sleep(0, signal) },
  );
  // A device that only has a player's token made no commitment of its own.
  const ownChecks = own?.token && [
    own.entropy && { name: "own share", ...checkShare(events, own, report) },
    own.openShare && { name: "own share", ...checkOpenShare(events, own) },
    (own.entropy || own.resignSecret) && checkSecret(events, own),
  ];
  return [...checksOf(report), ...(ownChecks || []).filter(Boolean)];
}

function checkOpenShare(events, { seat, openShare, resignSecret }) {
  const why = resignSecret ? "You chose to check in and leave" : "You came by a link";
  const joined = events.find(({ type, data }) => type === "player_joined" && data?.seat === seat);
  return joined?.data.entropy === openShare
    ? open(`Your share of the shuffle is in the record. ${why}, so it was given openly.`)
    : failed(NOT_OWN_SHARE);
}

function checkShare(events, { id, seat, entropy }, { preset }) {
  const own = (type) =>
    events.find((event) => event.type === type && event.data?.seat === seat)?.data;
  const revealed = own("entropy_revealed");
  const committed = own("player_joined")?.commitment === commitmentTo(id, entropy);
  if (!committed || (revealed && revealed.entropy !== entropy)) {
    return failed(NOT_OWN_SHARE);
  }
  if (preset) return open("Your share of the shuffle had no part in the deal.");
  return revealed
    ? passed("Your share of the shuffle is in the record as this browser chose it.")
    : open("Your share of the shuffle has not been revealed.");
}

function checkSecret(events, own) {
  if (!holdsOwnCommitment(events, own)) {
    return failed(
      "Your seat is not tied to this browser's secret, so others could resign for you.",
    );
  }
  return own.resignSecret ? passed("Only this browser's secret can resign your seat.") : null;
}
