"""Just enough T-SQL to find where statements begin and which tables they name."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise

from .record import CATALOG_MARK
from .script import Error
from .state import SqlError

TOKEN = re.compile(
    r"""(?P<space>[\s\x00-\x1f\u200b]+ | --[^\r\n]*) | (?P<comment>/\*)
      | N?'[^']*+(?:''[^']*+)*+' | \[[^]]*+(?:]][^]]*+)*+] | "[^"]*+(?:""[^"]*+)*+"
      | (?P<unclosed>N?'|["\[]) | 0x[0-9a-f]* | \d+\.?\d*(?:e[-+]?\d+)? | [\w@\#$]+ | .""",
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)
COMMENT_EDGE = re.compile(r"/\*|\*/")
WRITES = {"INSERT", "UPDATE", "DELETE", "MERGE"}
QUERIES = WRITES | {"SELECT"}
VERBS = QUERIES | {
    *("ALTER", "BACKUP", "BEGIN", "BREAK", "BULK", "CHECKPOINT", "CLOSE", "COMMIT", "CONTINUE"),
    *("CREATE", "DBCC", "DEALLOCATE", "DECLARE", "DENY", "DROP", "ELSE", "END", "EXEC", "EXECUTE"),
    *("FETCH", "GOTO", "GRANT", "IF", "KILL", "OPEN", "PRINT", "RAISERROR", "RESTORE", "RETURN"),
    *("REVERT", "REVOKE", "ROLLBACK", "SAVE", "SET", "TRUNCATE", "USE", "WAITFOR", "WHILE"),
}
MODULES = {"VIEW", "PROC", "PROCEDURE", "FUNCTION", "TRIGGER"}
JOINERS = {".", "UNION", "ALL", "EXCEPT", "INTERSECT", "FOR", "BULK", "ROW", "ROWS", "THEN"}


@dataclass
class Statement:
    text: str = ""  # as sent, from its first token to its last
    code: str = ""  # the same, with one space for each run of white space and comments
    tokens: list[str] = field(default_factory=list)
    words: list[str] = field(default_factory=list)  # the tokens in upper case
    verb: str = ""
    tables: list[str] = field(default_factory=list)

    def word(self, index: int) -> str:
        return self.words[index] if index < len(self.words) else ""

    def name_at(self, index: int) -> str:
        """The last part of the dotted name that starts here."""
        while self.word(index + 1) == ".":
            index += 2 if self.word(index + 2) != "." else 1
        return self.tokens[index].strip('[]"') if self.word(index) else ""

    @property
    def is_module(self) -> bool:
        return self.verb in ("CREATE", "ALTER") and bool(MODULES & set(self.words[1:4]))

    @property
    def created(self) -> str | None:
        if self.words[:2] == ["CREATE", "TABLE"]:
            return self.name_at(2).lower()
        if self.verb == "SELECT" and "INTO" in self.words:
            return self.name_at(self.words.index("INTO") + 1).lower()
        return None


def tokens(sql: str) -> Iterator[re.Match[str]]:
    position = 0
    while match := TOKEN.match(sql, position):
        position = match.end()
        if match.lastgroup == "unclosed":
            raise SqlError(Error(105, "Unclosed quotation mark after the character string.", 15))
        if match.lastgroup == "comment":
            depth = 1
            while depth:
                if not (edge := COMMENT_EDGE.search(sql, position)):
                    raise SqlError(Error(113, "Missing end comment mark '*/'.", 15))
                depth += 1 if edge[0] == "/*" else -1
                position = edge.end()
        elif not match.lastgroup:
            yield match


def continues(statement: Statement, seen: set[str], word: str, following: str) -> bool:
    """Whether a verb outside brackets belongs to the statement so far."""
    verb = statement.verb
    if statement.words[-1] in JOINERS or following == "JOIN" or verb in ("WITH", "MERGE"):
        return True
    if verb in ("GRANT", "DENY", "REVOKE"):
        return not seen & {"TO", "FROM"}
    if verb == "INSERT" and word in ("SELECT", "EXEC", "EXECUTE"):
        return not seen & {"VALUES", "SELECT", "EXEC", "EXECUTE"}
    if verb in ("CREATE", "ALTER") and statement.words[-1] in ("OR", "ON"):
        return True
    if word == "SET":
        return verb == "UPDATE" and "SET" not in seen
    if word == "IF":
        return verb == "DROP" and len(statement.words) == 2
    return verb == "ALTER" and following in ("COLUMN", "CONSTRAINT")


def group(sql: str) -> Iterator[tuple[Statement, list[re.Match[str]]]]:
    found = list(tokens(sql))
    words = [match[0].upper() for match in found]
    statement, seen, start, depth = Statement(), set[str](), 0, 0
    for index, word in enumerate(words):
        if depth == 0 and (word == ";" or word in VERBS) and not statement.is_module:
            following = words[index + 1] if index + 1 < len(words) else ""
            if statement.words and (word == ";" or not continues(statement, seen, word, following)):
                yield statement, found[start:index]
                statement, seen = Statement(), set()
            if word == ";":
                continue
        if not statement.words:
            start, statement.verb = index, word
        elif depth == 0 and statement.verb == "WITH" and word in QUERIES:
            statement.verb = word
        statement.words.append(word)
        if depth == 0:
            seen.add(word)
        depth += (word in ("(", "CASE")) - (depth > 0 and word in (")", "END"))
    if statement.words:
        yield statement, found[start:]


def parse(sql: str) -> list[Statement]:
    if sql.startswith(CATALOG_MARK):
        return [Statement(sql, sql, [sql], [sql], "SELECT")]
    statements: list[Statement] = []
    for statement, found in group(sql):
        statement.text = sql[found[0].start() : found[-1].end()]
        statement.tokens = [match[0] for match in found]
        gaps = ["", *(" " * (a.end() < b.start()) for a, b in pairwise(found))]
        statement.code = "".join(map(str.__add__, gaps, statement.tokens))
        if statement.verb == "(":
            statement.verb = "SELECT"
        elif statement.verb not in VERBS:  # EXECUTE may be left out at the start of a batch
            statement.verb = "EXEC" if not statements else statement.verb
        elif statement.verb == "EXECUTE":
            statement.verb = "EXEC"
        if not statement.is_module:
            statement.tables = tables(statement)
        statements.append(statement)
    return statements


def tables(statement: Statement) -> list[str]:
    names = []
    for index, word in enumerate(statement.words):
        if word in ("FROM", "JOIN", "INTO", "UPDATE", "INSERT", "DELETE", "TABLE"):
            name = statement.name_at(index + (3 if statement.word(index + 1) == "IF" else 1))
            if re.match(r"[\w#]", name) and name.upper() not in ("FROM", "INTO", "TOP"):
                names.append(name.lower())
    return names


parse_cached = lru_cache(maxsize=1024)(parse)


def split(sql: str) -> list[Statement]:
    return parse_cached(sql) if len(sql) < 4000 else parse(sql)
