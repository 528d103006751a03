"""The faults. Each returns only when it has been seen to happen, and the service has recovered."""

import json
import re
import resource
import signal
import time
from collections import defaultdict
from contextlib import contextmanager, suppress

import psutil

from events.redis import keys
from tests.faults.client import PATIENCE_SECONDS, Broken, new_key
from tests.support.cluster import PARTITIONS
from tests.support.redis_server import newest_aof
from tests.support.waiting import eventually

ON_ONE_REDIS = (
    "kill_a_worker",
    "kill_workers_in_a_long_play",
    "kill_redis",
    "kill_redis_before_its_reply",
    "cut_replies_from_redis",
    "cut_replies_to_clients",
    "pause_redis",
    "flush_scripts",
    "fill_memory",
    "tear_a_write",
    "fill_the_disk",
    "silence_the_network",
    "restore_a_backup",
)
WITH_SENTINEL = ("fail_over_as_planned", "split_the_primary_off")
ON_A_CLUSTER = ("hand_a_master_over", "kill_a_master", "move_a_slot")
KINDS = ON_ONE_REDIS + WITH_SENTINEL + ON_A_CLUSTER

_STORED = b":1\r\n"
_EMPTY_SCRIPT = b"*1\r\n$5\r\nMULTI\r\n*1\r\n$4\r\nEXEC\r\n"
_KEYED = b":request:"
_PROBE = {"seats": ["Ann", "Bob"]}
_MEGABYTE = 1 << 20
_ONE_KEY_OF_EACH_SLOT = (
    *map(keys.FEED, (*range(PARTITIONS), keys.TOURNAMENTS)),
    *(key() for key in (keys.METADATA, keys.PLAYERS, keys.JOURNAL, keys.LOG_HEAD)),
    keys.CHECKPOINT("standings", "live"),
)


