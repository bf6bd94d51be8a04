#include "engines/bigquery/service.h"

#include "support/text.h"
#include "target/connection_string.h"

namespace costfence::engines::bigquery {
namespace {

// From BIGQUERY=<url>,OAUTH2=<host>.
std::string private_endpoint(const std::string& uris) {
  constexpr std::string_view label = "BIGQUERY=";
  const std::size_t at = upper(uris).find(label);
  if (at == std::string::npos) return {};
  const std::string_view rest = std::string_view(uris).substr(at + label.size());
  const std::string url(trim(rest.substr(0, rest.find(','))));
  return url.find("://") == std::string::npos ? std::string("https://").append(url) : url;
}

}  // namespace

Service find_service(const policy::BigQuery& settings, const target::Login& login,
                     const std::string& catalog) {
  const target::ConnectionString keys(login.connection_string);
  const std::string dsn = login.credentials ? login.credentials->dsn : keys.get("DSN").value_or("");
  const auto key = [&](const char* name) {
    return keys.get(name).value_or(target::dsn_setting(dsn, name).value_or(""));
  };
  const auto either = [](const std::string& first, const std::string& second) {
    return first.empty() ? second : first;
  };

  Service service{
      either(settings.endpoint, either(private_endpoint(key("PrivateServiceConnectUris")),
                                       "https://bigquery.googleapis.com")),
      settings.token_command, either(settings.project, either(catalog, key("Catalog"))),
      either(settings.location, either(key("SessionLocation"), key("Location")))};
  while (service.endpoint.ends_with('/')) service.endpoint.pop_back();
  const std::string dataset = key("DefaultDataset");
  const std::size_t dot = dataset.rfind('.');
  service.dataset = dataset.substr(dot + 1);
  service.dataset_project = dot != std::string::npos
                                ? dataset.substr(0, dot)
                                : either(either(catalog, key("Catalog")), service.project);
  service.legacy_sql = key("SQLDialect") == "0";
  return service;
}

}  // namespace costfence::engines::bigquery
