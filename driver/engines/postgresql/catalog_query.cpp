#include "engines/postgresql/catalog_query.h"

#include <fmt/core.h>

#include "engines/postgresql/copy.h"

namespace costfence::engines::postgresql {

std::string catalog_query(const plan::Table& table) {
  // A unique index proves one row only if it is checked at once and is on plain columns. LIKE can
  // use an index only under the C collation or with a pattern operator class. A view has a rule.
  return fmt::format(R"(/* costfence catalog */
WITH t AS (
  SELECT c.oid, c.relname, c.reltuples, pg_partition_root(c.oid) AS root
  FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
  WHERE n.nspname = {} AND c.relname = {})
SELECT kind, name, column_name, to_schema, to_table, to_column FROM (
  SELECT 'table' AS kind, NULL::text AS name, nullif(t.reltuples, -1)::bigint::text AS column_name,
         0::bigint AS ordinal, NULL::text AS to_schema, NULL::text AS to_table, NULL::text AS to_column
  FROM t
  UNION ALL
  SELECT 'namesake', NULL, NULL, 0, n.nspname, NULL, NULL
  FROM t JOIN pg_class c ON (c.relhasrules OR c.relhassubclass) AND lower(c.relname) = lower(t.relname)
  JOIN pg_namespace n ON n.oid = c.relnamespace
  UNION ALL
  SELECT 'parent', NULL, (SELECT count(*) FROM pg_partition_tree(t.root) WHERE isleaf)::text, 0,
         n.nspname, c.relname, NULL
  FROM t JOIN pg_class c ON c.oid = t.root AND c.oid <> t.oid JOIN pg_namespace n ON n.oid = c.relnamespace
  UNION ALL
  SELECT 'partition', NULL, a.attname, k.n, NULL, NULL, NULL
  FROM t JOIN pg_partitioned_table p ON p.partrelid = t.root
  CROSS JOIN unnest(p.partattrs::int2[]) WITH ORDINALITY k(attnum, n)
  JOIN pg_attribute a ON a.attrelid = t.root AND a.attnum = k.attnum
  UNION ALL
  SELECT CASE WHEN i.indpred IS NOT NULL THEN 'partial'
              WHEN i.indisunique AND i.indimmediate THEN 'unique' ELSE 'index' END,
         x.relname, a.attname, k.n, NULL, NULL,
         CASE WHEN i.indcollation[k.n - 1] <> 0 AND o.opcname NOT LIKE '%pattern_ops' AND o.opcname NOT LIKE '%trgm_ops'
               AND coalesce(nullif(l.collcollate, ''), CASE WHEN l.collname = 'default' THEN d.datcollate END, '')
                   NOT IN ('C', 'POSIX') THEN 'no LIKE' END
  FROM t JOIN pg_index i ON i.indrelid = t.oid AND i.indisvalid JOIN pg_class x ON x.oid = i.indexrelid
  CROSS JOIN unnest(i.indkey::int2[]) WITH ORDINALITY k(attnum, n)
  LEFT JOIN pg_attribute a ON a.attrelid = t.oid AND a.attnum = k.attnum
  LEFT JOIN pg_opclass o ON o.oid = i.indclass[k.n - 1]
  LEFT JOIN pg_collation l ON l.oid = i.indcollation[k.n - 1]
  JOIN pg_database d ON d.datname = current_database()
  WHERE k.n <= i.indnkeyatts
  UNION ALL
  SELECT 'foreign', f.conname, a.attname, k.n, n.nspname, c.relname, r.attname
  FROM t JOIN pg_constraint f ON f.conrelid = t.oid AND f.contype = 'f'
  CROSS JOIN unnest(f.conkey, f.confkey) WITH ORDINALITY k(attnum, refnum, n)
  JOIN pg_attribute a ON a.attrelid = t.oid AND a.attnum = k.attnum
  JOIN pg_attribute r ON r.attrelid = f.confrelid AND r.attnum = k.refnum
  JOIN pg_class c ON c.oid = f.confrelid JOIN pg_namespace n ON n.oid = c.relnamespace
) AS facts
ORDER BY kind DESC, name, ordinal)",
                     literal(table.schema), literal(table.name));
}

}  // namespace costfence::engines::postgresql
