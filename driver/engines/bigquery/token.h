// Access tokens, which come from a program that the operator names.
#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <stop_token>
#include <string>
#include <vector>

#include "support/process.h"

namespace costfence::engines::bigquery {

// A program and its arguments. It runs without a shell.
using Command = std::vector<std::string>;

// The last token of each command, for any thread.
class Tokens {
 public:
  // A token is kept for some minutes, unless it is the one that the server has `rejected`. Throws
  // CheckFailed, which never quotes the program's output.
  std::string get(const Command& command, const std::string& rejected, CoarseClock::time_point now,
                  const std::stop_token& stop);

 private:
  struct Kept {
    std::string token;
    CoarseClock::time_point expires;
    bool being_fetched = false;
  };

  std::mutex mutex_;
  std::condition_variable_any fetched_;
  std::map<Command, Kept> by_command_;
};

// From the process's own Tokens.
std::string access_token(const Command& command, const std::string& rejected,
                         const std::stop_token& stop);

}  // namespace costfence::engines::bigquery
