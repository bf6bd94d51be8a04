// Times statements through node's odbc, bare and guarded in turn. Prints the seconds as JSON.
const odbc = require("odbc");

const ROUNDS = 2000;
const WARM_UP = 10;
const CASES = {
  "A new statement": (n) => [`SELECT id FROM orders WHERE id = ${n}`],
  "A repeated statement": () => ["SELECT id FROM orders WHERE id = 7"],
  "Key lookups, new values": (n) => ["SELECT id FROM orders WHERE id = ?", [n]],
};

async function main([bare, fence]) {
  const connections = { bare: await odbc.connect(bare), fence: await odbc.connect(fence) };
  const results = {};
  for (const [name, statement] of Object.entries(CASES)) {
    results[name] = { bare: [], fence: [] };
    for (let n = -WARM_UP; n < ROUNDS; n++) {
      const ways = Object.entries(connections);
      for (const [way, connection] of n % 2 ? ways : ways.reverse()) {
        const start = performance.now();
        await connection.query(...statement(n + 1000));
        if (n >= 0) results[name][way].push((performance.now() - start) / 1000);
      }
    }
  }
  await Promise.all(Object.values(connections).map((connection) => connection.close()));
  console.log(JSON.stringify(results));
}

main(process.argv.slice(2));
