#include <curl/curl.h>

#include <stdexcept>

#include "net/module/clients.h"

namespace costfence::net {

HttpReply post(const std::string& url, const std::string& json, Seconds timeout) {
  const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> curl(curl_easy_init(),
                                                                 curl_easy_cleanup);
  const std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers(
      curl_slist_append(nullptr, "Content-Type: application/json"), curl_slist_free_all);
  if (!curl || !headers) throw std::runtime_error("libcurl did not start");
  const curl_write_callback discard = [](char*, std::size_t, std::size_t bytes, void*) {
    return bytes;
  };
  curl_easy_setopt(curl.get(), CURLOPT_URL, url.c_str());
  curl_easy_setopt(curl.get(), CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(curl.get(), CURLOPT_POSTFIELDS, json.c_str());
  curl_easy_setopt(curl.get(), CURLOPT_WRITEFUNCTION, discard);
  curl_easy_setopt(curl.get(), CURLOPT_TIMEOUT_MS, static_cast<long>(timeout.count() * 1000));
  curl_easy_setopt(curl.get(), CURLOPT_NOSIGNAL, 1L);  // signal handlers are the host's
  // The general text, since the detailed one quotes the address.
  if (const CURLcode result = curl_easy_perform(curl.get()); result != CURLE_OK)
    throw std::runtime_error(curl_easy_strerror(result));

  HttpReply reply;
  curl_off_t retry_after = 0;
  curl_easy_getinfo(curl.get(), CURLINFO_RESPONSE_CODE, &reply.status);
  curl_easy_getinfo(curl.get(), CURLINFO_RETRY_AFTER, &retry_after);
  reply.retry_after = Seconds(retry_after);
  return reply;
}

}  // namespace costfence::net
