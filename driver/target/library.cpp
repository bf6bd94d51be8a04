#include "target/library.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <link.h>

#include <array>
#include <filesystem>
#include <map>
#include <mutex>
#include <set>

#include "support/process.h"
#include "support/text.h"
#include "target/api.h"

// Last, since it includes the ODBC headers without their visibility.
#include <odbcinst.h>

namespace costfence::target {
namespace {

std::optional<std::string> ini_setting(const char* file, const std::string& section,
                                       const char* key) {
  std::array<char, 1024> value{};  // unixODBC reads no longer lines
  if (!section.empty()) {
    SQLGetPrivateProfileString(section.c_str(), key, "", value.data(), value.size(), file);
  }
  if (value[0] == '\0') return std::nullopt;
  return value.data();
}

// Like the manager, look for a bare file name in its driver folder first.
std::string locate(const std::string& driver) {
  std::string file = driver;
  if (driver.find('/') == std::string::npos) {
    file = driver_setting(driver, "Driver64")
               .value_or(driver_setting(driver, "Driver").value_or(driver));
  }
  if (file.find('/') != std::string::npos) return file;
  const auto in_driver_folder = std::filesystem::path(COSTFENCE_SYSTEM_DRIVER_DIR) / file;
  return std::filesystem::exists(in_driver_folder) ? in_driver_folder.string() : file;
}

// dlsym() also searches a library's dependencies, among which the manager may be.
void* own_symbol(void* library, const char* name) {
  void* const symbol = dlsym(library, name);
  link_map* wanted = nullptr;
  void* owner = nullptr;
  Dl_info unused{};
  const bool own = symbol != nullptr && dlinfo(library, RTLD_DI_LINKMAP, &wanted) == 0 &&
                   dladdr1(symbol, &unused, &owner, RTLD_DL_LINKMAP) != 0 && owner == wanted;
  return own ? symbol : nullptr;
}

Api read_api(void* library) {
  Api api;
#define FUNCTION(name, id, arguments, handler) \
  api.name = reinterpret_cast<decltype(api.name)>(own_symbol(library, #name));
#define TEXT_FUNCTION(name, id, arguments, handler)                            \
  api.name = reinterpret_cast<decltype(api.name)>(own_symbol(library, #name)); \
  api.name##W = reinterpret_cast<decltype(api.name##W)>(own_symbol(library, #name "W"));
#include "target/functions.def"

  // It takes no text, and FreeTDS's wide form calls back into the manager and fails.
  if (api.SQLGetTypeInfo != nullptr) api.SQLGetTypeInfoW = api.SQLGetTypeInfo;
  if (!api.wide())
    api.SQLError = reinterpret_cast<decltype(api.SQLError)>(own_symbol(library, "SQLError"));
  return api;
}

Widths widths_of(const Api& api) {
  if (!api.wide()) return Widths::ansi;
  return api.SQLExecDirect == nullptr ? Widths::wide : Widths::both;
}

struct Loaded {
  Loaded(const std::string& path, const Api& functions)
      : api(functions), library{path, widths_of(api), api} {}

  Api api;
  Library library;
};

struct Libraries {
  std::mutex mutex;
  std::map<std::string, Loaded> by_path;
};

}  // namespace

std::string_view library_for(Widths widths) {
  if (widths == Widths::both) return "libcostfence.so";
  return widths == Widths::wide ? "libcostfencew.so" : "libcostfencea.so";
}

const Library& load(const std::string& driver) {
  const std::string path = locate(driver);
  auto& libraries = process_wide<Libraries>();
  const std::lock_guard lock(libraries.mutex);
  if (const auto known = libraries.by_path.find(path); known != libraries.by_path.end()) {
    return known->second.library;
  }
  if (is_costfence(path)) {
    throw SetupError(
        fmt::format("The target '{}' is CostFence itself; name the real driver", driver));
  }
  void* const handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) {
    throw SetupError(
        fmt::format("The target '{}' is neither a working driver in odbcinst.ini nor a library: {}",
                    driver, dlerror()));
  }
  const Api api = read_api(handle);
  if (api.SQLAllocHandle == nullptr || (api.SQLExecDirect == nullptr && !api.wide())) {
    throw SetupError(fmt::format("The target '{}' is not an ODBC 3 driver", driver));
  }
  return libraries.by_path.try_emplace(path, path, api).first->second.library;
}

bool is_costfence(const std::string& driver) {
  std::error_code unreachable;
  const std::filesystem::path path = locate(driver);
  const std::filesystem::path real = std::filesystem::weakly_canonical(path, unreachable);
  return (unreachable ? path : real).filename().string().starts_with("libcostfence");
}

Widths widths_of_twin(const std::string& driver) {
  void* const handle = dlopen(locate(driver).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) {
    throw SetupError(fmt::format("The driver '{}' does not load: {}", driver, dlerror()));
  }
  return widths_of(read_api(handle));
}

std::optional<std::string> dsn_setting(const std::string& dsn, const char* key) {
  return ini_setting("odbc.ini", dsn, key);
}

std::optional<std::string> driver_setting(const std::string& driver, const char* key) {
  return ini_setting("odbcinst.ini", driver, key);
}

std::vector<std::string> dsn_names() {
  // unixODBC stops at the first name that does not fit, and does not say so.
  constexpr int longest_name = 1024;
  std::vector<char> list(std::size_t{16} * longest_name);
  while (SQLGetPrivateProfileString(nullptr, nullptr, "", list.data(),
                                    static_cast<int>(list.size()), "odbc.ini") >
         static_cast<int>(list.size()) - 2 * longest_name) {
    list.assign(list.size() * 4, '\0');
  }
  std::set<std::string> seen{"odbc", "odbc data sources", "odbc drivers"};  // the manager's own
  std::vector<std::string> names;
  for (std::string_view name = list.data(); !name.empty(); name = name.data() + name.size() + 1) {
    if (seen.insert(lower(name)).second) names.emplace_back(name);
  }
  return names;
}

}  // namespace costfence::target
