"""A Cluster of three masters, each with a replica or none."""

import sys
import time
from contextlib import ExitStack, contextmanager
from urllib.parse import urlencode

import redis
from redis.crc import REDIS_CLUSTER_HASH_SLOTS, key_slot

from tests.faults.servers import steady_port
from tests.support.secured_redis import LOGIN, PASSWORD, Server, tls_options
from tests.support.waiting import eventually

PARTITIONS = 4
"""Partitions 0 to 3 have the slots 13907, 9842, 5649 and 1584, so each master has some."""


class Member(Server):
    def __init__(self, folder, certificate):
        self.bus_port = steady_port()
        super().__init__(
            folder,
            certificate,
            "cluster-enabled yes",
            f"cluster-port {self.bus_port}",
            "cluster-node-timeout 2000",
            "cluster-replica-validity-factor 0",
            # Or a busy machine would start failovers that no test has asked for.
            "cluster-replica-no-failover yes",
            "cluster-allow-replica-migration no",
        )

    def __call__(self, *command):
        """Restarts a server that hangs, as an operator would. docs/failover.md says why one can."""
        try:
            return super().__call__(*command)
        except redis.TimeoutError:
            print(f"The Redis at {self.address} hangs, and is restarted.", file=sys.stderr)
            self.kill()
            return self.start()(*command)

    @property
    def id(self):
        return self("CLUSTER", "MYID")

    def await_election(self):
        """Lets this replica replace its dead master, and returns once it has."""
        self("CONFIG", "SET", "cluster-replica-no-failover", "no")
        eventually(self.is_primary, 90)
        self("CONFIG", "SET", "cluster-replica-no-failover", "yes")

    def take_over(self, seconds):
        """Asks for a planned failover until one holds.

        Redis gives one up after 5 seconds. And a replica that was elected just before can count
        those votes again, so that it is the master only for an instant.
        """
        ask_at = 0

        def has_taken_over():
            nonlocal ask_at
            if not (is_primary := self.is_primary()) and time.monotonic() > ask_at:
                self("CLUSTER", "FAILOVER")
                ask_at = time.monotonic() + 10
            return is_primary

        eventually(has_taken_over, seconds)

    def view(self):
        """For each range of slots: its first, its last, and the ports of its master and replica."""
        slots = self("CLUSTER", "SLOTS")
        return sorted((low, high, [node[1] for node in nodes]) for low, high, *nodes in slots)


class Cluster:
    def __init__(self, folder, certificate=None, replicas=True):
        self._certificate = certificate
        self.members = [Member(folder / f"{n}", certificate) for n in range(6 if replicas else 3)]

    def __enter__(self):
        with ExitStack() as stack:
            for member in self.members:
                stack.enter_context(member)
            self._join()
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *error):
        self._stack.close()

    @property
    def url(self):
        scheme = "rediss" if self._certificate else "redis"
        hosts = ",".join(member.address for member in self.members[:3])
        return f"{scheme}+cluster://{LOGIN}{hosts}?{urlencode(tls_options(self._certificate))}"

    def masters(self):
        return [member for member in self.members if member.alive and member.is_primary()]

    def holders(self, key):
        """The master of a key, and then its replica."""
        slot, view = key_slot(key.encode()), self.masters()[0].view()
        ports = next(ports for low, high, ports in view if low <= slot <= high)
        return [member for port in ports for member in self.members if member.port == port]

    def settle(self):
        """Start what was killed, and wait until all agree and every replica is current."""
        for member in self.members:
            if not member.alive:
                member.start()
        eventually(self._agreed, 60)
        if len(self.members) > 3:
            for master in self.masters():
                master.wait_for_replica()

    def empty(self):
        self.settle()
        for master in self.masters():
            master("FLUSHALL")

    @contextmanager
    def migrating(self, key):
        """Moves a key's slot to another master. Yields a function that moves some keys early."""
        slot, source = key_slot(key.encode()), self.holders(key)[0]
        target = next(master for master in self.masters() if master is not source)

        def move(*keys):
            where = ("127.0.0.1", target.port, "", 0, 20_000)
            source("MIGRATE", *where, "AUTH", PASSWORD, "KEYS", *keys)

        target("CLUSTER", "SETSLOT", slot, "IMPORTING", source.id)
        source("CLUSTER", "SETSLOT", slot, "MIGRATING", target.id)
        try:
            yield move
        finally:
            while keys := source("CLUSTER", "GETKEYSINSLOT", slot, 500):
                move(*keys)
            for master in (target, source):
                master("CLUSTER", "SETSLOT", slot, "NODE", target.id)
            self.settle()

    def _join(self):
        masters, replicas = self.members[:3], self.members[3:]
        for number, master in enumerate(masters):
            low, end = (REDIS_CLUSTER_HASH_SLOTS * n // 3 for n in (number, number + 1))
            master("CLUSTER", "ADDSLOTSRANGE", low, end - 1)
        for number, member in enumerate(self.members):
            member("CLUSTER", "SET-CONFIG-EPOCH", number + 1)
        for number, member in enumerate(self.members):
            for other in self.members[:number]:
                member("CLUSTER", "MEET", "127.0.0.1", other.port, other.bus_port)
        for master, replica in zip(masters, replicas, strict=False):
            eventually(lambda replica=replica: len(replica.view()) == 3, 60)
            replica("CLUSTER", "REPLICATE", master.id)
            # Others list a replica only once it has been sent something.
            master.wait_for_replica()
        self.settle()

    def _agreed(self):
        views = [member.view() for member in self.members]
        return (
            all(view == views[0] for view in views)
            and all(len(ports) == len(self.members) // 3 for _, _, ports in views[0])
            and all(member("CLUSTER", "NODES").count("master") == 3 for member in self.members)
            and all("cluster_state:ok" in member("CLUSTER", "INFO") for member in self.members)
        )
