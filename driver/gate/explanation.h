// Puts a verdict into words.
#pragma once

#include <cstddef>
#include <optional>

#include "gate/verdict.h"
#include "plan/findings.h"
#include "sql/diagnostic.h"

namespace costfence::gate {

struct Explanation {
  plan::Guidance guidance;                 // empty where the verdict kept no plan
  std::optional<sql::Diagnostic> refusal;  // what the agent gets
};

// `remark` is a sentence to follow the figures.
Explanation explain(const Verdict& verdict, const policy::Settings& settings,
                    const plan::FactSource& facts = {}, std::string_view remark = {});

constexpr std::string_view refused_before = "It was refused before: resending will not help";

// Notes a refusal, and says whether this process has refused the same statement lately.
bool note_refusal(std::size_t statement_hash);

}  // namespace costfence::gate
