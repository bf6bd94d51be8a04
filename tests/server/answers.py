"""Results that need no rule: constants, and what drivers and SQLAlchemy ask by themselves."""

import re
from collections.abc import Mapping, Sequence

from .columns import type_of
from .record import CATALOG_MARK
from .state import State
from .tsql import Statement, tokens

Result = tuple[Sequence[str], Sequence[Sequence[object]]]

NAME = "nvarchar(128)"
PROBES = {
    "serverproperty('productversion')": "16.0.1000.6",
    "schema_name()": "dbo",
    "sys.system_views": "dm_exec_sessions",
    "transaction_isolation_level": "READ COMMITTED",
}
TYPE_COLUMNS = (
    *(f"TYPE_NAME {NAME}", "DATA_TYPE smallint", "PRECISION int", "LITERAL_PREFIX varchar(32)"),
    *("LITERAL_SUFFIX varchar(32)", "CREATE_PARAMS varchar(32)", "NULLABLE smallint"),
    *("CASE_SENSITIVE smallint", "SEARCHABLE smallint", "UNSIGNED_ATTRIBUTE smallint"),
    *("MONEY smallint", "AUTO_INCREMENT smallint", f"LOCAL_TYPE_NAME {NAME}"),
    *("MINIMUM_SCALE smallint", "MAXIMUM_SCALE smallint", "SQL_DATA_TYPE smallint"),
    *("SQL_DATETIME_SUB smallint", "NUM_PREC_RADIX int", "INTERVAL_PRECISION smallint"),
    "USERTYPE smallint",
)
TYPE_SIZES = {
    -9: ("nvarchar", 4000),
    -3: ("varbinary", 8000),
    12: ("varchar", 8000),
    93: ("datetime2", 27),
}
# The columns of sp_describe_undeclared_parameters, each with its value for nvarchar(4000).
DESCRIPTION = {
    "suggested_system_type_id int": 231,
    "suggested_system_type_name nvarchar(4000)": "nvarchar(4000)",
    "suggested_max_length smallint": 8000,
    "suggested_precision tinyint": 0,
    "suggested_scale tinyint": 0,
    "suggested_user_type_id int": None,
    **{f"suggested_user_type_{part} {NAME}": None for part in ("database", "schema", "name")},
    "suggested_assembly_qualified_type_name nvarchar(4000)": None,
    "suggested_xml_collection_id int": None,
    **{f"suggested_xml_collection_{part} {NAME}": None for part in ("database", "schema", "name")},
    "suggested_is_xml_document bit": 0,
    "suggested_is_case_sensitive bit": 0,
    "suggested_is_fixed_length_clr_type bit": 0,
    "suggested_is_input bit": 1,
    "suggested_is_output bit": 0,
    f"formal_parameter_name {NAME}": None,
    "suggested_tds_type_id int": 231,
    "suggested_tds_length int": 8000,
}


def undeclared_parameters(sql: str) -> Result:
    names = dict.fromkeys(match[0] for match in tokens(sql) if re.fullmatch(r"@P\d+", match[0]))
    rows = [(ordinal, name, *DESCRIPTION.values()) for ordinal, name in enumerate(names, 1)]
    return ("parameter_ordinal int", f"name {NAME}", *DESCRIPTION), rows


def type_info(wanted: int) -> Result:
    rows = [
        (name, kind, size, "'", "'", None, 1, 0, 3, None, 0, None, name, 0, 0, kind, *[None] * 3, 0)
        for kind, (name, size) in TYPE_SIZES.items()
        if wanted in (0, kind)
    ]
    return TYPE_COLUMNS, rows


def select_list(statement: Statement) -> list[list[str]]:
    items: list[list[str]] = [[]]
    depth = 0
    for token in statement.tokens[1:]:
        depth += (token == "(") - (token == ")")
        if token == "," and depth == 0:
            items.append([])
        else:
            items[-1].append(token)
    return items


def evaluate(item: list[str], variables: Mapping[str, object]) -> object:
    """A literal or a variable, perhaps in a CAST. Anything else is NULL."""
    text = "".join(item).upper()
    if text in variables:
        return variables[text]
    if text.startswith("CAST("):
        return evaluate(item[2:3], variables)
    if re.fullmatch(r"-?\d+", text):
        return int(text)
    if len(item) == 1 and text.endswith("'"):
        return item[0].lstrip("Nn")[1:-1].replace("''", "'")
    return 0 if text.startswith("(SELECTCOUNT(") else None


def constants(statement: Statement, state: State, parameters: Mapping[str, object]) -> Result:
    variables = {
        **parameters,
        "@@SPID": state.connection.id,
        "@@TRANCOUNT": state.transaction_depth,
        "XACT_STATE()": min(state.transaction_depth, 1),
        "@@OPTIONS&16384": 16384 * state.is_on("XACT_ABORT"),
        "DB_NAME()": state.database,
        "SUSER_SNAME()": state.connection.login,
        "USER_NAME()": state.connection.login,
    }
    columns, row = [], []
    for item in select_list(statement):
        named = len(item) > 2 and item[-2].upper() == "AS"
        row.append(evaluate(item[:-2] if named else item, variables))
        columns.append(f"{item[-1].strip('[]') if named else ''} {type_of(row[-1])}")
    return columns, [row]


def default_result(
    statement: Statement, code: str, state: State, parameters: Mapping[str, object]
) -> Result:
    """No columns means no result set."""
    if statement.verb == "EXEC":
        wanted = re.search(r"sp_datatype_info\w* (-?\d+)", code)
        return type_info(int(wanted[1])) if wanted else ((), ())
    if statement.verb != "SELECT" or statement.created or statement.word(2) == "=":
        return (), ()
    if not code.startswith(CATALOG_MARK):
        lowered = code.lower()
        for probe, answer in PROBES.items():
            if probe in lowered:
                return [f" {NAME}"], [[answer]]
        if not statement.tables or statement.word(1) == "@@TRANCOUNT":
            return constants(statement, state, parameters)
    return ["id int"], []
