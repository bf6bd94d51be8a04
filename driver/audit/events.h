// The audit log's two events, as lines of JSON. docs/audit.md describes the format.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "plan/findings.h"
#include "support/process.h"

namespace costfence::audit {

constexpr int format_version = 1;

// Some of an event's fields, encoded once for all the events that share them.
class Fields {
 public:
  // Empty text is null.
  Fields& add(std::string_view name, std::string_view text);
  // For a word of our own, which needs no escaping.
  Fields& add_word(std::string_view name, std::string_view word);
  Fields& add(std::string_view name, std::optional<double> number);
  Fields& add(const Fields& more);

  const std::string& json() const { return json_; }

 private:
  friend Fields describe_findings(std::span<const plan::Finding>,
                                  std::span<const plan::MissingIndex>);
  Fields& add_encoded(std::string_view name, std::string_view value);

  std::string json_;  // each field has a comma in front
};

// What each is, and where. Advice is left out, since it can quote the statement's values.
Fields describe_findings(std::span<const plan::Finding> findings,
                         std::span<const plan::MissingIndex> missing_indexes);

// Unique across processes and hosts.
std::string new_id();
std::string host_name();

// A whole line, stamped with the present time.
std::string event_line(std::string_view event, std::string_view id, const Fields& fields);

}  // namespace costfence::audit
