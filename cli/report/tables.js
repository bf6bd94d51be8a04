// The tables of agents, shapes and indexes.

function refusalLabel(dsn) {
  if (dsn.observed === 0) return "Refused";
  return dsn.observed === dsn.statements
    ? "Would have been refused"
    : "Refused, or would have been";
}

function describeFinding({ kind, table, column }) {
  const clearer = {
    or_join: "OR in a join",
    unfiltered_scan: "scan with little or no filter",
    lucky_top: "cheap only if rows match early",
  };
  const words = Object.hasOwn(clearer, kind) ? clearer[kind] : kind.replaceAll("_", " ");
  const place = [table, column].filter(Boolean).join(".");
  return element(
    "small",
    words.charAt(0).toUpperCase() + words.slice(1) + (place && `: ${place}`),
    "finding",
  );
}

function showTables(dsn) {
  const refusals = refusalLabel(dsn);
  const bar = (agent) => {
    const made = element("div", [], "bar");
    made.style.width = percent(agent.spent, dsn.agents.top[0].spent);
    return made;
  };
  const { brief, noun } = unitsOf(dsn);
  const usage = {
    ...(inBytes(dsn) && { Dollars: (row) => dollars(row.dollars) }),
    Statements: (row) => count(row.statements),
    [refusals]: (row) => count(row.refusals),
    Time: (row) => (row.elapsed_ms > 0 ? duration(row.elapsed_ms) : "–"),
  };
  showTable(
    "agents",
    dsn.agents,
    {
      Agent: (agent) => [agent.name || "(not named)", bar(agent)],
      [inBytes(dsn) ? "Scanned" : "Cost spent"]: (agent) => brief(agent.spent),
      ...usage,
    },
    "No agents.",
  );
  showTable(
    "shapes",
    dsn.shapes,
    {
      Shape: (shape) => [
        element("code", shape.sql),
        element("small", shape.intent && `Intent: ${shape.intent}`),
        ...shape.findings.map(describeFinding),
      ],
      [`Total ${noun}`]: (shape) => brief(shape.cost),
      Highest: (shape) => brief(shape.highest_cost),
      ...usage,
    },
    "No statement has a price.",
  );
  byId("index-advice").hidden = inBytes(dsn);
  showTable(
    "indexes",
    dsn.indexes,
    {
      Index: (index) => [
        element(
          "code",
          `${index.table} (${index.keys.join(", ")})` +
            (index.include.length > 0 ? ` INCLUDE (${index.include.join(", ")})` : ""),
        ),
        element(
          "small",
          index.source === "optimizer" ? "Suggested by the optimizer" : "From an unindexed filter",
        ),
      ],
      "Refusals removed": (index) => count(index.removed),
      "Cost avoided": (index) => amount(index.saved),
    },
    "The log names no index that would have brought a refused statement under the limit.",
  );
}
