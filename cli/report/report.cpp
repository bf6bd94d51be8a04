#include "cli/report/report.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <stdexcept>
#include <system_error>

#include "cli/report/page.h"
#include "cli/report/summary.h"
#include "cli/terminal.h"
#include "support/scope_exit.h"

namespace costfence::cli {
namespace {

namespace fs = std::filesystem;

void check_output(const ReportOptions& options) {
  for (const std::string& file : options.files) {
    std::error_code absent;
    if (fs::equivalent(file == "-" ? "/dev/stdin" : file, options.output, absent)) {
      throw std::runtime_error(options.output + " is one of the logs: give -o another name");
    }
  }
  const fs::file_status status = fs::symlink_status(options.output);
  if (fs::exists(status) && !fs::is_regular_file(status)) {
    throw std::runtime_error(options.output + " is not a plain file: give -o another name");
  }
}

// Without a '<', nothing in the data can end its <script> element or open a comment.
std::string page_with(std::string_view json) {
  constexpr std::string_view marker = "@data@";
  const std::string_view whole = page_template();
  const std::size_t at = whole.find(marker);
  if (at == std::string_view::npos) {
    throw std::runtime_error(
        "this build has no Chart.js 3 or 4, and so no page; use --json, or build with "
        "-DCOSTFENCE_CHART_JS=FILE");
  }
  std::string page(whole.substr(0, at));
  for (const char& c : json) page += c == '<' ? "\\u003c" : std::string_view(&c, 1);
  return page.append(whole.substr(at + marker.size()));
}

// A new file of mode 600 takes the name, so that an old file's mode does not carry over, and a
// failure leaves no half of a page.
void write_private(const std::string& path, std::string_view text) {
  const auto require = [&](bool succeeded) {
    if (!succeeded) throw std::system_error(errno, std::generic_category(), path);
  };
  std::string temporary = path + ".XXXXXX";
  const int file = mkstemp(temporary.data());
  require(file >= 0);
  const ScopeExit clean_up([&] {
    close(file);
    unlink(temporary.c_str());
  });
  while (!text.empty()) {
    const ssize_t written = write(file, text.data(), text.size());
    require(written > 0);
    text.remove_prefix(static_cast<std::size_t>(written));
  }
  require(fsync(file) == 0 && std::rename(temporary.c_str(), path.c_str()) == 0);
}

}  // namespace

ExitStatus report(const ReportOptions& options) {
  if (!options.output.empty()) check_output(options);
  const Summary summary = summarize(options.files);
  if (summary.statements == 0) fmt::print(stderr, "The log holds no statements.\n");
  if (!options.output.empty()) write_private(options.output, page_with(summary.json));
  if (options.json) {
    fmt::print("{}\n", summary.json);
  } else {
    fmt::print("Wrote {}. Statements: {}\n", printable(options.output), summary.statements);
  }
  return ExitStatus::fine;
}

}  // namespace costfence::cli
