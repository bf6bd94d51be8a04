#include "plan/plan.h"

#include <utility>

namespace costfence::plan {

void Plan::append(Plan&& later) {
  const std::size_t offset = nodes.size();
  for (Node& node : later.nodes) {
    if (node.parent) *node.parent += offset;
    for (std::size_t& child : node.children) child += offset;
    nodes.push_back(std::move(node));
  }
  // A batch that does no work, such as a lone SET, has no say in what the whole is.
  if (later.statements > 0) metadata = later.metadata && (metadata || statements == 0);
  statements += later.statements;
  cost += later.cost;
  if (!unpriced) unpriced = std::move(later.unpriced);
  in_bytes |= later.in_bytes;
  folds_case |= later.folds_case;
  missing_indexes.insert(missing_indexes.end(), later.missing_indexes.begin(),
                         later.missing_indexes.end());
  changes_database |= later.changes_database;
}

}  // namespace costfence::plan
