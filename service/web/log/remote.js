// The results log as the service gives it, in C2SP tlog-tiles. Nothing here is believed yet.
// A request is not repeated, as it is in net/api.js: a check has to end, and say what became of it.

import { BadInput } from "../verifier/text.js";
import { Fault, Unchecked } from "./faults.js";
import { GrowingTree, leftSize, nodeHash } from "./merkle.js";
import { parseCheckpoint, parseKey, parseProof } from "./notes.js";

const WIDTH = 256;
const HASH_BYTES = 32;
const BUNDLES_AHEAD = 4;
const TIMEOUT = 30_000;
const [TEXT, JSON_TEXT, BYTES] = ["text/plain", "application/json", "application/octet-stream"];

const decoder = new TextDecoder();

export class RemoteLog {
  #signal;

  constructor(signal) {
    this.#signal = signal;
  }

  /** Returns the `key` that the service names, and its `earlier` origins. */
  about() {
    return this.#read("/log", JSON_TEXT, (text) => {
      const { key, earlier } = JSON.parse(text);
      return { key: parseKey(key), earlier };
    });
  }

  checkpoint() {
    return this.#read("/log/checkpoint", TEXT, parseCheckpoint);
  }

  /** Null if the service says that it has none. */
  proof(game) {
    return this.#read(`/games/${game}/proof`, TEXT, parseProof, "proof_not_found");
  }

  /** Returns a function that gives the root of the leaves from `start` to `end`, from the tiles. */
  subtrees(checkpoint) {
    const tiles = new Map();
    const subtree = async (start, end) => {
      // Tiles hold only complete subtrees, whose sizes are powers of two.
      if (leftSize(end - start + 1) !== end - start) {
        const middle = start + leftSize(end - start);
        return nodeHash(await subtree(start, middle), await subtree(middle, end));
      }
      // Each hash in a tile stands for WIDTH hashes of the level below.
      let [level, first, count, length] = [0, start, end - start, checkpoint.size];
      for (; count >= WIDTH; level++) {
        [first, count, length] = [first / WIDTH, count / WIDTH, Math.floor(length / WIDTH)];
      }
      const path = pathOf(level, Math.floor(first / WIDTH), length);
      if (!tiles.has(path)) tiles.set(path, await this.#tile(path, checkpoint));
      const tree = new GrowingTree();
      for (let place = first % WIDTH; tree.size < count; place++) {
        tree.add(tiles.get(path).subarray(place * HASH_BYTES, (place + 1) * HASH_BYTES));
      }
      return tree.root;
    };
    return subtree;
  }

  /** Yields the entries from `start` on, a bundle at a time, while the next few are on their way. */
  async *entries(start, checkpoint) {
    const coming = [];
    for (let first = start; first < checkpoint.size; first += WIDTH - (first % WIDTH)) {
      const bundle = this.#tile(pathOf("entries", Math.floor(first / WIDTH), checkpoint.size), checkpoint);
      coming.push(bundle.then((bytes) => unbundled(bytes).slice(first % WIDTH)));
      // A bundle's failure is thrown when it is awaited. Until then it must not count as unhandled.
      coming.at(-1).catch(() => {});
      if (coming.length > BUNDLES_AHEAD) yield await coming.shift();
    }
    yield* coming;
  }

  async #tile(path, checkpoint) {
    // With the origin in the address, no cache answers with an earlier origin's tile.
    const address = `/log/tile/${path}?${new URLSearchParams({ origin: checkpoint.origin })}`;
    const bytes = await this.#bytes(address, BYTES, "tile_not_found");
    if (bytes) return bytes;
    // The origin may have changed a moment ago, which the next try will tell.
    const sentence = `The service has signed for the tile ${path} of its log, and does not give it.`;
    throw new Fault("entries", sentence, { checkpoint: checkpoint.text }, { mayPass: true });
  }

  async #read(path, type, parse, absence) {
    const bytes = await this.#bytes(path, type, absence);
    try {
      return bytes && parse(decoder.decode(bytes));
    } catch (cause) {
      if (!(cause instanceof BadInput || cause instanceof SyntaxError)) throw cause;
      throw new Unchecked(`The service's answer cannot be read: ${cause.message}.`, { cause });
    }
  }

  /** Null if the refusal's code is `absence`. The type tells a proxy's page from the service's word. */
  async #bytes(path, type, absence) {
    let response;
    let bytes;
    try {
      const cache = type === BYTES ? "default" : "no-store";
      response = await fetch(`/v1${path}`, { cache, signal: AbortSignal.timeout(TIMEOUT) });
      bytes = new Uint8Array(await response.arrayBuffer());
    } catch (cause) {
      throw new Unchecked("The service could not be reached.", { cause });
    } finally {
      this.#signal.throwIfAborted();
    }
    const given = response.headers.get("Content-Type") ?? "";
    if (response.ok && given.startsWith(type)) return bytes;
    if (!given.startsWith("application/problem+json")) {
      throw new Unchecked(`Something other than the log answered, with status ${response.status}.`);
    }
    const { code, detail } = JSON.parse(decoder.decode(bytes));
    if (code === absence) return null;
    throw new Unchecked(`The service said: ${detail}`);
  }
}

/** `length` is the number of hashes at that level, or of entries. */
function pathOf(level, number, length) {
  const groups = number.toLocaleString("en").split(",").map((group) => group.padStart(3, "0"));
  const name = groups.map((group, index) => (index < groups.length - 1 ? `x${group}` : group));
  const width = length - number * WIDTH;
  return `${level}/${name.join("/")}${width < WIDTH ? `.p/${width}` : ""}`;
}

/** Each entry follows its length, in two bytes. A bundle that is cut short will not lead to the root. */
function unbundled(bytes) {
  const entries = [];
  for (let end = 0; end + 2 <= bytes.length; ) {
    const start = end + 2;
    end = start + bytes[end] * 256 + bytes[end + 1];
    entries.push(bytes.subarray(start, end));
  }
  return entries;
}
