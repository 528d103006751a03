// The hashes that the page works out for itself, so that it need not take the service's word.

import { sha256 } from "../lib/sha256.js";
import { hashOf } from "../verifier/links.js";

export const isLinked = (event, previous) => hashOf(event, previous) === event.hash;

export const vouchesFor = (receipt, events) => events[receipt.version - 1]?.hash === receipt.hash;

export const commitmentTo = (id, entropy) => sha256(`${id}:${entropy}`);
