// After a counted game: is this very result in the log, and is that the log which this browser knows?

import { isLinked } from "../game/chain.js";
import { h } from "../lib/dom.js";
import { isUnknownFormat } from "../verifier/input.js";
import { bytesOf, entryOf } from "./entries.js";
import { Fault, patiently, Unchecked } from "./faults.js";
import { advance } from "./history.js";
import { isIncluded } from "./merkle.js";
import { OutcomeView, UNSIGNED } from "./outcome.js";
import { RemoteLog } from "./remote.js";

/**
 * Returns an element that tells how the check goes, or null for a game that the log does not hold.
 * `onProof` is called with the proof and the log's key, once they are known to fit these events.
 */
export function resultCheck(events, signal, onProof = () => {}) {
  const entry = !isUnknownFormat(events[0].data.format) && entryOf(events);
  if (!entry) return null;
  const view = new OutcomeView(events[0].game, "Could not check the results log.", check);

  function check() {
    view.wait(h("p.hint", "Looking for this game in the results log…"));
    return view.show(async () => {
      if (!events.every((event, index) => isLinked(event, events[index - 1]))) {
        throw new Unchecked("This game's events do not match their hashes, which the audit shows.");
      }
      const found = await patiently(signal, () => prove(events[0].game, entry, signal));
      onProof(found.proof, found.key);
      return inWords(found);
    });
  }

  check();
  return view.element;
}

async function prove(game, entry, signal) {
  const log = new RemoteLog(signal);
  let proof;
  const trust = await advance(log, async () => {
    proof = await log.proof(game);
    return proof?.checkpoint ?? log.checkpoint();
  });
  const evidence = { game, entry, key: trust.key.text };
  if (!proof) {
    const sentence = "This game is not in the results log, which should have it within 5 seconds.";
    const details = ["A service in trouble can be late. If the game does not come, its result was left out."];
    const missing = { ...evidence, checkpoint: trust.checkpoint.text };
    throw new Fault("missing", sentence, missing, { mayPass: true, details });
  }
  if (!isIncluded(bytesOf(entry), proof)) {
    const sentence = "The service's proof does not fit this game as it was played.";
    const details = ["Either the proof is for another game, or the log has another result for this one."];
    throw new Fault("log", sentence, { ...evidence, proof: proof.text }, { details });
  }
  return { ...trust, proof };
}

function inWords({ isFirst, isGenuine }) {
  const history = isFirst
    ? "which this browser has not seen before"
    : "which has only grown since this browser last saw it";
  const sentence = `This game is in the public results log, ${history}`;
  return { isComplete: isGenuine, sentence: isGenuine ? `${sentence}.` : `${sentence}, but ${UNSIGNED}` };
}
