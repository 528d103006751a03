// The audit: every check on one record, and what they add up to.

import { sha256 } from "../lib/sha256.js";
import { checkSignature, weighReceipts } from "./evidence.js";
import { Faults } from "./faults.js";
import { Links } from "./links.js";
import { Referee } from "./referee.js";
import { deal, flip } from "./rules.js";
import { isHash } from "./shapes.js";
import { Table } from "./table.js";
import { namer } from "./words.js";

const MILLISECONDS_BETWEEN_PAINTS = 30;

/**
 * `record` is `{ game, events, receipt }`, and may lack the receipt. `key` must have signed it, if
 * given. `rest(done)` is awaited often, so that the page can paint, or stop the audit by throwing.
 */
export async function audit(record, { receipts, key, firstHand = false, rest }) {
  const { game, events } = record;
  const [faults, pause] = [new Faults(), pacer(rest)];
  const signature = record.receipt ? await checkSignature(record, key, faults) : null;
  const seed = committedSeed(events, faults);

  const links = new Links(game, faults);
  const referee = new Referee(game, seed, faults, (seat) => namer(links)(seat));
  for (const [index, event] of events.entries()) {
    links.follow(index + 1, event);
    referee.follow(index + 1, event, links.time);
    await pause(index / events.length);
  }
  referee.finish(events.length);
  if (seed && events.at(-1).data?.seed !== seed) {
    faults.add(
      "seed",
      events.length,
      "The seed that is revealed is not the one that was promised.",
    );
  }
  const keys = { given: key, record: signature?.key };
  const weighed = await weighReceipts(record, { receipts, keys, firstHand, pause }, faults);

  const { first } = faults;
  const verdict = first ? "failed" : seed ? "verified" : "consistent";
  const steps = referee.steps.slice(0, first && Math.max(0, first.version - 1));
  const resignations = steps.filter(({ data }) => ["resigned", "timed_out"].includes(data.reason));
  const cutShort = verdict === "verified" && resignations.some(({ round }) => round > 0);
  return {
    verdict,
    faults,
    faultyRound: first && referee.steps[first.version - 1]?.data.round,
    result: first ? null : referee.table.result,
    preset: Array.isArray(events[0].data?.hands),
    playedOut: cutShort ? await playOut(referee.table, pause) : null,
    resignations: resignations.map(({ data }) => data),
    receipts: weighed,
    signature,
    givenKey: key,
    firstHand,
    length: events.length,
    names: links.names,
    bots: links.bots,
    erasedNames: links.erasedNames,
    table: referee.table,
    stoppedAt: referee.stoppedAt,
    seed,
    steps,
  };
}

/** An ended game holds its seed twice. If one copy is right, the fault lies with the other. */
function committedSeed(events, faults) {
  const [first, last] = [events[0], events.at(-1)];
  if (last.type !== "game_ended") return null;
  const seed = [last.data?.seed, first.hidden?.seed].find(
    (copy) => isHash(copy) && sha256(copy) === first.data?.commitment,
  );
  if (!seed) faults.add("seed", 1, "The seed is not the one that was promised at the start.");
  return seed ?? null;
}

/** The result had nobody resigned. War has no choices, so it follows from the deal. */
async function playOut({ game, setup, seed, seats }, pause) {
  const table = new Table(game, setup, seed, 0);
  for (const seat of table.seats) seat.share = seats[seat.number].share;
  deal(table);
  while (!table.result) {
    flip(table, table.toFlip[0], "host");
    await pause(1);
  }
  return table.result;
}

function pacer(rest) {
  let rested = performance.now();
  return async (done) => {
    if (performance.now() - rested < MILLISECONDS_BETWEEN_PAINTS) return;
    await rest(done);
    rested = performance.now();
  };
}
