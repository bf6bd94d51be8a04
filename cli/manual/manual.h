// The man page and the shell completion, both drawn from the command line's own description.
#pragma once

#include <string>
#include <vector>

namespace costfence::cli {

struct OptionHelp {
  std::vector<std::string> names;  // with their dashes; none for a positional argument
  std::string value;               // such as FILE; empty for a flag
  std::string description;
};

struct CommandHelp {
  std::string name;  // all its words, "costfence" first
  std::string description;
  std::string footer;
  std::vector<OptionHelp> options;
};

// Both take the program first, and each command before those under it.
std::string man_page(const std::vector<CommandHelp>& commands);
std::string bash_completion(const std::vector<CommandHelp>& commands);

}  // namespace costfence::cli
