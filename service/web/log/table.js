// "Check this table": works a league's standings out from the log, and compares them with the screen's.

import { keptGames } from "../game/kept.js";
import { count } from "../game/words.js";
import { h } from "../lib/dom.js";
import { Refusal } from "../net/api.js";
import { firstRows } from "../net/pages.js";
import { Comparison } from "./comparison.js";
import { gameReference } from "./entries.js";
import { Fault, patiently, Unchecked } from "./faults.js";
import { advance } from "./history.js";
import { Ledger } from "./ledger.js";
import { OutcomeView, UNSIGNED } from "./outcome.js";
import { RemoteLog } from "./remote.js";

const MOST_NAMED = 5;
const MOST_KEPT = 100;

/**
 * `view.at` is the time that the screen shows, if it is a past one. `redraw` has the screen load its
 * table again, and gives `[{ rows, hasMore }, ownRow]`. Returns the `element`, and `reset`, which
 * ends the check or takes its verdict away.
 */
export function tableCheck(league, view, redraw, screenSignal) {
  const outcome = new OutcomeView(`league:${league}`, "Could not check this table.", check);
  const button = h("button", { onclick: () => (running ? reset() : check()) });
  const progress = h("progress", { "aria-label": "Reading the results log" });
  let running;

  function showRunning(controller) {
    running?.abort();
    running = controller;
    button.textContent = running ? "Stop the check" : "Check this table";
    progress.hidden = !running;
    progress.removeAttribute("value");
  }

  function reset() {
    showRunning(null);
    outcome.wait();
  }

  async function check() {
    showRunning(new AbortController());
    const { signal } = running;
    outcome.wait(h("p.hint", "Working out this table from the results log…"));
    const scope = { league, ...(view.at && { at: view.at }) };
    const onProgress = (value, max) => Object.assign(progress, { max, value });
    try {
      await outcome.show(() => compare(scope, redraw, onProgress, signal));
    } finally {
      if (!signal.aborted) showRunning(null);
    }
  }

  screenSignal.addEventListener("abort", reset);
  reset();
  return { element: h("div.stack", outcome.element, progress, button), reset };
}

async function compare(scope, redraw, onProgress, signal) {
  const [log, ledger] = [new RemoteLog(signal), new Ledger(scope.league, scope.at)];
  let comparison;
  return patiently(signal, async () => {
    const { checkpoint, key, isGenuine } = await advance(log, () => log.checkpoint());
    await ledger.readTo(log, checkpoint, onProgress);
    comparison?.takeLog(ledger.tallies);
    comparison ??= new Comparison(ledger.tallies);
    comparison.takeStandings(await standings(scope, redraw, signal));
    const differences = comparison.differences();
    if (differences.length) throw faultOf(differences, { ...scope, key: key.text, checkpoint: checkpoint.text });
    return inWords(ledger, comparison, isGenuine);
  });
}

/**
 * The very rows that are on the screen, and then the rest. Were the check to ask for a table of its
 * own, the service could give it the true one and the screen another.
 */
async function standings(scope, redraw, signal) {
  try {
    const [{ rows, hasMore }, own] = await redraw();
    const all = hasMore ? (await firstRows("standings", scope, Number.POSITIVE_INFINITY, signal)).rows : [];
    signal.throwIfAborted();
    const isPinned = own?.rank && !rows.some(({ id }) => id === own.id);
    const rest = all.slice(rows.length).map((row) => (isPinned && row.id === own.id ? own : row));
    return [...rows, ...rest, ...(isPinned && !rest.includes(own) ? [own] : [])];
  } catch (cause) {
    if (!(cause instanceof Refusal)) throw cause;
    throw new Unchecked(`The service said: ${cause.message}`, { cause });
  }
}

function faultOf(differences, evidence) {
  const more = differences.length - MOST_NAMED;
  const details = [
    ...differences.slice(0, MOST_NAMED).map(({ words }) => words),
    ...(more > 0 ? [`${more.toLocaleString("en")} more ${more === 1 ? "differs" : "differ"}.`] : []),
    "A result or a void is in one and not in the other. Just after an upgrade or a restore, either may still be catching up.",
  ];
  const rows = differences.slice(0, MOST_KEPT).map(({ player, shown, logged }) => ({ player, shown, logged }));
  const sentence = "These standings are not the table that the log gives.";
  return new Fault("standings", sentence, { ...evidence, differences: rows }, { mayPass: true, details });
}

function inWords(ledger, { inPlay }, isGenuine) {
  const { counted, voided } = ledger.games;
  const own = keptGames().filter(({ id }) => voided.has(gameReference(id))).length;
  const lead = `These standings are the table that the log gives, from ${count(counted.size, "game")}`;
  const sentences = [
    isGenuine ? `${lead}.` : `${lead}, but ${UNSIGNED}`,
    voided.size && `Rulings leave out ${count(voided.size, "void game")}${own ? `, and you took part in ${own}` : ""}.`,
    inPlay && `The figures of ${count(inPlay, "player")} moved during the check, and are shown within that movement.`,
  ];
  return { isComplete: isGenuine, sentence: sentences.filter(Boolean).join(" ") };
}
