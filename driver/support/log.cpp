#include "support/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/basic_file_sink.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <syslog.h>

#include <cstdlib>
#include <mutex>

#include "support/process.h"
#include "support/text.h"

namespace costfence::log {
namespace {

constexpr std::size_t max_line_bytes = 2000;
constexpr const char* destination_variable = "COSTFENCE_LOG";

// spdlog's syslog sink would call openlog(), which replaces the host's own syslog identity.
void to_syslog(const std::string& line) { syslog(LOG_ERR, "costfence: %s", line.c_str()); }

class Log {
 public:
  void write(spdlog::level::level_enum level, const std::string& line) {
    const std::lock_guard lock(mutex_);
    if (auto destination = environment(destination_variable); destination != destination_) {
      logger_.reset();
      destination_ = std::move(destination);
      if (destination_) open(*destination_);
    }
    if (logger_) logger_->log(level, line);
  }

 private:
  void open(const std::string& destination) {
    spdlog::sink_ptr sink;
    if (destination == "stderr") {
      sink = std::make_shared<spdlog::sinks::stderr_sink_st>();
    } else {
      sink = std::make_shared<spdlog::sinks::basic_file_sink_st>(destination);
    }
    logger_.emplace("costfence", std::move(sink));
    logger_->set_pattern("%Y-%m-%dT%H:%M:%S.%eZ costfence[%P] %l: %v",
                         spdlog::pattern_time_type::utc);
    logger_->flush_on(spdlog::level::info);
    logger_->set_error_handler(to_syslog);
  }

  std::mutex mutex_;
  std::optional<std::string> destination_;
  std::optional<spdlog::logger> logger_;
};

void write(spdlog::level::level_enum level, std::string_view message) noexcept {
  try {
    const std::string line = one_line(message, max_line_bytes);
    if (level == spdlog::level::err) to_syslog(line);
    process_wide<Log>().write(level, line);
  } catch (const std::exception& error) {
    syslog(LOG_ERR, "costfence: cannot write to COSTFENCE_LOG: %s", error.what());
  }
}

}  // namespace

void info(std::string_view message) noexcept {
  if (std::getenv(destination_variable) != nullptr) write(spdlog::level::info, message);
}

void error(std::string_view message) noexcept { write(spdlog::level::err, message); }

}  // namespace costfence::log
