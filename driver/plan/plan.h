// What an optimizer expects a batch to do, in terms that fit any engine.
#pragma once

#include <cstddef>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "plan/advice.h"
#include "plan/expression.h"
#include "plan/names.h"

namespace costfence::plan {

// The engine's reply is not a whole plan. The text says what is wrong with it.
struct Unreadable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

constexpr std::size_t max_operators = 250'000;

enum class Kind {
  scan,       // reads a table or an index from end to end
  seek,       // reads ranges of an index
  lookup,     // fetches the rest of a row that an index found
  constants,  // rows spelled out in the statement
  function,   // rows that a function returns
  remote,     // work that another server does
  write,
  join,
  aggregate,
  sort,
  window,
  top,    // stops after a number of rows
  spool,  // keeps rows to hand them out again
  check,  // enforces a constraint
  other,
};

struct Node {
  Kind kind = Kind::other;
  std::string name;  // the engine's own, such as "Clustered Index Scan"
  std::optional<Table> table;
  std::string alias;
  std::string index;

  std::optional<std::size_t> parent;  // indexes into Plan::nodes
  std::vector<std::size_t> children;

  double rows = 0;        // returned by one execution
  double rows_read = 0;   // by one execution, before filtering
  double table_rows = 0;  // if known
  double row_bytes = 0;
  double executions = 1;
  double own_cost = 0;  // of all executions
  double subtree_cost = 0;
  double full_cost = 0;  // own_cost as it would be without a row goal; never less

  // Has a condition of its own, or for another reason may read any number of rows to return one.
  bool filters = false;
  bool stops_at_match = false;  // a join that leaves its last input at the first match (EXISTS)
  bool row_goal = false;        // the engine says that it priced only the first rows

  // Set where the operator finds its rows by one equality on each of these index columns.
  std::vector<std::string> equality_key;

  Expression key;               // what a seek looks for
  Expression filter;            // what it tests on each row, or on each pair of rows
  std::vector<Column> columns;  // a sort's first key, or a join's first on each side

  bool loops = false;           // a join that goes through its last input for each row of its first
  bool correlated = false;      // and hands it that row's values
  bool subquery = false;        // runs for each row of its parent
  bool orders_result = false;   // a sort that is known to be there for ORDER BY
  bool not_in = false;          // has the shape of NOT IN; a join must also test for NULL
  bool all_partitions = false;  // reads a partitioned table without leaving any partition out
  // Returns the rows of each input in turn. It has an alias if they may be one table's partitions.
  bool appends = false;
  bool rows_read_unknown = false;  // the plan does not say how many rows it reads
  bool under_star = false;         // its statement selects *
};

// An index that the optimizer says it would have used.
struct MissingIndex {
  Table table;
  std::vector<std::string> keys;
  std::vector<std::string> included;
  double saving = 0;  // as a share of its statement's cost
};

struct Plan {
  // The operators of all statements. Each is followed by all those under it.
  std::vector<Node> nodes;
  // Statements that do work or might, which leaves out SET, transaction control and the like.
  std::size_t statements = 0;

  double cost = 0;                 // the sum of the root operators
  std::optional<Advice> unpriced;  // about the first statement that `cost` does not cover
  // Only reads system catalogs, or returns one row of constants.
  bool metadata = false;
  bool changes_database = false;
  bool in_bytes = false;    // its cost is what it reads, and it has no operators but scans
  bool folds_case = false;  // a name with capitals has to be quoted
  std::vector<MissingIndex> missing_indexes;

  // Adds the plan of a later batch. An empty Plan is a fit start.
  void append(Plan&& later);
};

// The cost if no filtered scan under a row goal (TOP, EXISTS) finds its rows early.
double cost_if_unlucky(const Plan& plan);
// Those scans.
std::vector<std::size_t> lucky_reads(const Plan& plan);

struct KeyAccess {
  Table table;
  std::vector<std::string> columns;

  bool operator==(const KeyAccess&) const = default;
};

// Set if the plan is one statement that reaches one table, by one equality seek and nothing else.
// A write may also seek in other tables to check foreign keys. Whether the columns are a unique
// key is for the catalog to say.
std::optional<KeyAccess> key_access(const Plan& plan);

}  // namespace costfence::plan
