// The results log's keys, checkpoints and proofs as text: C2SP signed-note, tlog-checkpoint and
// tlog-proof. Each `parse` throws BadInput.

import { sha256Bytes } from "../lib/sha256.js";
import { isSigned } from "../verifier/signatures.js";
import { BadInput } from "../verifier/text.js";

const ED25519 = 1;
const ID_BYTES = 4;
const PROOF_HEADER = "c2sp.org/tlog-proof@v1";

const NAME = String.raw`[^\s+]+`;
const HASH = "[A-Za-z0-9+/]{43}=";
// With more digits, a number would not be exact in JavaScript.
const NUMBER = "0|[1-9][0-9]{0,14}";
const BASE64 = "(?:[A-Za-z0-9+/]{4})+(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?";
const KEY = new RegExp(`^(${NAME})[+]([0-9a-fA-F]{8})[+]([A-Za-z0-9+/]{44})$`);
const NOTE = new RegExp(`^((${NAME})\n(${NUMBER})\n(${HASH})\n)\n((?:— ${NAME} ${BASE64}\n){1,100})$`);
const PROOF = new RegExp(`^(?:extra \\S*\n)?index (${NUMBER})\n((?:${HASH}\n){0,63})\n(.*)$`, "s");

const encoder = new TextEncoder();
const fromBase64 = (text) => Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
const toHex = (bytes) => Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");

/** Returns `{ text, name, publicKey }`. */
export function parseKey(text) {
  const [, name, id, encoded] = KEY.exec(text) ?? [];
  if (!name) throw new BadInput("a key is a name, +, 8 hex digits, + and 44 characters of base64");
  const typed = fromBase64(encoded);
  if (typed[0] !== ED25519) throw new BadInput("it is not the Ed25519 key of a log");
  const key = { text, name, publicKey: typed.slice(1) };
  if (idOf(key) !== id.toLowerCase()) {
    throw new BadInput("its parts do not fit together, so one of them is mistyped");
  }
  return key;
}

/** The same Ed25519 key under another name, as the log has it after a change of origin. */
export function renamed(key, name) {
  const encoded = btoa(String.fromCharCode(ED25519, ...key.publicKey));
  return parseKey(`${name}+${idOf({ ...key, name })}+${encoded}`);
}

function idOf({ name, publicKey }) {
  const named = Uint8Array.of(...encoder.encode(`${name}\n`), ED25519, ...publicKey);
  return toHex(sha256Bytes(named).slice(0, ID_BYTES));
}

/** Returns `{ text, origin, size, root }`, with the `signed` lines and their `signatures`. */
export function parseCheckpoint(text) {
  const [, signed, origin, size, root, lines] = NOTE.exec(text) ?? [];
  if (!signed) {
    throw new BadInput("a checkpoint has an origin, a size, a hash, an empty line and signatures");
  }
  const signatures = [...lines.matchAll(/— (\S+) (\S+)/g)].map(([, name, encoded]) => {
    const bytes = fromBase64(encoded);
    return { name, id: toHex(bytes.slice(0, ID_BYTES)), bytes: bytes.slice(ID_BYTES) };
  });
  return { text, origin, size: Number(size), root: fromBase64(root), signed, signatures };
}

/** True or false. Null if the checkpoint has a line by this key that this browser cannot check. */
export async function hasSigned(key, { origin, signed, signatures }) {
  const signature = signatures.find(({ name, id }) => name === key.name && id === idOf(key));
  if (!signature || origin !== key.name) return false;
  return isSigned(key.publicKey, signature.bytes, signed);
}

export const looksLikeProof = (text) => text.startsWith("c2sp.org/tlog-proof");

/** Returns `{ text, index, hashes, checkpoint }`. */
export function parseProof(text) {
  if (!text.startsWith(`${PROOF_HEADER}\n`)) {
    throw new BadInput(`a proof begins with the line ${PROOF_HEADER}`);
  }
  const [, index, lines, checkpoint] = PROOF.exec(text.slice(PROOF_HEADER.length + 1)) ?? [];
  if (!index) throw new BadInput("a proof has an index, hashes, an empty line and a checkpoint");
  const hashes = (lines.match(/\S+/g) ?? []).map(fromBase64);
  return { text, index: Number(index), hashes, checkpoint: parseCheckpoint(checkpoint) };
}
