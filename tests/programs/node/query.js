// Runs the [sql, values] pairs on stdin over one connection, and prints what became of each.
const fs = require("fs");
const odbc = require("odbc");

async function main() {
  const connection = await odbc.connect(process.argv[2]);
  const outcomes = [];
  for (const [sql, values] of JSON.parse(fs.readFileSync(0, "utf8"))) {
    try {
      const result = await connection.query(sql, values);
      outcomes.push({ rows: [...result], columns: result.columns, count: result.count });
    } catch (error) {
      outcomes.push({ errors: error.odbcErrors });
    }
  }
  await connection.close();
  console.log(JSON.stringify(outcomes, (_, value) => (typeof value === "bigint" ? `${value}` : value)));
}

main();
