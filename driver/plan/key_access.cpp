#include "plan/plan.h"

namespace costfence::plan {
namespace {

// Foreign keys are checked after the write: beneath a check, but not beneath the write itself.
std::vector<bool> find_constraint_checks(const Plan& plan) {
  std::vector<bool> checks(plan.nodes.size());
  std::vector<bool> feeds_write(plan.nodes.size());
  bool writes = false;
  for (std::size_t i = 0; i < plan.nodes.size(); ++i) {
    const Node& node = plan.nodes[i];
    writes |= node.kind == Kind::write;
    feeds_write[i] = node.kind == Kind::write || (node.parent && feeds_write[*node.parent]);
    checks[i] =
        !feeds_write[i] && (node.kind == Kind::check || (node.parent && checks[*node.parent]));
  }
  return writes ? checks : std::vector<bool>(plan.nodes.size());
}

}  // namespace

std::optional<KeyAccess> key_access(const Plan& plan) {
  if (plan.statements != 1 || plan.unpriced) return std::nullopt;
  const std::vector<bool> checks = find_constraint_checks(plan);
  const Table* table = nullptr;
  const Node* seek = nullptr;
  for (std::size_t i = 0; i < plan.nodes.size(); ++i) {
    const Node& node = plan.nodes[i];
    switch (node.kind) {
      case Kind::scan:
      case Kind::constants:  // these drive a seek once for each value of a list
      case Kind::function:
      case Kind::remote:
        return std::nullopt;
      case Kind::seek:
        if (checks[i]) continue;
        if (node.equality_key.empty()) return std::nullopt;
        break;
      case Kind::lookup:
      case Kind::write:
        break;
      default:
        continue;
    }
    if (!node.table || (table != nullptr && *table != *node.table)) return std::nullopt;
    table = &*node.table;
    if (node.kind == Kind::lookup || node.equality_key.empty()) continue;
    if (seek != nullptr || node.executions > 1) return std::nullopt;
    seek = &node;
  }
  if (seek == nullptr) return std::nullopt;
  return KeyAccess{*table, seek->equality_key};
}

}  // namespace costfence::plan
