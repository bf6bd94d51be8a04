// SET options, as far as pricing depends on them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sql/tokens.h"

namespace costfence::engines::sqlserver {

struct Option {
  std::string name;                  // in capitals
  std::optional<std::string> value;  // none if only the server knows it

  bool shapes_plans() const;
  // All of those but the isolation level, which changes locking and not the work.
  bool sways_estimates() const;
  bool acts_at_parse_time() const;
  // SHOWPLAN_XML, NOEXEC and their kin: while one is on, statements do not run.
  bool suspends_execution() const;
  // In the priced copy it would hide the plan, or shrink the estimate.
  bool disturbs_pricing() const;

  bool operator==(const Option&) const = default;
};

// The options that one SET statement assigns.
std::vector<Option> read_set(const sql::Tokens& tokens, sql::Range statement);

// The last value of each option that matters, in the order in which they were set.
class Options {
 public:
  void set(Option option);
  // The option has this value or still its former one.
  void perhaps_set(Option option);
  const std::vector<Option>& all() const { return options_; }

  bool may_be_on(std::string_view name) const;
  // The name of an option that may be keeping statements from running.
  std::optional<std::string> suspension() const;
  // Whether another connection can be made to plan as this one does, and the SQL for it.
  bool can_be_mirrored() const;
  std::string script() const;
  // Whether making `changes` would leave estimates as they are under these options.
  bool covers(const Options& changes) const;

  // A pool's reset clears everything but the isolation level.
  void reset();

 private:
  bool already_has(const Option& option) const;

  std::vector<Option> options_;
};

}  // namespace costfence::engines::sqlserver
