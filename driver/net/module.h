// The network clients. They live in a library of their own, which is loaded when it is first
// needed: libcurl and OpenSSL can clash with the copies that Conda and Python wheels bring.
#pragma once

#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "support/process.h"

namespace costfence::net {

// Everything here throws std::runtime_error, whose text holds no secret.

class Redis {
 public:
  virtual ~Redis() = default;
  // The reply's strings and numbers in order, however they nest, without its nils.
  virtual std::vector<std::string> command(const std::vector<std::string>& words) = 0;
  // False if the server has hung up. Costs no round trip.
  virtual bool is_open() const = 0;
};

struct HttpRequest {
  std::string url;
  std::optional<std::string> json;  // with it a POST, without it a GET
  std::string token;                // may be empty
  Seconds timeout{0};
};

struct HttpReply {
  long status = 0;
  Seconds retry_after{0};
  std::string body;
};

// Keeps its connection open. Verifies TLS, and follows no redirect.
class Http {
 public:
  virtual ~Http() = default;
  virtual HttpReply send(const HttpRequest& request, const std::stop_token& stop) = 0;
};

class Module {
 public:
  virtual std::unique_ptr<Redis> connect_redis(const std::string& url) const = 0;
  virtual std::unique_ptr<Http> open_http() const = 0;

 protected:
  ~Module() = default;
};

const Module& module();

}  // namespace costfence::net
