"""The Merkle tree of RFC 6962, as pure functions.

A proof is a list of subtrees' roots. The functions here say which subtrees, each as the range of
entries that it covers, so they need to know nothing of where hashes are stored.
"""

from collections.abc import Sequence
from hashlib import sha256

HASH_SIZE = 32


def leaf_hash(entry: bytes) -> bytes:
    return sha256(b"\x00" + entry).digest()


def node_hash(left: bytes, right: bytes) -> bytes:
    return sha256(b"\x01" + left + right).digest()


def root_of(hashes: bytes) -> bytes:
    """Returns the root above a row of hashes that lie end to end.

    Each pass hashes neighbours in pairs, and a last hash with no neighbour moves up as it is.
    """
    pair = 2 * HASH_SIZE
    while len(hashes) > HASH_SIZE:
        paired = len(hashes) - len(hashes) % pair
        above = [sha256(b"\x01" + hashes[at : at + pair]).digest() for at in range(0, paired, pair)]
        hashes = b"".join(above) + hashes[paired:]
    return hashes or sha256().digest()


def inclusion_path(index: int, size: int) -> list[range]:
    """Returns the subtrees that prove an entry to be in a tree: its siblings, from the leaf up."""
    path, subtree = [], range(size)
    while len(subtree) > 1:
        left, right = _halves(subtree)
        subtree, sibling = (left, right) if index in left else (right, left)
        path.append(sibling)
    return path[::-1]


def consistency_path(old_size: int, size: int) -> list[range]:
    """Returns the subtrees that prove a tree to begin with an older one."""
    if old_size == 0:
        return []
    path, subtree = [], range(size)
    while subtree.stop != old_size:
        left, right = _halves(subtree)
        subtree, sibling = (left, right) if old_size <= left.stop else (right, left)
        path.append(sibling)
    # A subtree that starts at 0 is the whole old tree, whose root the verifier has.
    return ([subtree] if subtree.start else []) + path[::-1]


def is_included(entry: bytes, index: int, proof: Sequence[bytes], size: int, root: bytes) -> bool:
    path, found = inclusion_path(index, size), leaf_hash(entry)
    if index not in range(size) or len(proof) != len(path):
        return False
    for sibling, hash in zip(path, proof, strict=True):
        found = node_hash(hash, found) if sibling.start < index else node_hash(found, hash)
    return found == root


def _halves(subtree: range) -> tuple[range, range]:
    """The left half has the largest power of two that is smaller than the whole."""
    split = 1 << (len(subtree) - 1).bit_length() - 1
    return subtree[:split], subtree[split:]
