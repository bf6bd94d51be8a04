#include "net/module.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <link.h>

#include <atomic>
#include <filesystem>

namespace costfence::net {
namespace {

namespace fs = std::filesystem;

// Beside the driver's libraries, wherever they or the command were installed or built.
fs::path locate() {
  constexpr const char* file = "libcostfence-net.so";
  Dl_info unused{};
  void* map = nullptr;
  dladdr1(reinterpret_cast<void*>(&locate), &unused, &map, RTLD_DL_LINKMAP);
  const std::string_view own = map != nullptr ? static_cast<link_map*>(map)->l_name : "";
  const fs::path folder = fs::weakly_canonical(own.empty() ? "/proc/self/exe" : own).parent_path();
  for (const char* way : {COSTFENCE_LIBRARIES_FROM_PROGRAM, "../odbc"}) {
    if (own.empty() && fs::exists(folder / way / file)) return folder / way / file;
  }
  return folder / file;
}

}  // namespace

const Module& module() {
  static std::atomic<const Module*> loaded = nullptr;
  if (loaded == nullptr) {
    void* const library = dlopen(locate().c_str(), RTLD_NOW | RTLD_LOCAL);
    void* const entry = library != nullptr ? dlsym(library, "costfence_net_module") : nullptr;
    if (entry == nullptr)
      throw std::runtime_error(fmt::format("the network module does not load: {}", dlerror()));
    loaded = reinterpret_cast<const Module* (*)()>(entry)();
  }
  return *loaded;
}

}  // namespace costfence::net
