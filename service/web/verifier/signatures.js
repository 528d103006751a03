// Ed25519 by WebCrypto, which old browsers lack, and so does every page on plain HTTP.

import { isReceipt } from "./shapes.js";

const ED25519 = { name: "Ed25519" };
const BASE_POINT = `58${"66".repeat(31)}`;

const bytes = (hex) => Uint8Array.from(hex.match(/../g), (pair) => Number.parseInt(pair, 16));
const importKey = (key) => crypto.subtle.importKey("raw", key, ED25519, false, ["verify"]);

/** True or false, or null if this browser cannot tell. */
export async function isGenuine(receipt) {
  if (!isReceipt(receipt)) return false;
  const { game, version, hash, key, signature } = receipt;
  if (!/^[0-9a-f]{64}$/i.test(key) || !/^[0-9a-f]{128}$/i.test(signature)) return false;
  return isSigned(bytes(key), bytes(signature), `war-receipt-v1:${game}:${version}:${hash}`);
}

/** The same for any text. The key and the signature are bytes. */
export async function isSigned(key, signature, text) {
  const signed = new TextEncoder().encode(text);
  try {
    return await crypto.subtle.verify(ED25519, await importKey(key), signature, signed);
  } catch {
    return (await acceptsAGoodKey()) ? false : null;
  }
}

async function acceptsAGoodKey() {
  try {
    return Boolean(await importKey(bytes(BASE_POINT)));
  } catch {
    return false;
  }
}
