#pragma once

#include "net/module.h"

namespace costfence::net {

std::unique_ptr<Redis> open_redis(const std::string& url);
HttpReply post(const std::string& url, const std::string& json, Seconds timeout);

}  // namespace costfence::net
