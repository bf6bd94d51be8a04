#include <curl/curl.h>
#include <fcntl.h>
#include <hiredis/hiredis.h>
#include <poll.h>

#include <stdexcept>

#include "net/module/clients.h"
#include "net/module/no_sigpipe.h"

#ifdef COSTFENCE_REDIS_TLS
#include <hiredis/hiredis_ssl.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#endif

namespace costfence::net {
namespace {

constexpr timeval timeout{.tv_sec = 1, .tv_usec = 0};

class Url {
 public:
  explicit Url(const std::string& text) {
    if (!url_ || curl_url_set(url_.get(), CURLUPART_URL, text.c_str(), CURLU_NON_SUPPORT_SCHEME) !=
                     CURLUE_OK) {
      throw std::runtime_error("its URL is not like redis://user:password@host:6379/0");
    }
  }

  std::string operator[](CURLUPart part) const {
    char* text = nullptr;
    curl_url_get(url_.get(), part, &text, CURLU_URLDECODE);
    const std::unique_ptr<char, decltype(&curl_free)> owned(text, curl_free);
    return text != nullptr ? text : "";
  }

 private:
  std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> url_{curl_url(), curl_url_cleanup};
};

std::vector<std::string> flatten(const redisReply& whole) {
  std::vector<std::string> words;
  std::vector<const redisReply*> pending{&whole};
  while (!pending.empty()) {
    const redisReply& reply = *pending.back();
    pending.pop_back();
    if (reply.type == REDIS_REPLY_ERROR)
      throw std::runtime_error(std::string("Redis says: ").append(reply.str));
    if (reply.type == REDIS_REPLY_INTEGER) words.push_back(std::to_string(reply.integer));
    if (reply.str != nullptr) words.emplace_back(reply.str, reply.len);
    for (std::size_t i = reply.elements; i-- > 0;) pending.push_back(reply.element[i]);
  }
  return words;
}

class Connection final : public Redis {
 public:
  explicit Connection(const Url& url) {
    std::string host = url[CURLUPART_HOST];
    if (host.starts_with('[')) host = host.substr(1, host.size() - 2);
    const std::string port = url[CURLUPART_PORT];
    const bool tls = url[CURLUPART_SCHEME] == "rediss";
#ifndef COSTFENCE_REDIS_TLS
    if (tls)
      throw std::runtime_error(
          "rediss:// needs a CostFence that was built with hiredis 1.0 or later, with TLS");
#endif
    context_.reset(
        redisConnectWithTimeout(host.c_str(), port.empty() ? 6379 : std::stoi(port), timeout));
    if (!context_) throw std::bad_alloc();
    if (context_->err != 0 || redisSetTimeout(context_.get(), timeout) != REDIS_OK) fail();
    fcntl(context_->fd, F_SETFD, FD_CLOEXEC);
#ifdef COSTFENCE_REDIS_TLS
    if (tls) start_tls(host);
#endif
    const std::string user = url[CURLUPART_USER];
    const std::string password = url[CURLUPART_PASSWORD];
    if (!password.empty())
      command(user.empty() ? std::vector<std::string>{"AUTH", password}
                           : std::vector<std::string>{"AUTH", user, password});
    if (const std::string path = url[CURLUPART_PATH]; path.size() > 1)
      command({"SELECT", path.substr(1)});
  }

  std::vector<std::string> command(const std::vector<std::string>& words) override {
    std::vector<const char*> starts;
    std::vector<std::size_t> lengths;
    for (const std::string& word : words) {
      starts.push_back(word.data());
      lengths.push_back(word.size());
    }
    const NoSigpipe quiet;
    const std::unique_ptr<void, decltype(&freeReplyObject)> reply(
        redisCommandArgv(context_.get(), static_cast<int>(words.size()), starts.data(),
                         lengths.data()),
        freeReplyObject);
    if (!reply) fail();
    return flatten(*static_cast<redisReply*>(reply.get()));
  }

  bool is_open() const override {
    pollfd socket{context_->fd, POLLIN, 0};
    return poll(&socket, 1, 0) == 0;
  }

 private:
  [[noreturn]] void fail() const {
    throw std::runtime_error(std::string("Redis does not answer: ").append(context_->errstr));
  }

#ifdef COSTFENCE_REDIS_TLS
  // hiredis's own TLS set-up checks the certificate, but not that it is for this host.
  void start_tls(const std::string& host) {
    const std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)> settings(
        SSL_CTX_new(TLS_client_method()), SSL_CTX_free);
    if (!settings || SSL_CTX_set_default_verify_paths(settings.get()) != 1)
      throw std::runtime_error("OpenSSL did not start");
    SSL_CTX_set_verify(settings.get(), SSL_VERIFY_PEER, nullptr);
    std::unique_ptr<SSL, decltype(&SSL_free)> tls(SSL_new(settings.get()), SSL_free);
    if (!tls || SSL_set1_host(tls.get(), host.c_str()) != 1 ||
        SSL_set_tlsext_host_name(tls.get(), host.c_str()) != 1)
      throw std::runtime_error("OpenSSL did not start");
    const NoSigpipe quiet;
    if (redisInitiateSSL(context_.get(), tls.get()) != REDIS_OK) {
      ERR_clear_error();  // the host would take them for errors of its own next TLS call
      const long verdict = SSL_get_verify_result(tls.get());
      if (verdict == X509_V_OK) fail();
      throw std::runtime_error(std::string("Redis's certificate is refused: ")
                                   .append(X509_verify_cert_error_string(verdict)));
    }
    static_cast<void>(tls.release());  // the context owns it now
  }
#endif

  std::unique_ptr<redisContext, decltype(&redisFree)> context_{nullptr, redisFree};
};

}  // namespace

std::unique_ptr<Redis> open_redis(const std::string& url) {
  return std::make_unique<Connection>(Url(url));
}

}  // namespace costfence::net
