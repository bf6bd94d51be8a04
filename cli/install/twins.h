// The guarded twins in odbcinst.ini.
#pragma once

#include "cli/install/site.h"
#include "policy/settings.h"

namespace costfence::cli {

struct Twin {
  std::string name;
  policy::Engine engine = policy::Engine::automatic;  // what its entries need
};

bool is_twin(const IniSection& driver);

// Registers a twin for each driver that loads, or for --driver alone. `wanted` is a driver's name
// or library, or empty: it gets --name, its twin is returned, and a failure to make that is thrown.
Twin add_twins(Site& site, const std::string& wanted);

}  // namespace costfence::cli
