"""Checks that a folder under driver/ includes only those below it, and where ODBC may appear."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# From the top down.
LAYERS = (
    "odbc",
    "gate",
    "engines",
    "target",
    "ledger",
    "audit",
    "net",
    "plan",
    "policy",
    "sql",
    "support",
)
ODBC_LAYERS = {"odbc", "target"}
ODBC_HEADER = re.compile(r"(sql|sqlext|sqltypes|sqlucode|sqlspi|odbcinst(ext)?|msodbcsql)\.h")
INCLUDE = re.compile(r'\s*#\s*include\s*([<"])([^>"]+)')


def fault(layer: str, header: str, *, quoted: bool) -> str | None:
    folder = header.split("/")[0]
    if ODBC_HEADER.fullmatch(header):
        return None if layer in ODBC_LAYERS else "ODBC headers belong in odbc and target"
    if ".." in header or (quoted and folder not in LAYERS):
        return "includes are relative to driver/"
    if folder in LAYERS[: LAYERS.index(layer)]:
        return f"{folder} is above {layer}"
    return None


def faults(driver: Path) -> Iterator[str]:
    for path in sorted(driver.rglob("*")):
        if path.suffix not in (".cpp", ".h", ".def"):
            continue
        layer = path.relative_to(driver).parts[0]
        if layer not in LAYERS:
            yield f"{path}: not in one of the folders {', '.join(LAYERS)}"
            continue
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
            include = INCLUDE.match(line)
            if include and (cause := fault(layer, include[2], quoted=include[1] == '"')):
                yield f"{path}:{number}: {include[2]}: {cause}"


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(__file__).parents[1] / "driver")) or None)
