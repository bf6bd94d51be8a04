
#include "cli/explain/output.h"
#include "cli/json.h"
#include "cli/missing_indexes.h"
#include "gate/units.h"

namespace costfence::cli {
namespace {

const char* name_of(const gate::Verdict& verdict) {
  if (verdict.refuses()) return "refuse";
  return verdict.decision == gate::Decision::leash ? "leash" : "allow";
}

std::string name_of(const plan::Table& table) {
  return printable(table.schema.empty() ? table.name : table.schema + '.' + table.name);
}

}  // namespace

std::string as_json(const gate::Preview& preview) {
  const auto& [verdict, explanation, settings] = preview;
  Json findings = Json::array();
  for (const plan::Finding& finding : explanation.guidance.findings) {
    findings.push_back({{"kind", plan::name_of(finding.kind)},
                        {"table", name_of(finding.table)},
                        {"column", printable(finding.column)},
                        {"share", finding.share},
                        {"rows", finding.rows},
                        {"cause", finding.advice.cause},
                        {"fix", finding.advice.fix}});
  }
  Json indexes = Json::array();
  if (verdict.plan) {
    for (const plan::MissingIndex& index : missing_indexes(*verdict.plan)) {
      indexes.push_back({{"table", name_of(index.table)},
                         {"saving", index.saving},
                         {"statement", create_index(index)}});
    }
  }
  const auto& refusal = explanation.refusal;
  Json document{{"verdict", name_of(verdict)},
                {"cost", has_price(verdict, *settings) ? Json(verdict.cost) : Json()},
                {"limit", or_null(settings->max_cost)},
                {"code", refusal ? Json(refusal->native) : Json()},
                {"message", refusal ? refusal->message : ""},
                {"findings", findings},
                {"missing_indexes", indexes}};
  if (const auto dollars = gate::dollars_for(verdict.cost, *settings)) {
    document["dollars"] = has_price(verdict, *settings) ? Json(*dollars) : Json();
  }
  return json_text(document) + '\n';
}

}  // namespace costfence::cli
