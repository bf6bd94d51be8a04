#include "cli/report/report.h"

#include <fmt/core.h>

#include <cstdio>
#include <filesystem>
#include <stdexcept>
#include <system_error>

#include "cli/draft.h"
#include "cli/report/page.h"
#include "cli/report/summary.h"
#include "cli/terminal.h"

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

}  // namespace

ExitStatus report(const ReportOptions& options) {
  if (!options.output.empty()) check_output(options);
  const Summary summary = summarize(options.files);
  if (summary.statements == 0) fmt::print(stderr, "The log holds no statements.\n");
  if (!options.output.empty()) {
    Draft page(options.output);
    page.write(page_with(summary.json), S_IRUSR | S_IWUSR);
    page.commit();
  }
  if (options.json) {
    fmt::print("{}\n", summary.json);
  } else {
    fmt::print("Wrote {}. Statements: {}\n", printable(options.output), summary.statements);
  }
  return ExitStatus::fine;
}

}  // namespace costfence::cli
