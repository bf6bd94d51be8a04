#include <curl/curl.h>

#include "net/module/clients.h"

namespace costfence::net {
namespace {

class Clients final : public Module {
 public:
  std::unique_ptr<Redis> connect_redis(const std::string& url) const override {
    return open_redis(url);
  }
  HttpReply post_json(const std::string& url, const std::string& json,
                      Seconds timeout) const override {
    return post(url, json, timeout);
  }
};

}  // namespace
}  // namespace costfence::net

extern "C" __attribute__((visibility("default"))) const costfence::net::Module*
costfence_net_module() {
  [[maybe_unused]] static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
  static const costfence::net::Clients clients;
  return &clients;
}
