#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace costfence::policy {

class Field;

constexpr double bytes_in_tib = 1099511627776.0;

// Where a text is empty, the target driver's own connection keys decide.
struct BigQuery {
  double price_per_tib = 6.25;
  std::string project;
  std::string location;
  std::string endpoint;
  std::vector<std::string> token_command{"gcloud", "auth", "print-access-token"};

  double dollars(double bytes) const { return bytes / bytes_in_tib * price_per_tib; }
  bool operator==(const BigQuery&) const = default;
};

// Both throw Error. The first overrides `settings` key by key; the second reads "10 GiB".
void read_bigquery(const Field& block, BigQuery& settings);
double read_size(const Field& field);

// In the unit that spells it most briefly, so as a rule the one that it was given in.
std::string show_size(double bytes);

// As YAML, with only the name of the token's program.
std::string show(const BigQuery& settings);

// A token may go to any https address, and over plain http to this machine only.
bool is_safe_endpoint(std::string_view url);

}  // namespace costfence::policy
