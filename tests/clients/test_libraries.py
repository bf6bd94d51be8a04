"""The three libraries: what they export, and which target each one fits."""

import subprocess

import pytest

from tests.clients import drivers

WIDE, BOTH, ANSI = "libcostfencew.so", "libcostfence.so", "libcostfencea.so"
WITH_TEXT = {"SQLConnect", "SQLDriverConnect", "SQLExecDirect", "SQLPrepare", "SQLGetDiagRec"}


def exports(library):
    command = ["nm", "--dynamic", "--defined-only", "--format=posix", library]
    listing = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    symbols = [line.split() for line in listing.splitlines()]
    return {name.partition("@")[0] for name, kind, *_ in symbols if kind != "A"}


@pytest.mark.parametrize(
    ("library", "suffixes"), [(WIDE, ["W"]), (BOTH, ["", "W"]), (ANSI, [""])], ids=str
)
def test_exports(library, suffixes):
    names = exports(drivers.shim(library))
    assert [name for name in names if not name.startswith("SQL")] == []
    assert {name for name in names if name.removesuffix("W") in WITH_TEXT} == {
        name + suffix for name in WITH_TEXT for suffix in suffixes
    }
    assert {"SQLAllocHandle", "SQLExecute", "SQLFetch", "SQLCancel", "SQLGetFunctions"} <= names
    assert not names & {"SQLAllocEnv", "SQLAllocConnect", "SQLAllocStmt", "SQLError"}


def test_the_ansi_library_has_nothing_wide():
    assert [name for name in exports(drivers.shim(ANSI)) if name.endswith("W")] == []


def test_the_wide_library_has_no_ansi_twin_but_the_one_microsoft_has():
    names = exports(drivers.shim(WIDE))
    assert {name for name in names if name + "W" in names} == {"SQLSetConnectAttr"}


def test_a_library_that_does_not_fit_names_the_right_one(box):
    for library in sorted({WIDE, BOTH, ANSI} - {box.driver.shim.name}):
        twin = box.add_twin(Driver=drivers.shim(library))
        assert box.driver.shim.name in box.connect_error(box.by_driver(twin))


def test_an_ansi_target_is_told_of_the_ansi_library(box):
    sqlite = drivers.debian_library("libsqlite3odbc.so")
    assert ANSI in box.connect_error(box.by_driver(box.add_twin(Target=sqlite)))


@pytest.mark.parametrize("target", ["No Such Driver", "/no/such/library.so"])
def test_a_missing_target_is_named(box, target):
    assert target in box.connect_error(box.by_driver(box.add_twin(Target=target)))


def test_no_target(box):
    assert "Target" in box.connect_error(box.by_driver(box.add_twin(Target="")))


def test_the_shim_cannot_be_its_own_target(box):
    assert "CostFence" in box.connect_error(box.by_driver(box.add_twin(Target=box.twin)))
