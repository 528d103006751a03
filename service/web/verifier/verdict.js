// An audit's verdict: a heading, and one plain sentence.

import { count, listed, namer } from "./words.js";

const IN_THE_LOG =
  "This very record is in the results log. A later ruling may have voided it, which the service can tell.";

/** Returns `{ tone, heading, sentence }`. The tone is `passed`, `failed` or `open`. */
export function verdictOf(report) {
  const { log } = report;
  if (log && !log.ok) {
    const sentence = `The proof does not show this record to be in the results log. ${log.detail} The record by itself holds.`;
    return { ...headline({ ...report, verdict: "failed" }), sentence };
  }
  const lead = report.preset
    ? "The game's creator chose the cards, so this was no fair deal; the record"
    : "The record";
  const logged = log?.complete ? ` ${IN_THE_LOG}` : "";
  return { ...headline(report), sentence: `${lead} ${finding(report)}${logged}` };
}

function headline({ verdict, preset, signature }) {
  if (verdict === "failed") {
    return { tone: "failed", heading: preset ? "Chosen cards, and failed" : "Failed" };
  }
  if (preset) return { tone: "open", heading: "The creator chose the cards" };
  if (signature.genuine === null) return { tone: "open", heading: "Not fully checked" };
  return verdict === "verified"
    ? { tone: "passed", heading: "Verified" }
    : { tone: "open", heading: "Consistent so far" };
}

function finding(report) {
  if (report.verdict === "failed") {
    const { detail } = report.faults.first;
    return `does not hold: ${detail[0].toLowerCase()}${detail.slice(1)}`;
  }
  const name = namer(report);
  const { result, resignations, playedOut } = report;
  const unsigned = report.signature.genuine === null;
  const holds = `follows the rules${unsigned ? ", but this browser cannot check its signature" : ""}`;
  const story = [
    ...resignations.map((resignation) => leaving(resignation, result, name)),
    result ? outcome(result, name) : "the game had not ended when it was saved",
  ];
  const otherwise = playedOut ? `; had nobody resigned, ${wouldHave(playedOut, name)}` : "";
  return `${holds}: ${story.join(", and ")}${otherwise}.`;
}

function leaving({ seat, reason, round, secret }, result, name) {
  if (reason === "timed_out") {
    return `${name(seat)} ran out of time before the deal, which counts as resigning (not proved)`;
  }
  return `${name(seat)} resigned ${when(round, result)} (${secret ? "proved by their secret" : "not proved"})`;
}

/** A round that a resignation ended before its first flip is not among the game's rounds. */
function when(round, result) {
  if (!round) return "before the deal";
  if (!result || round <= result.rounds) return `in round ${round}`;
  return result.rounds ? `after round ${result.rounds}` : "right after the deal";
}

function outcome({ reason, winner, drawn, rounds }, name) {
  const after = rounds ? ` after ${count(rounds, "round")}` : "";
  if (winner !== null) return `${name(winner)} won${after}`;
  if (drawn.length) return `${listed(drawn.map(name))} drew${after}`;
  if (reason === "cancelled") return "the host cancelled the game before the deal, so nobody won";
  return reason === "expired" ? "the game expired before the deal, so nobody won" : "nobody won";
}

const wouldHave = ({ winner, drawn }, name) =>
  winner === null
    ? `${listed(drawn.map(name))} would have drawn`
    : `${name(winner)} would have won`;
