#include <curl/curl.h>

#include <stdexcept>

#include "net/module/clients.h"
#include "net/module/no_sigpipe.h"

namespace costfence::net {
namespace {

constexpr std::size_t max_reply_bytes = std::size_t{128} << 20;  // a dry run echoes its query

template <class Thing, auto release>
using Owned = std::unique_ptr<Thing, decltype([](Thing* thing) { release(thing); })>;

std::size_t collect(char* bytes, std::size_t, std::size_t count, void* body) noexcept try {
  return static_cast<std::string*>(body)->append(bytes, count).size() <= max_reply_bytes ? count
                                                                                         : 0;
} catch (const std::bad_alloc&) {
  return 0;
}

class Client final : public Http {
 public:
  HttpReply send(const HttpRequest& request, const std::stop_token& stop) override {
    const Owned<CURL, curl_easy_cleanup> curl(curl_easy_init());
    const Owned<curl_slist, curl_slist_free_all> headers(
        curl_slist_append(nullptr, "Content-Type: application/json"));
    if (!transfers_ || !curl || !headers) throw std::runtime_error("libcurl did not start");
    curl_slist_append(headers.get(), "Expect:");  // which would cost a round trip
    if (!request.token.empty())
      curl_slist_append(headers.get(),
                        std::string("Authorization: Bearer ").append(request.token).c_str());

    HttpReply reply;
    curl_easy_setopt(curl.get(), CURLOPT_URL, request.url.c_str());
    curl_easy_setopt(curl.get(), CURLOPT_HTTPHEADER, headers.get());
    if (request.json) curl_easy_setopt(curl.get(), CURLOPT_POSTFIELDS, request.json->c_str());
    // A proxy would see a plain request's token.
    if (!request.token.empty() && request.url.starts_with("http:"))
      curl_easy_setopt(curl.get(), CURLOPT_PROXY, "");
    curl_easy_setopt(curl.get(), CURLOPT_WRITEFUNCTION, collect);
    curl_easy_setopt(curl.get(), CURLOPT_WRITEDATA, &reply.body);
    curl_easy_setopt(curl.get(), CURLOPT_TIMEOUT_MS,
                     static_cast<long>(request.timeout.count() * 1000));
    curl_easy_setopt(curl.get(), CURLOPT_NOSIGNAL, 1L);  // signal handlers are the host's
    // The general text, since the detailed one quotes the address.
    if (const CURLcode result = transfer(curl.get(), stop); result != CURLE_OK)
      throw std::runtime_error(curl_easy_strerror(result));

    curl_off_t retry_after = 0;
    curl_easy_getinfo(curl.get(), CURLINFO_RESPONSE_CODE, &reply.status);
    curl_easy_getinfo(curl.get(), CURLINFO_RETRY_AFTER, &retry_after);
    reply.retry_after = Seconds(retry_after);
    return reply;
  }

 private:
  CURLcode transfer(CURL* curl, const std::stop_token& stop) {
    constexpr int longest_wait_ms = 1000;
    CURLM* const transfers = transfers_.get();
    const NoSigpipe quiet;
    const std::stop_callback wake(stop, [&] { curl_multi_wakeup(transfers); });
    curl_multi_add_handle(transfers, curl);
    int running = 1;
    while (curl_multi_perform(transfers, &running) == CURLM_OK && running > 0 &&
           !stop.stop_requested()) {
      curl_multi_poll(transfers, nullptr, 0, longest_wait_ms, nullptr);
    }
    int more = 0;
    const CURLMsg* const end = curl_multi_info_read(transfers, &more);
    const CURLcode result = end != nullptr ? end->data.result : CURLE_ABORTED_BY_CALLBACK;
    curl_multi_remove_handle(transfers, curl);
    return result;
  }

  Owned<CURLM, curl_multi_cleanup> transfers_{curl_multi_init()};  // keeps the connection open
};

}  // namespace

std::unique_ptr<Http> open_http() { return std::make_unique<Client>(); }

}  // namespace costfence::net
