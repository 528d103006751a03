// An audit's checks in plain words, each as `{ name, ok, complete, detail }`, and with the `key`
// that it speaks of, if any. Only a check that was made in full, and that speaks for the game, is
// complete.

import { count, listed, namer } from "./words.js";

export const passed = (detail) => ({ ok: true, complete: true, detail });
export const failed = (detail) => ({ ok: false, complete: true, detail });
export const open = (detail) => ({ ok: true, complete: false, detail });

const PRESET = "The game's creator chose the cards, so the deal was no shuffle.";
const SET_ASIDE = { forged: "with a signature that is not valid", other_game: "for another game" };

const CHECKS = {
  versions: ({ length }) => passed(`No event is missing between 1 and ${length}.`),
  chain: () => passed("Each event is tied by its hash to all the events before it."),
  times: () => passed("Time never goes back."),
  names,
  seed,
  entropy: shares,
  shuffles,
  hidden: (report) =>
    unfinished(report, "The face-down cards", true) ??
    passed("Every face-down card is the one that had to lie there."),
  rules: (report) =>
    unfinished(report, "The rules") ??
    passed("Every move follows the rules, and the clock never acted early."),
  resignations,
  signature,
  receipts,
  log: ({ log }) => log,
};

export function checksOf(report) {
  return Object.entries(CHECKS).flatMap(([name, check]) => {
    const fault = report.faults.get(name);
    const found = fault ? { ...failed(fault.detail), key: fault.key } : check(report);
    return found ? [{ name, ...found }] : [];
  });
}

function unfinished({ stoppedAt, seed }, subject, needsSeed = false) {
  if (stoppedAt) return open(`${subject} could not be checked from event ${stoppedAt} on.`);
  if (needsSeed && !seed) return open(`${subject} can be checked only once the game has ended.`);
  return null;
}

function names({ names, erasedNames }) {
  if (erasedNames) return open(`${count(erasedNames, "erased name")} could not be checked.`);
  return names.size ? passed("Each name is the one that its player joined with.") : null;
}

// A seed and shares that are in order do not make chosen hands fair, so they get no line there.
function seed({ seed, preset }) {
  if (preset) return null;
  const subject = "The seed, a secret number behind every shuffle,";
  return seed
    ? passed(`${subject} is the one that was promised before anybody joined.`)
    : open(`${subject} stays secret until the game ends.`);
}

function shares(report) {
  if (report.preset) return null;
  if (report.stoppedAt) return unfinished(report, "The players' shares of the shuffle");
  const { seats } = report.table;
  if (seats.every((seat) => seat.share === null)) {
    return open("No player's share is in the shuffle, so the service could have chosen it.");
  }
  return seats.some((seat) => seat.share !== null && seat.joined.commitment)
    ? passed("Each share of the shuffle that was revealed is the one that its player promised.")
    : open("Shares of the shuffle were given openly, so whoever knew the seed could answer them.");
}

function shuffles(report) {
  if (report.preset) return open(PRESET);
  if (report.result && !report.table.round) return open("No cards were dealt.");
  return (
    unfinished(report, "The shuffles", true) ??
    passed("The deal and every reshuffle come out the same when worked out again.")
  );
}

function resignations(report) {
  if (report.verdict === "failed") return null;
  if (!report.resignations.length) return passed("Nobody resigned.");
  const who = (list) => listed(list.map(({ seat }) => namer(report)(seat)));
  const unproved = report.resignations.filter(({ secret }) => !secret);
  return unproved.length
    ? open(
        `Nothing proves that ${who(unproved)} chose to leave: the service could have made it up.`,
      )
    : passed(`A secret proves that ${who(report.resignations)} chose to resign, though not when.`);
}

function signature({ signature, givenKey, firstHand, receipts, faults }) {
  if (!signature) return open("The record came with no signature, so none was checked.");
  if (signature.genuine === null) {
    return open("This browser cannot check signatures here, so none was checked.");
  }
  if (faults.has("chain")) return open("The signature does not cover events that were changed.");
  if (givenKey) return passed("The record is signed by the key that you gave.");
  if (firstHand && receipts.some(({ signer }) => signer === "record")) {
    return passed("The record is signed by the same key as your receipts.");
  }
  const detail = "The record is signed, but whose key this is was not checked.";
  return { ...open(detail), key: signature.key };
}

function receipts({ receipts, faults, firstHand }) {
  const having = (wanted) => receipts.filter(({ status }) => status === wanted);
  const notes = Object.entries(SET_ASIDE)
    .filter(([status]) => having(status).length)
    .map(([status, why]) => ` Set aside: ${count(having(status).length, "receipt")} ${why}.`)
    .join("");
  const matching = having("matches");
  const sound = matching.filter(({ signer }) => firstHand || signer);
  if (sound.length && !faults.size) {
    const newest = sound.reduce((most, { version }) => Math.max(most, version), 0);
    const kept = count(sound.length, "kept receipt");
    return passed(`The record matches ${kept}, up to event ${newest}.${notes}`);
  }
  return open(whyNoTick(matching, faults) + notes);
}

function whyNoTick(matching, faults) {
  if (!matching.length) {
    return "No receipt was checked, so a record that was rewritten whole would not show.";
  }
  if (faults.size) return "Kept receipts cannot vouch for a record that fails another check.";
  return matching[0].genuine === null
    ? "The receipts match the record, but their signatures were not checked."
    : "The receipts that match are signed by another key, which anyone could have made.";
}
