"""Keeps every checkpoint that the results log shows, and finds two of one origin that conflict."""

import threading
from collections import defaultdict
from contextlib import suppress

import httpx

from service.results_log.merkle import leaf_hash, root_of
from service.results_log.notes import Note
from service.results_log.tiles import WIDTH, bundles_of, from_bundle

_SECONDS_BETWEEN_LOOKS = 0.25


class Checkpoints:
    """As a context, it keeps looking."""

    def __init__(self, api):
        self._api, self._looking, self._leaving = api, threading.Lock(), threading.Event()
        self.seen = set()
        self.entries = defaultdict(list)
        """By origin, each as it was first served."""

    def __enter__(self):
        self._thread = threading.Thread(target=self._keep_looking)
        self._thread.start()
        return self

    def __exit__(self, *error):
        self._leaving.set()
        self._thread.join()

    def look(self):
        """Returns the newest checkpoint once all its entries are read, or None in an outage."""
        with self._looking, suppress(httpx.HTTPError):
            checkpoint = Note.parse(self._get("checkpoint").text).checkpoint
            self.seen.add(checkpoint)
            entries = self.entries[checkpoint.origin]
            for tile in bundles_of(len(entries), checkpoint.size):
                bundle = from_bundle(
                    self._get(f"tile/{tile.path}", origin=checkpoint.origin).content
                )
                entries += bundle[len(entries) % WIDTH :]
            return checkpoint

    def conflicts(self):
        """All checkpoints of an origin must be for starts of one list of entries."""
        with self._looking:
            leaves = {origin: list(map(leaf_hash, own)) for origin, own in self.entries.items()}
            seen, roots = sorted(self.seen), {}
        for origin, size, root in seen:
            # A restore can end an origin before its last entries were read.
            if size <= len(leaves[origin]):
                roots[origin, size] = root_of(b"".join(leaves[origin][:size]))
            if roots.setdefault((origin, size), root) != root:
                yield f"a checkpoint of {origin} at size {size} conflicts with another"

    def _get(self, path, **query):
        return self._api.call("GET", f"/v1/log/{path}", params=query).raise_for_status()

    def _keep_looking(self):
        while not self._leaving.wait(_SECONDS_BETWEEN_LOOKS):
            self.look()
