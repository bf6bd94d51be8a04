// One DSN's entry in the policy file, put in and taken out as text.
#pragma once

#include "cli/install/text_file.h"
#include "policy/settings.h"

namespace costfence::cli {

struct StarterEntry {
  std::string dsn;
  std::string audit;
  policy::Engine engine = policy::Engine::automatic;

  // As it stands under `dsns`, with each level indented by `indent`.
  Lines lines(const std::string& indent) const;
};

enum class EntryState { added, observes, enforces };

// Keeps an entry that is there. The edit stands only if the driver's own parser finds the new
// entry and all else as before; if not, this throws policy::Error and leaves `file` alone.
EntryState add_entry(TextFile& file, const StarterEntry& entry);

// Takes out the entry, if it is still as add_entry() wrote it, and a file that holds no more.
bool remove_entry(TextFile& file, const std::string& dsn);

}  // namespace costfence::cli
