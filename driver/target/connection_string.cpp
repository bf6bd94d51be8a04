#include "target/connection_string.h"

#include <algorithm>

#include "support/text.h"

namespace costfence::target {
namespace {

constexpr auto npos = std::string_view::npos;

std::size_t closing_brace(std::string_view text, std::size_t open) {
  std::size_t close = text.find('}', open);
  while (close != npos && text.substr(close).starts_with("}}")) close = text.find('}', close + 2);
  return close;
}

}  // namespace

ConnectionString::ConnectionString(std::string_view text) {
  while (!text.empty()) {
    Entry entry;
    std::size_t end = text.find_first_of("=;");
    entry.key = trim(text.substr(0, end));
    if (end != npos && text[end] == '=') {
      const std::size_t value = std::min(text.find_first_not_of(' ', end + 1), text.size());
      if (text.substr(value).starts_with('{')) {
        const std::size_t close = std::min(closing_brace(text, value), text.size());
        entry.value = unenclose(std::string(text.substr(value, close - value)) + '}');
        end = text.find(';', close);
      } else {
        end = text.find(';', value);
        entry.value = trim(text.substr(value, end - value));
      }
    }
    entry.typed = text.substr(0, end == npos ? npos : end + 1);
    text.remove_prefix(entry.typed.size());
    entries_.push_back(std::move(entry));
  }
}

std::optional<std::string> ConnectionString::get(std::string_view key) const {
  const auto last = std::find_if(entries_.rbegin(), entries_.rend(),
                                 [&](const Entry& entry) { return same_letters(entry.key, key); });
  if (last == entries_.rend()) return std::nullopt;
  return last->value;
}

std::vector<std::string> ConnectionString::keys() const {
  std::vector<std::string> keys(entries_.size());
  std::ranges::transform(entries_, keys.begin(), &Entry::key);
  return keys;
}

void ConnectionString::remove(std::string_view key) {
  std::erase_if(entries_, [&](const Entry& entry) { return same_letters(entry.key, key); });
}

void ConnectionString::set(std::string_view key, std::string_view value) {
  remove(key);
  // Not every driver takes braces off every value, so they are used only where needed.
  const bool plain = value.find_first_of(";{}%+") == npos && trim(value) == value;
  const std::string typed = plain ? std::string(value) : enclose(value, '{', '}');
  // In front, where an unclosed brace in the last entry cannot swallow it.
  entries_.insert(entries_.begin(),
                  {std::string(key), std::string(value), std::string(key) + '=' + typed + ';'});
}

std::string ConnectionString::text() const {
  std::string text;
  for (const Entry& entry : entries_) text += entry.typed;
  return text;
}

}  // namespace costfence::target
