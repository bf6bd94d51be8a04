"""Threads, forks, leaks and exits, through the C++ client in tests/stress."""

import itertools
import os
import subprocess
import time
from collections import Counter

import pytest

from tests.clients.checks import eventually
from tests.clients.drivers import BUILD, ROOT
from tests.processes import without_sanitizer
from tests.server import Rule

pytestmark = pytest.mark.timeout(300)

THREADS = 32
CYCLES = int(os.environ.get("COSTFENCE_TEST_CYCLES", "2000"))  # CI asks for 10,000
RULES = (
    Rule(r"dbo\.costly", cost=412),
    Rule(r"dbo\.borderline", cost=75),
    Rule(r"dbo\.unlucky", cost=0.01, shape="top_filtered", delay=60),
    Rule(r"dbo\.slow_to_plan", plan_delay=60),
    Rule(r"dbo\.slow_to_run", delay=60),
)


class Stress:
    """The program, whose output goes to files so that it never waits for a reader."""

    def __init__(self, box, server):
        self.box, self.server = box, server
        self.out, self.err = box.folder / "stdout", box.folder / "stderr"
        server.add(*RULES)
        self.limit(50)

    def has_sanitizer(self):
        return "COSTFENCE_SANITIZE:STRING=\n" not in (BUILD / "CMakeCache.txt").read_text()

    def limit(self, max_cost):
        self.box.policy(max_cost=max_cost, leash_seconds=0.2)

    def start(self, scenario, count, string=None, *, detect_leaks=True):
        # Unlike Python, the program links its sanitizer itself and frees what it allocates.
        env = without_sanitizer()
        env["ASAN_OPTIONS"] = f"detect_leaks={int(detect_leaks)}"
        env["GLIBC_TUNABLES"] = "glibc.malloc.tcache_count=0"  # or freed blocks count as in use
        env["TSAN_OPTIONS"] = f"suppressions='{ROOT}/tests/stress/tsan.supp'"
        command = [BUILD / "tests/stress", scenario, string or self.box.guarded, str(count)]
        with self.out.open("w") as out, self.err.open("w") as err:
            self.process = subprocess.Popen(
                command, env=env, stdin=subprocess.PIPE, stdout=out, stderr=err, bufsize=0
            )
        self.box.cleanup.enter_context(self.process)
        self.box.cleanup.callback(self.process.kill)

    def lines(self):
        return self.out.read_text().split("\n")[:-1]

    def wait_until(self, condition):
        def met():
            assert self.process.poll() is None, self.err.read_text()
            return condition(self.lines())

        eventually(met, seconds=180)

    def resume(self):
        self.process.stdin.write(b"\n")

    def finish(self):
        status = self.process.wait(timeout=120)
        errors = self.err.read_text()
        assert (status, errors) == (0, ""), errors
        eventually(lambda: not self.open_connections())

    def open_connections(self):
        return [each for each in self.server.record().connections.values() if each.open]

    def assert_ran_what_it_said(self):
        said = Counter(line for line in self.lines() if line.startswith("UPDATE"))
        ran = Counter(event.text for event in self.server.record().ran("^UPDATE"))
        # A cancel may come before such a statement is sent, or after.
        cancelled = Counter({text for text in ran if "slow_to_run" in text})
        assert said
        assert ran == said + cancelled


@pytest.fixture
def stress(box, server):
    return Stress(box, server)


def test_threads_on_shared_and_separate_connections(stress, server):
    stress.start("threads", 1)
    edits = itertools.count()

    def edit_until_through(lines):
        stress.limit(50 + next(edits) % 1000 / 100)
        time.sleep(0.1)
        return lines.count("through") == THREADS

    stress.wait_until(edit_until_through)
    stress.limit(100)
    stress.finish()

    stress.assert_ran_what_it_said()
    record = server.record()
    assert len(record.ran("borderline")) == THREADS
    for table in ("unlucky", "UPDATE #scratch"):
        assert len(record.ran(table)) >= THREADS
    assert record.ran("slow_to_run")
    assert len(record.planned(r"cheap SET n = 0$")) < len(record.ran(r"cheap SET n = 0$"))


def test_a_forked_child_does_not_disturb_its_parent(stress, server):
    # In a child, what the parent's other threads held is unreachable and would count as leaked.
    stress.start("forks", 2, detect_leaks=False)
    stress.finish()
    stress.assert_ran_what_it_said()
    record = server.record()
    for events in (record.planned("UPDATE dbo.cheap"), record.ran("UPDATE dbo.cheap")):
        parent, child, parent_again, second_child, parent_at_last = (e.connection for e in events)
        assert parent == parent_again == parent_at_last
        assert len({parent, child, second_child}) == 3


def test_connecting_over_and_over_leaks_nothing(stress, server):
    cycles = 300 if stress.has_sanitizer() else CYCLES  # a sanitizer finds even one lost block
    server.configure(recording=False)
    stress.start("cycles", cycles)
    readings = []
    for _ in range(2):
        stress.wait_until(lambda lines: len(lines) > len(readings))
        readings.append([int(figure) for figure in stress.lines()[-1].split()])
        # The caller's, one that prices and one for the catalog.
        eventually(lambda: len(stress.open_connections()) == 3)
        stress.resume()
    stress.finish()

    (heap_before, *counts_before), (heap_after, *counts_after) = readings
    assert counts_after == counts_before  # descriptors and threads
    assert heap_after - heap_before < 8 * cycles  # the smallest block takes 32 bytes
    assert len(server.record().connections) == 100 + cycles + 4


def test_side_connections_survive_unloading_and_end_with_the_process(stress, server):
    twin = stress.box.add_twin(DontDLClose=0)  # by default the manager only pretends to unload
    stress.start("unload", 3, stress.box.by_driver(twin))
    stress.wait_until(lambda lines: "unloaded" in lines)
    # One prices, and one reads the catalog.
    eventually(lambda: [each.used_showplan for each in stress.open_connections()] == [True, False])
    stress.resume()
    stress.finish()
    stress.assert_ran_what_it_said()
    assert len({event.connection for event in server.record().planned("UPDATE")}) == 1


def test_exiting_while_side_connections_are_busy(stress):
    stress.start("exit", 2)
    stress.finish()
    stress.assert_ran_what_it_said()
