#include "cli/doctor/probe.h"

#include <fmt/core.h>

#include "cli/doctor/report.h"
#include "engines/failures.h"

namespace costfence::cli::doctor {

Probe::Probe(const target::Login& login, policy::Engine wanted)
    : session_(*login.library), caller_{session_, login}, transaction_(caller_) {
  session_.open(login, patience);
  engine_name_ = engines::choose_engine(caller_, wanted);
  engine_ = engines::make_engine(caller_, engine_name_);
}

Probe::~Probe() {
  // Drivers refuse to disconnect inside a transaction.
  if (caller_.in_transaction) transaction_.roll_back();
}

std::vector<target::Row> Probe::run(const std::string& sql, Seconds limit) {
  const auto reading = engine_->read(sql, {});
  auto results = within(limit, [&](const auto& stop) { return session_.run(sql, stop); });
  engine_->ran(*reading, {.succeeded = true});
  transaction_.ran(*reading, true);
  return results.empty() ? std::vector<target::Row>() : std::move(results.front().rows);
}

void Probe::arrange(const std::string& sql) {
  try {
    run(sql);
  } catch (const sql::Error& error) {
    throw Finding{Status::skipped, fmt::format("cannot be tested, since {} fails: {}", sql,
                                               engines::without_sources(error.what()))};
  }
}

engines::Price Probe::price(const std::string& sql, const sql::Values& values) {
  const auto reading = engine_->read(sql, {});
  engines::Price price = within(patience, [&](const auto& stop) {
    return engine_->price({*reading, values, values.size(), stop});
  });
  const auto& unpriced = reading->unpriced ? reading->unpriced : price.plan.unpriced;
  if (unpriced) throw Finding{Status::failed, "no price: " + unpriced->cause};
  return price;
}

}  // namespace costfence::cli::doctor
