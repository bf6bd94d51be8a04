// Finding and loading the real driver.
#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace costfence::target {

struct Api;

// The operator's set-up is wrong. The text says how, and never holds a secret.
struct SetupError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Which forms of the text functions a library exports.
enum class Widths { ansi, wide, both };

// The file name of the CostFence library that fits a target with these widths.
std::string_view library_for(Widths widths);

struct Library {
  std::string path;
  Widths widths;
  const Api& api;
};

// Loads a driver by its name in odbcinst.ini or its path, once, and for good: a driver that is
// unloaded while one of its threads lives crashes the process. Throws SetupError.
const Library& load(const std::string& driver);

// Whether a driver's name or path leads to one of CostFence's libraries.
bool is_costfence(const std::string& driver);
// Loads such a library, to see which it really is. Throws SetupError.
Widths widths_of_twin(const std::string& driver);

// A non-empty value from odbc.ini or odbcinst.ini.
std::optional<std::string> dsn_setting(const std::string& dsn, const char* key);
std::optional<std::string> driver_setting(const std::string& driver, const char* key);

// The DSNs in odbc.ini, the user's and the system's, each once.
std::vector<std::string> dsn_names();

}  // namespace costfence::target
