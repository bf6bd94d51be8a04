// The doctor's lines.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/terminal.h"

namespace costfence::cli::doctor {

enum class Status : std::uint8_t { ok, warning, failed, skipped };

// A test returns one, or throws it to end early.
struct Finding {
  Status status = Status::ok;
  std::string detail;
  std::string fix;
};

Finding ok(std::string detail);
// Otherwise the test fails with this detail.
void expect(bool holds, std::string detail);

class Report {
 public:
  // Text is printed line by line, since a server may be slow. No `secret` is ever quoted.
  Report(bool json, std::vector<std::string> secrets);

  // Whatever `run` throws is a failure, with `fix` unless it brings its own. False if it failed.
  bool test(std::string_view name, std::string_view fix, const std::function<Finding()>& run);
  void skip(std::string_view name, std::string why);
  // Prints the rest. False if any test failed.
  bool finish() const;

 private:
  struct Line {
    std::string name;
    Finding finding;
  };

  Finding attempt(const std::function<Finding()>& run) const;
  std::string without_secrets(std::string text) const;
  void add(std::string_view name, Finding finding);

  bool json_;
  std::vector<std::string> secrets_;
  Terminal terminal_;
  std::vector<Line> lines_;
};

}  // namespace costfence::cli::doctor
