#pragma once

#include <exception>
#include <string>
#include <utility>
#include <vector>

namespace costfence::sql {

struct Diagnostic {
  std::string state;  // SQLSTATE
  int native = 0;
  std::string message;

  bool operator==(const Diagnostic&) const = default;
};

// A failure, as the records that the application would read. There is always at least one.
class Error : public std::exception {
 public:
  explicit Error(std::vector<Diagnostic> records) : records_(std::move(records)) {}
  explicit Error(Diagnostic record) : records_{std::move(record)} {}

  const std::vector<Diagnostic>& records() const { return records_; }
  const Diagnostic& first() const { return records_.front(); }
  const char* what() const noexcept override { return first().message.c_str(); }

 private:
  std::vector<Diagnostic> records_;
};

}  // namespace costfence::sql
