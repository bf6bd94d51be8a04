#include <curl/curl.h>

#include "net/module/clients.h"

namespace costfence::net {
namespace {

class Clients final : public Module {
 public:
  std::unique_ptr<Redis> connect_redis(const std::string& url) const override {
    return open_redis(url);
  }
  std::unique_ptr<Http> open_http() const override { return net::open_http(); }
};

}  // namespace
}  // namespace costfence::net

extern "C" __attribute__((visibility("default"))) const costfence::net::Module*
costfence_net_module() {
  [[maybe_unused]] static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
  static const costfence::net::Clients clients;
  return &clients;
}
