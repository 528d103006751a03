// For the verifier's file: whether a saved proof shows this very record to be in the results log.

import { failed, open, passed } from "../verifier/checks.js";
import { quote } from "../verifier/json.js";
import { BadInput } from "../verifier/text.js";
import { bytesOf, entryOf } from "./entries.js";
import { isIncluded } from "./merkle.js";
import { hasSigned, parseKey, parseProof, renamed } from "./notes.js";

const SIGNATURE_BYTES = 64;

/** Undoes what saving or pasting does to line ends and blanks, none of which was signed. */
export function proofIn(text) {
  const lines = text.split(/\r\n?|\n/);
  const proof = parseProof(lines.map((line) => `${line.trim()}\n`).join(""));
  if (proof.checkpoint.signatures.at(-1).bytes.length < SIGNATURE_BYTES) {
    throw new BadInput("it is cut short");
  }
  return proof;
}

/** Takes the key alone, in quotes, or in the whole reply of /v1/log. Null for none. */
export function logKeyIn(text) {
  const key = (/"key"\s*:\s*"([^"]*)"/.exec(text)?.[1] ?? text).replace(/^["'\s]+|["',\s]+$|\s/g, "");
  return key ? parseKey(key) : null;
}

/** Returns a check, like those in verifier/checks.js. `report` is the audit of these events. */
export async function checkProof(report, events, proof, key) {
  if (report.verdict === "failed") {
    return open("The proof was not checked, since the record does not hold.");
  }
  const { index, checkpoint } = proof;
  const { origin, size } = checkpoint;
  if (origin !== key.name) {
    const same = renamed(key, origin);
    const note = (await hasSigned(same, checkpoint)) ? " The same key has signed it, under that name." : "";
    const detail = `The proof is from the origin ${quote(origin)}, and the key is for ${quote(key.name)}.`;
    return { ...failed(detail + note), key: note && same.text };
  }
  const isGenuine = await hasSigned(key, checkpoint);
  if (isGenuine === false) {
    return failed("The proof's checkpoint is not signed by the key that you gave.");
  }
  const entry = entryOf(events);
  if (!entry) {
    return failed("The log has no entry for a record like this, which has not ended or does not count.");
  }
  if (!isIncluded(bytesOf(entry), proof)) {
    return failed(
      `Entry ${index} is not the one that this record gives. Either the proof is for another record, or the log has another result for this one.`,
    );
  }
  return isGenuine
    ? passed(`It is entry ${index} of the ${size.toLocaleString("en")} that ${quote(origin)} has signed.`)
    : open("The proof fits the record, but this browser cannot check the log's signature on it.");
}