class Faults:
    def __init__(self, rig, crowd, chance):
        self._rig = rig
        self._redis = getattr(rig, "redis", None)
        self._ledger = crowd.ledger
        self._probe = crowd.client()
        self._chance = chance
        self.seconds = defaultdict(lambda: defaultdict(list))
        """By kind: how long a `refusal` took, how long `recovery`, and how long to `follow`."""

    def inflict(self, kind):
        """Ends with a write, whose time is the time to recover."""
        self._kind, self._key = kind, new_key()
        getattr(self, kind)()
        with self._timed("recovery"):
            self._probe.create(_PROBE, self._key)

    def kill_a_worker(self):
        _kill([self._chance.choice(eventually(self._rig.workers))])

    def kill_workers_in_a_long_play(self):
        def is_first_batch(request):
            return b"cards_dealt" in request and len(request) > 100_000

        _await(self._rig.to_redis.cut(is_first_batch, _STORED, lambda: _kill(self._rig.workers())))

    def kill_redis(self):
        self._redis.kill()
        self._restart_redis()

    def kill_redis_before_its_reply(self):
        _await(self._rig.to_redis.cut(_has(b"card_flipped"), _STORED, self._redis.kill))
        self._restart_redis()

    def cut_replies_from_redis(self):
        appends = (
            _has(b"game_created"),
            _has(b"player_joined", without=b"game_created"),
            _has(b"card_flipped", without=_KEYED),
            _has(b"card_flipped", _KEYED),
            _has(b"dispute_ruled", without=b"war:{views}"),
        )
        _await(*[self._rig.to_redis.cut(append, _STORED) for append in appends])

    def cut_replies_to_clients(self):
        requests = (
            _has(b"POST /v1/games "),
            _has(b'"join"'),
            _has(b'"flip"', b"Idempotency-Key"),
            _has(b'"flip"', b"expected_version"),
            _has(b'"play"'),
            _has(b"POST /v1/disputes/"),
        )
        relay = self._chance.choice(self._rig.to_nodes)
        _await(*[relay.cut(request, b"HTTP/1.1 20") for request in requests])

    def pause_redis(self):
        self._redis.process.send_signal(signal.SIGSTOP)
        try:
            self._outage("store_unavailable")
        finally:
            self._redis.process.send_signal(signal.SIGCONT)

    def flush_scripts(self):
        def misses():
            return self._redis.client.info("errorstats").get("errorstat_NOSCRIPT")

        before = misses()
        self._redis.client.script_flush()
        eventually(lambda: misses() != before)

    def fill_memory(self):
        client = self._redis.client
        used = client.info("memory")["used_memory"]
        client.config_set("maxmemory", used + 4 * _MEGABYTE)
        try:
            # Well past the limit, or a buffer that is freed would let the next write in.
            client.setrange("ballast", 16 * _MEGABYTE, "x")
            self._outage("store_full")
        finally:
            client.delete("ballast")
            client.config_set("maxmemory", 0)

    def tear_a_write(self):
        """As a power cut does: the file ends at any byte of a script, and perhaps in zeros."""
        _await(self._rig.to_redis.cut(_has(b"card_flipped"), _STORED, self._redis.kill))
        file = newest_aof(self._redis.folder)
        scripts = re.findall(rb"\*1\r\n\$5\r\nMULTI.*?EXEC\r\n", file.read_bytes()[-500_000:], re.S)
        script = next((each for each in reversed(scripts) if b"XADD" in each), _EMPTY_SCRIPT)
        torn = script[: self._chance.randrange(1, len(script))]
        with file.open("ab") as end:
            end.write(torn + bytes(self._chance.choice([0, 4096])))
        if not self._restart_redis():
            self._ledger.problems.append("a torn write was not dropped")

    def fill_the_disk(self):
        """A limit on file size stops Redis in the middle of a write."""
        room = newest_aof(self._redis.folder).stat().st_size + self._chance.randrange(1, 5000)
        resource.prlimit(self._redis.process.pid, resource.RLIMIT_CORE, (0, 0))
        resource.prlimit(self._redis.process.pid, resource.RLIMIT_FSIZE, (room, room))
        eventually(lambda: self._redis.process.poll() is not None, PATIENCE_SECONDS)
        self._restart_redis()

    def silence_the_network(self):
        with self._rig.to_redis.silent():
            self._outage("store_unavailable")

    def restore_a_backup(self):
        """The crowd is held up meanwhile, so the restore loses only this fault's logged game."""
        rig, service, backup = self._rig, self._rig.service, self._rig.folder / "backup"
        with rig.to_nodes[0].silent(), rig.to_nodes[1].silent():
            rig.stop_nodes()
            direct, delivered = ("--redis-url", rig.redis_url), len(rig.receiver.received)
            _succeed(service.war("backup", backup, *direct, timeout=PATIENCE_SECONDS))
            game = service.start().match(service.register(self._key), service.register(new_key()))
            eventually(lambda: service.call("GET", f"{game.path}/proof").is_success)
            eventually(rig.checkpoints.look)
            lost = service.get("/v1/feed", rig.admin, cursor="now")["cursor"]
            service.stop()
            # What was delivered since the backup is either lost with its event, or comes again.
            del rig.receiver.received[delivered:]
            self._redis.client.flushall()
            _succeed(service.war("restore", backup, *direct, timeout=PATIENCE_SECONDS))
            rig.start_nodes()
        if service.call("GET", f"/v1/feed?cursor={lost}", token=rig.admin).status_code != 410:
            self._ledger.problems.append("a cursor into lost history was not refused")

    def fail_over_as_planned(self):
        self._rig.watched.fail_over()
        self._follow_sentinel()
        self._rig.watched.rejoin()

    def split_the_primary_off(self):
        with self._rig.watched.split():
            self._follow_sentinel()
        self._rig.watched.rejoin()

    def hand_a_master_over(self):
        _, replica = self._a_master_and_its_replica()
        replica.take_over(PATIENCE_SECONDS)
        self._rig.cluster.settle()

    def kill_a_master(self):
        """Its replica is cut off first, so the master has writes that die with it."""
        master, replica = self._a_master_and_its_replica()
        with replica.cut_off_from(master):
            time.sleep(self._chance.uniform(0, 0.5))
            master.kill()
        replica.await_election()
        self._rig.cluster.settle()

    def move_a_slot(self):
        """For a while, the slot's keys are on two masters."""
        key = self._chance.choice(_ONE_KEY_OF_EACH_SLOT)
        with self._rig.cluster.migrating(key) as move:
            move(key)
            time.sleep(self._chance.uniform(0.1, 0.5))

    def _a_master_and_its_replica(self):
        """Just after a failover, the members may list the new master alone for a moment."""
        key, holders = self._chance.choice(_ONE_KEY_OF_EACH_SLOT), self._rig.cluster.holders
        return eventually(lambda: len(pair := holders(key)) == 2 and pair, PATIENCE_SECONDS)

    def _follow_sentinel(self):
        """Times how long a read takes to reach the primary that Sentinel has just named."""
        new, path = self._rig.watched.roles()[0], f"/v1/players/{self._key}"
        player = {"id": self._key, "name": None, "token_digest": ""}
        with self._timed("follow"):
            new("HSET", keys.PLAYERS(), self._key, json.dumps(player))
            eventually(lambda: self._rig.service.call("GET", path).is_success)
        new("HDEL", keys.PLAYERS(), self._key)

    def _restart_redis(self):
        try:
            self._outage("store_unavailable")
        finally:
            mended = self._rig.start_redis()
        return mended

    def _outage(self, code):
        with self._timed("refusal"):
            response = self._rig.service.call("POST", "/v1/games", _PROBE, key=self._key)
        answer = (
            response.status_code,
            response.json().get("code"),
            response.headers.get("Retry-After"),
        )
        if answer != (503, code, "1"):
            self._ledger.problems.append(f"{self._kind}: expected 503 {code}, and got {answer}")
        time.sleep(self._chance.uniform(0.1, 0.5))

    @contextmanager
    def _timed(self, what):
        started = time.monotonic()
        yield
        self.seconds[self._kind][what].append(time.monotonic() - started)


def _has(*parts, without=None):
    return lambda request: (
        all(part in request for part in parts) and not (without and without in request)
    )


def _succeed(command):
    if command.returncode:
        raise Broken(f"{command.args[1]} failed: {command.stderr}")


def _await(*cuts):
    if not all(cut.wait(PATIENCE_SECONDS) for cut in cuts):
        raise Broken("a write that was to be cut off never succeeded")


def _kill(workers):
    for worker in workers:
        with suppress(psutil.NoSuchProcess):
            worker.kill()
