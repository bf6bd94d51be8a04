#include "cli/doctor/report.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdio>

#include "cli/json.h"
#include "engines/failures.h"

namespace costfence::cli::doctor {
namespace {

struct Look {
  std::string_view name;
  std::string_view mark;
  Style style;
};

const Look& look_of(Status status) {
  static constexpr std::array<Look, 4> looks{{{"ok", "ok  ", Style::good},
                                              {"warning", "WARN", Style::warning},
                                              {"failed", "FAIL", Style::bad},
                                              {"skipped", "skip", Style::faint}}};
  return looks.at(static_cast<std::size_t>(status));
}

}  // namespace

Finding ok(std::string detail) { return {Status::ok, std::move(detail)}; }

void expect(bool holds, std::string detail) {
  if (!holds) throw Finding{Status::failed, std::move(detail)};
}

Report::Report(bool json, std::vector<std::string> secrets)
    : json_(json), secrets_(std::move(secrets)) {
  std::erase(secrets_, "");
}

bool Report::test(std::string_view name, std::string_view fix,
                  const std::function<Finding()>& run) {
  Finding finding = attempt(run);
  const Status status = finding.status;
  if (finding.fix.empty() && (status == Status::failed || status == Status::warning)) {
    finding.fix = fix;
  }
  add(name, std::move(finding));
  return status != Status::failed;
}

void Report::skip(std::string_view name, std::string why) {
  add(name, {Status::skipped, std::move(why)});
}

Finding Report::attempt(const std::function<Finding()>& run) const {
  try {
    return run();
  } catch (const Finding& finding) {
    return {finding.status, without_secrets(finding.detail), finding.fix};
  } catch (const engines::CheckFailed& failure) {
    // Of the fixes written for an agent, only these are of use to the operator.
    constexpr std::string_view relay = "ask the operator to ";
    const auto& [cause, fix] = failure.advice;
    return {Status::failed, without_secrets(cause),
            fix.starts_with(relay) ? fix.substr(relay.size()) : ""};
  } catch (const sql::Error& error) {
    // FreeTDS puts the reason for a failed login in a record of its own.
    std::string text;
    for (const sql::Diagnostic& record : error.records()) {
      text.append(text.empty() ? "" : "; ").append(engines::without_sources(record.message));
    }
    return {Status::failed, without_secrets(text)};
  } catch (const std::exception& error) {
    return {Status::failed, without_secrets(error.what())};
  }
}

std::string Report::without_secrets(std::string text) const {
  constexpr std::string_view mask = "***";
  for (const std::string& secret : secrets_) {
    for (std::size_t at = 0; (at = text.find(secret, at)) != std::string::npos; at += mask.size()) {
      text.replace(at, secret.size(), mask);
    }
  }
  return text;
}

void Report::add(std::string_view name, Finding finding) {
  if (!json_) {
    const Look& look = look_of(finding.status);
    const std::string label = fmt::format("{}  {:<19}", look.mark, name);
    std::string text = terminal_.paragraph(label, finding.detail);
    text.replace(0, look.mark.size(), terminal_.paint(look.style, look.mark));
    if (!finding.fix.empty()) {
      text += terminal_.paragraph(std::string(label.size(), ' ') + "Fix: ", finding.fix);
    }
    fmt::print("{}", text);
    std::fflush(stdout);
  }
  lines_.push_back({std::string(name), std::move(finding)});
}

bool Report::finish() const {
  const auto count = [&](Status status) {
    return std::ranges::count(lines_, status, [](const Line& line) { return line.finding.status; });
  };
  const bool passed = count(Status::failed) == 0;
  if (!json_) {
    fmt::print("\n{} passed, {} failed, {} with a warning, {} skipped\n", count(Status::ok),
               count(Status::failed), count(Status::warning), count(Status::skipped));
    return passed;
  }
  Json json{{"ok", passed}};
  for (const auto& [name, finding] : lines_) {
    json["checks"].push_back({{"name", name},
                              {"status", look_of(finding.status).name},
                              {"detail", printable(finding.detail)},
                              {"fix", or_null(finding.fix)}});
  }
  print_json(json);
  return passed;
}

}  // namespace costfence::cli::doctor
