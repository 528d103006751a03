// What was signed, set against the record: its own signature, and the receipts that players kept.

import { isGenuine } from "./signatures.js";

const SIGNERS = {
  given: "signed by the key that you gave",
  record: "signed by the record's own key",
};

/** Returns `{ key, genuine }`, where `genuine` is null if this browser cannot tell. */
export async function checkSignature({ game, events, receipt }, givenKey, faults) {
  const [genuine, length] = [await isGenuine(receipt), events.length];
  if (genuine === false) {
    faults.add("signature", length, "The signature on the record is not valid.");
    return { key: null, genuine };
  }
  const { version, hash } = receipt;
  const key = receipt.key.toLowerCase();
  if (givenKey && key !== givenKey) {
    faults.add("signature", length, "The record's key is not the one that you gave.", key);
  } else if (receipt.game !== game || version !== length || hash !== events.at(-1).hash) {
    const from = version === length ? length : Math.max(1, Math.min(version, length) + 1);
    faults.add("signature", from, `The record does not end as it was signed, at event ${version}.`);
  }
  return { key, genuine };
}

/**
 * Returns `{ version, status, genuine, signer, key }` for each receipt. With `firstHand`, this
 * browser took the receipts itself, so their hashes count whatever their signatures are worth.
 */
export async function weighReceipts(record, { receipts, keys, firstHand, pause }, faults) {
  const weighed = [];
  for (const receipt of receipts) {
    const genuine = await isGenuine(receipt);
    const key = genuine ? receipt.key.toLowerCase() : null;
    const signer = key && Object.keys(SIGNERS).find((name) => keys[name] === key);
    const status = genuine === false && !firstHand ? "forged" : compare(receipt, record);
    weighed.push({ version: receipt.version, status, genuine, signer, key });
    await pause(1);
  }

  const conflicts = weighed.filter(({ status }) => status === "conflicts");
  const [first] = conflicts.sort((one, other) => one.version - other.version);
  if (first) {
    const { length } = record.events;
    const cut = first.version > length ? `, by stopping at event ${length}` : "";
    const detail = `The record contradicts the receipt for event ${first.version}, ${signedBy(first)}${cut}.`;
    faults.add("receipts", Math.min(first.version, length + 1), detail, first.key);
  }
  return weighed;
}

function compare(receipt, { game, events }) {
  if (receipt.game !== game) return "other_game";
  return events[receipt.version - 1]?.hash === receipt.hash ? "matches" : "conflicts";
}

function signedBy({ genuine, signer }) {
  if (genuine === null) return "whose signature this browser cannot check";
  if (!genuine) return "whose signature is not valid";
  return `which is ${SIGNERS[signer] ?? "signed by another key, which anyone could have made"}`;
}
