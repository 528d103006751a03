// The log's Merkle tree, as RFC 6962 defines it. Hashes are bytes.

import { sha256Bytes } from "../lib/sha256.js";

const [LEAF, NODE] = [0, 1];

function hashOf(kind, first, second = []) {
  const bytes = new Uint8Array(1 + first.length + second.length);
  bytes[0] = kind;
  bytes.set(first, 1);
  bytes.set(second, 1 + first.length);
  return sha256Bytes(bytes);
}

export const leafHash = (entry) => hashOf(LEAF, entry);

export const nodeHash = (left, right) => hashOf(NODE, left, right);

export const isSameHash = (one, other) => one.every((byte, index) => byte === other[index]);

/** How many of a subtree's leaves are in its left half: the largest power of two below `size`. */
export function leftSize(size) {
  let power = 1;
  while (power * 2 < size) power *= 2;
  return power;
}

/** Whether the proof's hashes lead from this entry, at the proof's index, to its checkpoint's root. */
export function isIncluded(entry, { index, hashes, checkpoint }) {
  const isRightChild = [];
  for (let [place, size] = [index, checkpoint.size]; size > 1; ) {
    const left = leftSize(size);
    isRightChild.unshift(place >= left);
    [place, size] = place >= left ? [place - left, size - left] : [place, left];
  }
  if (index >= checkpoint.size || hashes.length !== isRightChild.length) return false;
  const climb = (hash, sibling, level) =>
    isRightChild[level] ? nodeHash(sibling, hash) : nodeHash(hash, sibling);
  return isSameHash(hashes.reduce(climb, leafHash(entry)), checkpoint.root);
}

/**
 * Works out the roots at two sizes from the same subtrees, so that if both are the signed ones, the
 * larger tree begins with the smaller. `subtree(start, end)` gives the root of those leaves.
 */
export async function rootsAt(oldSize, size, subtree, start = 0) {
  if (oldSize === size) {
    const root = await subtree(start, size);
    return { oldRoot: root, root };
  }
  const middle = start + leftSize(size - start);
  if (oldSize <= middle) {
    const { oldRoot, root } = await rootsAt(oldSize, middle, subtree, start);
    return { oldRoot, root: nodeHash(root, await subtree(middle, size)) };
  }
  const left = await subtree(start, middle);
  const { oldRoot, root } = await rootsAt(oldSize, size, subtree, middle);
  return { oldRoot: nodeHash(left, oldRoot), root: nodeHash(left, root) };
}

/** A tree that leaves are added to. It keeps only the roots of its largest complete subtrees. */
export class GrowingTree {
  size = 0;
  #peaks = [];

  add(leaf) {
    let hash = leaf;
    for (let count = this.size++; count % 2 === 1; count = (count - 1) / 2) {
      hash = nodeHash(this.#peaks.pop(), hash);
    }
    this.#peaks.push(hash);
  }

  get root() {
    if (!this.size) return sha256Bytes(new Uint8Array());
    return this.#peaks.reduceRight((right, left) => nodeHash(left, right));
  }
}
