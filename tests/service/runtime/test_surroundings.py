"""The service among process managers, temp cleaners, slow networks and hostile files."""

import asyncio
import gzip
import lzma
import resource
import shutil
import signal
import threading

import pytest
import rattler
import redis

from events.archive import packing
from events.errors import Damaged, Refused
from events.schema.people import People
from service.cli.operator.serve import serve
from service.operations.backup_file import MAGIC
from service.runtime.embedded_redis import capacity, redis_program
from tests.support.process import Service, war
from tests.support.waiting import eventually

MIB = 1 << 20
RECEIPT = b'{"game":"g","version":1,"hash":"","key":"","signature":""}'


def test_it_starts_straight_after_its_own_sigkill(tmp_path):
    with Service(tmp_path) as service:
        game = service.create()
        # As on a busy machine, the workers take a moment to notice.
        for worker in (workers := service.workers()):
            worker.suspend()
        killed = service.process
        killed.kill()
        threading.Timer(2, lambda: [worker.resume() for worker in workers]).start()
        service.start()
        assert game.view()["version"] == 3
        killed.wait()


def test_the_variable_that_a_kubernetes_service_named_war_sets_is_ignored():
    for value, port in (("tcp://10.0.0.1:80", 8000), ("8080", 8080)):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("WAR_PORT", value)
            assert serve.make_context("serve", []).params["port"] == port


def test_it_outlives_a_cleaner_of_the_temp_directory(tmp_path, monkeypatch):
    (temp := tmp_path / "temp").mkdir()
    monkeypatch.setenv("TMPDIR", str(temp))
    with Service(tmp_path / ("long" * 25)) as service:
        eventually(lambda: len(list(temp.glob("*/counter_*"))) == 2)
        old = set(service.workers())
        temp.rename(tmp_path / "gone")
        shutil.rmtree((service.folder / "data/lock").read_text().split()[1].rpartition("/")[0])
        service.process.send_signal(signal.SIGHUP)
        eventually(lambda: (now := set(service.workers())) and not now & old)
        eventually(lambda: service.call("GET", "/readyz").is_success)
        service.played()
        assert (
            'war_actions_total{outcome="ok",type="play"} 1' in service.call("GET", "/metrics").text
        )


def test_fetching_redis_gives_up(tmp_path, monkeypatch):
    monkeypatch.setattr(rattler, "solve", lambda *arguments, **options: asyncio.sleep(60))
    monkeypatch.setattr(redis_program, "FETCH_SECONDS", 0.1)
    with pytest.raises(Refused, match=r"not done in 0\.1 s.*--redis-url"):
        redis_program._fetch("redis-server", tmp_path)


def test_the_embedded_redis_has_the_memory_cap_that_is_set(tmp_path):
    with Service(tmp_path, redis_memory=48, workers=1):
        client = redis.Redis(unix_socket_path=str(tmp_path / "data/redis.sock"))
        assert client.info("memory")["maxmemory"] == 48 * MIB


def test_the_default_cap_is_half_of_a_containers_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(capacity, "_CGROUPS", tmp_path)
    (tmp_path / "memory.max").write_text("max\n")
    assert capacity.memory_cap(0) == capacity.psutil.virtual_memory().total // 2
    (tmp_path / "memory.max").write_text(f"{256 * MIB}\n")
    assert capacity.memory_cap(0) == 128 * MIB


def capped(megabytes):
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_AS, (megabytes * MIB,) * 2)}


@pytest.mark.parametrize("item", [b"{},", b"[],", b'"ab",'])
def test_a_record_of_countless_small_values_is_bad_input_and_no_verdict(tmp_path, item):
    events = item * (63 * MIB // len(item))
    (tmp_path / "r").write_bytes(b'{"format":1,"events":[%b{}],"receipt":%b}' % (events, RECEIPT))
    refused = war("verify", tmp_path / "r", **capped(1024))
    assert (refused.returncode, "more values than any game" in refused.stderr) == (2, True)


@pytest.mark.slow
def test_running_out_of_memory_is_no_verdict_either(tmp_path):
    members = b",".join(b'"%x":0' % number for number in range(4_000_000))
    (tmp_path / "r").write_bytes(b"{%b}" % members)
    refused = war("verify", tmp_path / "r", **capped(512))
    assert (refused.returncode, "more memory" in refused.stderr) == (2, True)


@pytest.mark.parametrize("megabytes", [7, 63])
def test_a_backup_that_unpacks_hugely_is_refused(tmp_path, megabytes):
    count = megabytes * MIB // 4
    frame = b"\x93\xa7Entries\xa1k\xdd" + count.to_bytes(4) + b"\x92\xc4\x00\x90" * count
    (tmp_path / "b").write_bytes(gzip.compress(MAGIC + b"1\n" + len(frame).to_bytes(4) + frame, 1))
    refused = war("restore", tmp_path / "b", "--data-dir", tmp_path / "data", **capped(1024))
    assert (refused.returncode, "cannot be restored" in refused.stderr) == (2, True)


def test_an_archive_file_that_unpacks_hugely_is_damaged():
    packed = packing.Packed(1, "g", 1, People(), [(b"", bytes(17 * MIB))])
    with pytest.raises(Damaged):
        packing.Packed.from_bytes("g", packed.to_bytes())
    with pytest.raises(ValueError, match="more than any game"):
        packing._unpack(lzma.LZMADecompressor(), lzma.compress(bytes(3 * MIB), preset=0), 2 * MIB)
