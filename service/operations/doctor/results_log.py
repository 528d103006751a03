"""Checks on the results log."""

from collections.abc import Iterator

from more_itertools import chunked

from service.results_log import entries
from service.results_log.full_tiles import DamagedLog
from service.results_log.head import Head
from service.results_log.log import ResultsLog
from service.results_log.merkle import leaf_hash
from service.results_log.tiles import WIDTH, Edge


class LogChecks:
    """Each public method is one check, and yields the text of each finding."""

    def __init__(self, log: ResultsLog) -> None:
        self._store, self._witnesses = log.store, log.witnesses

    def witnesses(self) -> Iterator[str]:
        for name, status in self._witnesses.statuses().items():
            if status.trouble:
                yield f"The witness {name} {status.trouble}."

    def log(self) -> Iterator[str]:
        """Builds the tree from every entry, and holds tiles, index and checkpoint against it."""
        head = self._store.head()
        try:
            is_indexed = self._read_through(head)
            _require_signed(head)
        except DamagedLog as damage:
            yield damage.detail
            return
        if not is_indexed:
            yield "The results log's index does not match its entries. Run `war rebuild`."

    def _read_through(self, head: Head) -> bool:
        """Returns whether the index has every entry at its place. Raises DamagedLog."""
        edge, is_indexed = Edge(), True
        for bundle in chunked(head.entries(), WIDTH):
            start, leaves = edge.size, b"".join(map(leaf_hash, bundle))
            if leaves != head.tree.hashes(0, start, len(bundle)):
                raise DamagedLog(f"the bundle from entry {start} on does not match its hashes")
            edge, filled = edge.grown(leaves)
            if any(self._store.tiles.read(root, "hashes") != row for _, root, row in filled):
                raise DamagedLog(f"a tile above entry {start} does not match the entries")
            places = {entries.from_bytes(each).key: at for at, each in enumerate(bundle, start)}
            is_indexed = is_indexed and self._store.find(places) == places
        if (edge.size, edge.root) != (head.size, head.tree.edge.root):
            raise DamagedLog("its entries do not give its root")
        return is_indexed


def _require_signed(head: Head) -> None:
    if note := head.note:
        if not head.extends(note.checkpoint):
            raise DamagedLog("its entries are not those that its checkpoint was signed for")
        if not (head.identity and any(k.verifier.signature_on(note) for k in head.identity.keys)):
            raise DamagedLog("its checkpoint is not signed by its key")
