// Holds the log to what this browser has seen of it: the newest checkpoint, and the keys that signed
// it. The first key is taken on trust, and a later one only from a checkpoint that an earlier has signed.

import { load, remove, save } from "../lib/storage.js";
import { quote } from "../verifier/json.js";
import { BadInput } from "../verifier/text.js";
import { Fault, Unchecked } from "./faults.js";
import { isSameHash, rootsAt } from "./merkle.js";
import { hasSigned, parseCheckpoint, parseKey, renamed } from "./notes.js";

const SEEN = "log:seen";

const entriesInWords = (size) =>
  size === 1 ? "1 entry" : `${size.toLocaleString("en")} entries`;

/**
 * Checks the checkpoint that `fetchCheckpoint` gives, and keeps it in place of the last one.
 * Returns `{ checkpoint, key, isFirst, isGenuine }`. `isGenuine` is null if this browser cannot tell.
 */
export async function advance(log, fetchCheckpoint) {
  // Read first. Otherwise another tab could keep a newer one meanwhile, which would look like a rollback.
  const seen = lastSeen();
  const checkpoint = await fetchCheckpoint();
  const about = await log.about();
  if (seen && seen.checkpoint.origin !== checkpoint.origin) {
    throw await newOrigin(log, seen, checkpoint, about);
  }
  const trusted = await signers(seen?.keys ?? [about.key], checkpoint);
  if (!trusted.length) throw unsigned(seen, checkpoint);
  if (seen) await requireExtends(log, seen, checkpoint);

  const [key] = trusted;
  const isGenuine = await hasSigned(key, checkpoint);
  const keys = [...trusted, ...(await signers([about.key], checkpoint))].map(({ text }) => text);
  if (lastSeen()?.checkpoint.text !== seen?.checkpoint.text) {
    throw new Unchecked("Another tab was checking it too.", { mayPass: true });
  }
  save(SEEN, { checkpoint: checkpoint.text, keys: [...new Set(keys)] });
  return { checkpoint, key, isFirst: !seen, isGenuine };
}

/** Lets the next check begin anew, unless another tab has done so since this fault was found. */
export function forgetSeen({ evidence }) {
  if (lastSeen()?.checkpoint.text === evidence.seen) remove(SEEN);
}

function lastSeen() {
  const kept = load(SEEN);
  if (!Array.isArray(kept?.keys)) return null;
  try {
    return { checkpoint: parseCheckpoint(kept.checkpoint), keys: kept.keys.map(parseKey) };
  } catch (error) {
    // What was kept is damaged. The check then says that it had nothing to compare with.
    if (error instanceof BadInput) return null;
    throw error;
  }
}

async function signers(keys, checkpoint) {
  const verdicts = await Promise.all(keys.map((key) => hasSigned(key, checkpoint)));
  return keys.filter((_, index) => verdicts[index] !== false);
}

function evidenceOf({ checkpoint: earlier, keys }, checkpoint) {
  return { key: keys[0].text, seen: earlier.text, checkpoint: checkpoint.text };
}

/** A key is named a moment before it first signs, so a browser with no other key waits for that. */
function unsigned(seen, checkpoint) {
  if (!seen) {
    const sentence = "The results log is not signed by the key that the service names.";
    return new Fault("signature", sentence, { checkpoint: checkpoint.text }, { mayPass: true });
  }
  const sentence = "The results log is not signed by a key that this browser trusts.";
  const details = ["A key stops signing after eight newer ones have been made. Ask the operator whether that is why."];
  return new Fault("signature", sentence, evidenceOf(seen, checkpoint), { details });
}

async function requireExtends(log, seen, checkpoint) {
  const [earlier, evidence] = [seen.checkpoint, evidenceOf(seen, checkpoint)];
  const had = entriesInWords(earlier.size);
  if (checkpoint.size < earlier.size) {
    // A cache may hold a checkpoint for a few seconds.
    const sentence = `The results log was rolled back: it had ${had}, and now has ${checkpoint.size.toLocaleString("en")}.`;
    throw new Fault("history", sentence, evidence, { mayPass: true });
  }
  if (!earlier.size) return;
  const { oldRoot, root } =
    earlier.size === checkpoint.size
      ? { oldRoot: checkpoint.root, root: checkpoint.root }
      : await rootsAt(earlier.size, checkpoint.size, log.subtrees(checkpoint));
  if (!isSameHash(checkpoint.root, root)) {
    const sentence = "The hashes that the service gives are not those that it has signed for.";
    throw new Fault("entries", sentence, evidence);
  }
  if (!isSameHash(earlier.root, oldRoot)) {
    const sentence = `The results log was rewritten: it no longer begins with the ${had} that this browser saw.`;
    throw new Fault("history", sentence, evidence);
  }
}

/** An honest restore looks like this, and so does a cheat. So it is explained, and the user decides. */
async function newOrigin(log, seen, checkpoint, { earlier }) {
  const [before, now] = [seen.checkpoint.origin, checkpoint.origin];
  const isListed = earlier.includes(before);
  const isSigned = (await signers(seen.keys.map((key) => renamed(key, now)), checkpoint)).length > 0;
  let loss;
  try {
    await requireExtends(log, seen, checkpoint);
  } catch (error) {
    if (!(error instanceof Fault)) throw error;
    loss = error.message;
  }
  const details = [
    `It was ${quote(before)}, and is now ${quote(now)}.`,
    isListed
      ? "The service lists the old origin as an earlier one. A restore, a failover or a new name does that. Ask the operator why."
      : "The service does not list the old origin as an earlier one.",
    ...(isSigned ? [] : ["No key that this browser trusts has signed it."]),
    loss ?? `It still begins with the ${entriesInWords(seen.checkpoint.size)} that this browser saw.`,
  ];
  const sentence = "The results log has changed its origin, the name that it signs under.";
  const isHarmless = isListed && isSigned && !loss;
  return new Fault("origin", sentence, evidenceOf(seen, checkpoint), { details, isHarmless });
}
