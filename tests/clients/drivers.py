"""Finds the real drivers and CostFence's libraries, and writes unixODBC's files for them."""

import importlib.util
import os
import platform
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
BUILD = (ROOT / os.environ.get("COSTFENCE_BUILD_DIR", "build")).resolve()
PREFIX = Path(os.environ.get("COSTFENCE_TEST_PREFIX", BUILD)).resolve()  # an installed copy, if any
PLANS = ROOT.parent / "shared" / "showplans"  # from real SQL Servers; may be absent
Sections = Mapping[str, Mapping[str, object]]


@dataclass(frozen=True)
class Driver:
    name: str  # its section in odbcinst.ini
    library: Path
    shim: Path  # the CostFence library that fits it

    @property
    def is_microsoft(self) -> bool:
        return "msodbcsql" in self.library.name

    def address(self, host: str, port: int | str) -> dict[str, str]:
        """The keys that reach an unencrypted server."""
        if self.is_microsoft:
            return {"Server": f"{host},{port}", "Encrypt": "no"}
        return {"Server": host, "Port": str(port), "TDS_Version": "7.4", "ClientCharset": "UTF-8"}


def shim(file_name: str) -> Path:
    return BUILD / "odbc" / file_name


def microsoft() -> Driver:
    """The installed ODBC Driver 18, else the one in Microsoft's mssql-python-odbc package."""
    folders = [Path("/opt/microsoft/msodbcsql18/lib64")]
    if package := importlib.util.find_spec("mssql_python_odbc"):
        machine = platform.machine().replace("aarch64", "arm64")
        for root in package.submodule_search_locations or ():
            folders.append(Path(root, "libs/linux/debian_ubuntu", machine, "lib"))
    for folder in folders:
        for library in sorted(folder.glob("libmsodbcsql-18*"), reverse=True):
            return Driver("ODBC Driver 18 for SQL Server", library, shim("libcostfencew.so"))
    raise FileNotFoundError("no ODBC Driver 18: run scripts/setup")


def debian_library(file_name: str) -> Path:
    for library in Path("/usr/lib").glob(f"*/odbc/{file_name}"):
        return library
    raise FileNotFoundError(f"no ODBC driver {file_name}: run scripts/setup --tests")


def freetds() -> Driver:
    return Driver("FreeTDS", debian_library("libtdsodbc.so"), shim("libcostfence.so"))


def write_ini(path: Path, sections: Sections) -> None:
    lines = []
    for name, keys in sections.items():
        lines += [f"[{name}]", *(f"{key} = {value}" for key, value in keys.items()), ""]
    path.write_text("\n".join(lines))


def odbc_environment(folder: Path) -> dict[str, str]:
    """Variables that make unixODBC read odbcinst.ini and odbc.ini from this folder alone.

    They must be set before the process first uses ODBC.
    """
    return {
        "ODBCSYSINI": str(folder),
        "ODBCINSTINI": "odbcinst.ini",
        "ODBCINI": str(folder / "odbc.ini"),
    }
