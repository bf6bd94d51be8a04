#include "engines/sqlserver/catalog_query.h"

#include <fmt/core.h>

#include "engines/sqlserver/literals.h"
#include "support/text.h"

namespace costfence::engines::sqlserver {

std::string catalog_query(const plan::Table& table) {
  const auto bracketed = [](const std::string& name) { return enclose(name, '[', ']'); };
  const std::string database = bracketed(table.database);
  const sql::Value name{
      .state = sql::Value::State::text,
      .type = sql::Type::national_text,
      .data = fmt::format("{}.{}.{}", database, bracketed(table.schema), bracketed(table.name))};
  // The search for namesakes passes over every object, and must not wait for others' DDL.
  return fmt::format(R"(/* costfence catalog */
SELECT kind, name, column_name, to_schema, to_table, to_column FROM (
  SELECT o.object_id, 'table' AS kind, o.name, NULL AS column_name, 0 AS ordinal,
         NULL AS to_schema, NULL AS to_table, NULL AS to_column
  FROM {0}.sys.objects o
  UNION ALL
  SELECT o.object_id, 'namesake', NULL, NULL, 0, s.name, NULL, NULL
  FROM {0}.sys.objects o
  JOIN {0}.sys.objects v WITH (NOLOCK) ON v.type IN ('V', 'SN') AND LOWER(v.name) = LOWER(o.name)
  JOIN {0}.sys.schemas s WITH (NOLOCK) ON s.schema_id = v.schema_id
  UNION ALL
  SELECT i.object_id,
         CASE WHEN i.has_filter = 1 THEN 'partial' WHEN i.is_unique = 1 THEN 'unique' ELSE 'index' END,
         i.name, c.name, k.key_ordinal, NULL, NULL, NULL
  FROM {0}.sys.indexes i
  JOIN {0}.sys.index_columns k ON k.object_id = i.object_id AND k.index_id = i.index_id
  JOIN {0}.sys.columns c ON c.object_id = k.object_id AND c.column_id = k.column_id
  WHERE i.type IN (1, 2) AND k.key_ordinal > 0 AND i.is_disabled = 0 AND i.is_hypothetical = 0
  UNION ALL
  SELECT k.object_id, 'partition', NULL, c.name, k.partition_ordinal, NULL, NULL, NULL
  FROM {0}.sys.index_columns k
  JOIN {0}.sys.columns c ON c.object_id = k.object_id AND c.column_id = k.column_id
  WHERE k.index_id IN (0, 1) AND k.partition_ordinal > 0
  UNION ALL
  SELECT f.parent_object_id, 'foreign', n.name, c.name, f.constraint_column_id, s.name, t.name, r.name
  FROM {0}.sys.foreign_key_columns f
  JOIN {0}.sys.objects n ON n.object_id = f.constraint_object_id
  JOIN {0}.sys.columns c ON c.object_id = f.parent_object_id AND c.column_id = f.parent_column_id
  JOIN {0}.sys.objects t ON t.object_id = f.referenced_object_id
  JOIN {0}.sys.schemas s ON s.schema_id = t.schema_id
  JOIN {0}.sys.columns r ON r.object_id = t.object_id AND r.column_id = f.referenced_column_id
) AS facts
WHERE object_id = OBJECT_ID({1})
ORDER BY kind DESC, name, ordinal)",
                     database, *typed_literal(name));
}

}  // namespace costfence::engines::sqlserver
