#include "gate/recorder.h"

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <system_error>

#include "audit/statement_text.h"
#include "gate/refusal.h"
#include "gate/units.h"
#include "policy/keys.h"
#include "policy/policy.h"

namespace costfence::gate {
namespace {

audit::Destination destination_of(const policy::Settings& settings) {
  return {settings.audit,
          static_cast<std::uint64_t>(std::min(settings.audit_max_mb, 1e9) * (1 << 20))};
}

double milliseconds(Seconds time) { return std::round(time.count() * 1e6) / 1e3; }

audit::Fields describe_text(const engines::Reading& reading, const policy::Settings& settings) {
  const audit::Masked masked = audit::mask(reading.tokens(), reading.dialect_known);
  const bool full = settings.audit_sql == policy::AuditSql::full;
  const bool cut = reading.text.size() > audit::max_sql_bytes;
  return audit::Fields()
      .add("intent", audit::intent_of(reading.tokens()))
      .add("sql", !full ? masked.sql
                  : cut ? one_line(reading.text, audit::max_sql_bytes)
                        : reading.text)
      .add("fingerprint", masked.fingerprint);
}

std::optional<double> code_of(const Ruling& ruling) {
  if (!ruling.objection || !is_refusal(ruling.objection->first())) return std::nullopt;
  return ruling.objection->first().native;
}

std::string_view verdict_of(const Ruling& ruling, const Verdict& verdict) {
  if (ruling.unknown) return "unknown";
  if (ruling.objection) return code_of(ruling) ? "refuse" : "error";
  return verdict.decision == Decision::leash ? "leash" : "allow";
}

std::string_view kind_of(const engines::Reading& reading, const Verdict& verdict) {
  if (verdict.metadata) return "metadata";
  if (reading.writes) return "write";
  return reading.work == engines::Work::control ? "control" : "read";
}

std::string_view name_of(Ending ending) {
  constexpr std::array names{"ok", "error", "cancelled", "stopped", "capped"};
  return names.at(static_cast<std::size_t>(ending));
}

}  // namespace

void require_audit_log(const policy::Settings& settings) {
  try {
    if (!settings.audit.empty()) audit::open(destination_of(settings));
  } catch (const std::system_error& error) {
    throw policy::Error(fmt::format("cannot write the audit log {}", error.what()));
  }
}

void Recorder::record(Run& run, Known& known, const ledger::Identity& identity,
                      policy::Engine engine, const Ruling& ruling, bool will_run) {
  const policy::Settings& settings = *known.settings;
  if (settings_ != known.settings) {
    settings_ = known.settings;
    destination_ = std::make_shared<audit::Destination>(destination_of(settings));
    const std::string_view entry =
        settings.entry.empty() ? std::string_view("defaults") : settings.entry;
    connection_ = audit::Fields()
                      .add("host", audit::host_name())
                      .add("policy", settings.hash)
                      .add("mode", settings.observes() ? "observe" : "enforce")
                      .add("engine", policy::name_of(engine))
                      .add("dsn", identity.dsn.empty() ? entry : identity.dsn)
                      .add("entry", settings.entry)
                      .add("agent", identity.agent)
                      .add("run", identity.run);
  }
  if (known.described.json().empty()) known.described = describe_text(*known.reading, settings);

  const Verdict& verdict = run.verdict;
  std::string id = audit::new_id();
  audit::Fields fields = connection_;
  fields.add(known.described)
      .add_word("kind", kind_of(*run.reading, verdict))
      .add_word("verdict", verdict_of(ruling, verdict))
      .add("code", code_of(ruling))
      .add("cost", verdict.priced ? std::optional(verdict.cost) : std::nullopt)
      .add("limit", settings.max_cost)
      .add(verdict.findings ? *verdict.findings : audit::describe_findings({}, {}))
      .add("check_ms", milliseconds(ruling.took));
  if (const auto dollars = dollars_for(verdict.cost, settings))
    fields.add("dollars", verdict.priced ? dollars : std::nullopt);
  if (ruling.request) {
    fields.add("request", ruling.request->id);
    if (will_run) fields.add("approved_by", ruling.request->decided_by);
  }
  audit::append(*destination_, audit::event_line("check", id, fields));
  if (!will_run) return;

  run.meter.on_end([destination = destination_, id = std::move(id)](const Tally& tally) {
    audit::Fields done;
    done.add_word("outcome", name_of(tally.ending))
        .add("elapsed_ms", milliseconds(tally.elapsed))
        .add("rows", tally.rows);
    audit::append(*destination, audit::event_line("done", id, done));
  });
}

}  // namespace costfence::gate
