// The page's own checks of a record. They have the shape of the service's, and need none of its trust.

import { sha256 } from "../lib/sha256.js";
import { sleep } from "../lib/time.js";
import { commitmentTo, isLinked, vouchesFor } from "./chain.js";
import { forgedResignation, holdsOwnCommitment } from "./resigning.js";
import { count } from "./words.js";

const HASHES_BETWEEN_PAINTS = 2000;

const passed = (detail) => ({ ok: true, complete: true, detail });
const failed = (detail) => ({ ok: false, complete: true, detail });
const open = (detail) => ({ ok: true, complete: false, detail });

/** `own` is what this browser kept of the game, or null. */
export async function verify(id, events, own, signal) {
  return [
    await checkChain(id, events, signal),
    checkReceipts(events, own?.receipts ?? []),
    checkSeed(events),
    ...(own?.token ? [checkEntropy(events, own)] : []),
    ...checkResignations(id, events, own),
  ];
}

async function checkChain(id, events, signal) {
  for (const [index, event] of events.entries()) {
    if (event.game !== id || event.version !== index + 1 || !isLinked(event, events[index - 1])) {
      return failed(`Event ${index + 1} does not match its hash.`);
    }
    if (event.version % HASHES_BETWEEN_PAINTS === 0) await sleep(0, signal);
  }
  return passed(`The hashes of ${count(events.length, "event")} come out the same here.`);
}

function checkReceipts(events, receipts) {
  if (!receipts.length) return open("This browser kept no receipts, because it did not play.");
  const contradicted = receipts.find((receipt) => !vouchesFor(receipt, events));
  if (contradicted) {
    return failed(
      `The record contradicts the receipt that was kept for event ${contradicted.version}.`,
    );
  }
  const newest = receipts.at(-1).version;
  return passed(
    `The record matches ${count(receipts.length, "kept receipt")}, up to event ${newest}.`,
  );
}

function checkSeed(events) {
  const last = events.at(-1);
  if (last.type !== "game_ended") return open("The seed stays secret until the game ends.");
  return sha256(last.data.seed) === events[0].data.commitment
    ? passed("The seed is the one that was promised before anybody joined.")
    : failed("The seed is not the one that was promised before anybody joined.");
}

function checkEntropy(events, { id, seat, entropy }) {
  const own = (type) =>
    events.find((event) => event.type === type && event.data.seat === seat)?.data;
  const revealed = own("entropy_revealed");
  const committed = own("player_joined")?.commitment === commitmentTo(id, entropy);
  if (!committed || (revealed && revealed.entropy !== entropy)) {
    return failed("Your share of the shuffle is not the one that this browser chose.");
  }
  return revealed
    ? passed("Your share of the shuffle is in the record as this browser chose it.")
    : open("Your share of the shuffle has not been revealed.");
}

function checkResignations(id, events, own) {
  const forged = forgedResignation(id, events);
  if (forged !== null) return [failed(`Seat ${forged} is shown as resigning, without its secret.`)];
  if (!own?.token) return [];
  if (!holdsOwnCommitment(events, own)) {
    return [failed("Your seat is not tied to this browser's secret, so others could resign for you.")];
  }
  return own.resignSecret ? [passed("Only this browser's secret can resign your seat.")] : [];
}
