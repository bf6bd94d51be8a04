#pragma once

#include "net/module.h"

namespace costfence::net {

std::unique_ptr<Redis> open_redis(const std::string& url);
std::unique_ptr<Http> open_http();

}  // namespace costfence::net
