#include "policy/field.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>
#include <numeric>
#include <sstream>
#include <utility>

#include "policy/policy.h"
#include "support/text.h"

namespace costfence::policy {
namespace {

constexpr std::size_t max_quoted_bytes = 60;
constexpr std::size_t max_expanded_bytes = std::size_t{16} << 20;
constexpr int max_depth = 20;
constexpr double max_seconds = 1e9;  // well inside what a clock's nanoseconds can hold

// YAML::Load would ignore a second document, and with it whatever limits are written there.
class ShapeCheck : public YAML::EventHandler {
 public:
  explicit ShapeCheck(const Source& source) : source_(source) {}

  void OnDocumentStart(const YAML::Mark& where) override {
    if (std::exchange(started_, true)) {
      source_.fail(where, "a second YAML document starts here; a policy is one document");
    }
  }
  void OnSequenceStart(const YAML::Mark& where, const std::string&, YAML::anchor_t,
                       YAML::EmitterStyle::value) override {
    descend(where);
  }
  void OnMapStart(const YAML::Mark& where, const std::string&, YAML::anchor_t,
                  YAML::EmitterStyle::value) override {
    descend(where);
  }
  void OnSequenceEnd() override { --depth_; }
  void OnMapEnd() override { --depth_; }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark&, YAML::anchor_t) override {}
  void OnAlias(const YAML::Mark&, YAML::anchor_t) override {}
  void OnScalar(const YAML::Mark&, const std::string&, YAML::anchor_t,
                const std::string&) override {}

 private:
  // The parser recurses, on a stack that belongs to the host.
  void descend(const YAML::Mark& where) {
    if (++depth_ > max_depth) {
      source_.fail(where, fmt::format("nested more than {} levels deep", max_depth));
    }
  }

  const Source& source_;
  bool started_ = false;
  int depth_ = 0;
};

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replaced = diagonal + (to_lower(c) == b[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replaced, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

std::size_t position(std::string_view name, std::span<const std::string_view> names) {
  const auto same = [&](std::string_view known) { return same_letters(known, name); };
  return std::ranges::find_if(names, same) - names.begin();
}

bool is_variable_name(std::string_view name) {
  return !name.empty() && std::ranges::all_of(name, [](char c) {
    return c == '_' || is_digit(c) || to_lower(c) != to_upper(c);
  });
}

// YAML ends a line at a lone CR, but yaml-cpp would let a comment run on and hide what follows.
std::string with_lone_crs_as_newlines(std::string text) {
  if (text.find('\0') != std::string::npos) return text;  // UTF-16, whose bytes are not characters
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\r' && text[i + 1] != '\n') text[i] = '\n';
  }
  return text;
}

// What comes along when a policy is pasted. The parser's messages never name these.
std::string_view paste_hint(std::string_view yaml) {
  if (yaml.find("```") != std::string_view::npos) return "; remove the Markdown fences (```)";
  if (yaml.find("\u00A0") != std::string_view::npos) return "; the file has a no-break space";
  if (yaml.find("\n\t") != std::string_view::npos) return "; indent with spaces, not tabs";
  return "";
}

}  // namespace

std::string quoted_name(std::string_view name) {
  return '\'' + one_line(name, max_quoted_bytes) + '\'';
}

void Source::fail(const YAML::Mark& where, std::string_view cause) const {
  throw Error(fmt::format("{}:{}: {}", path, std::max(where.line, 0) + 1, cause));
}

Field::Field(std::string key, const YAML::Node& value, const YAML::Mark& where, Source& source)
    : key_(std::move(key)), value_(value), where_(where), source_(&source) {}

Field Field::document(std::string_view yaml, Source& source) {
  try {
    const std::string text = with_lone_crs_as_newlines(std::string(yaml));
    std::istringstream stream(text);
    YAML::Parser parser(stream);
    ShapeCheck check(source);
    while (parser.HandleNextDocument(check)) {
    }
    const YAML::Node root = YAML::Load(text);
    return {"the policy", root, root.Mark(), source};
  } catch (const YAML::Exception& error) {
    source.fail(error.mark,
                fmt::format("not valid YAML: {}{}", one_line(error.msg, 2 * max_quoted_bytes),
                            paste_hint(yaml)));
  }
}

void Field::fail(std::string_view cause) const { source_->fail(where_, cause); }

void Field::fail_expecting(std::string_view expected) const {
  std::string found = "empty";
  if (value_.IsMap()) found = "a mapping";
  if (value_.IsSequence()) found = "a list";
  if (value_.IsScalar() && !trim(value_.Scalar()).empty()) found = quoted_name(value_.Scalar());
  fail(fmt::format("{} must be {}, but is {}", one_line(key_, max_quoted_bytes), expected, found));
}

void Field::count_bytes(std::size_t bytes) const {
  source_->bytes_expanded += bytes;
  if (source_->bytes_expanded > max_expanded_bytes) {
    fail(fmt::format("the policy expands to more than {} MB", max_expanded_bytes >> 20));
  }
}

std::vector<Field> Field::fields() const {
  if (!value_.IsMap() && !value_.IsNull()) fail_expecting("lines of the form 'key: value'");
  std::vector<Field> fields;
  std::map<std::string, int> first_lines;
  for (const auto& pair : value_) {
    // An empty value has no place of its own, so a field is where its key is.
    Field field(std::string(trim(pair.first.Scalar())), pair.second, pair.first.Mark(), *source_);
    if (field.key_.empty()) field.fail("a key must be a name");
    const auto [first, fresh] = first_lines.emplace(lower(field.key_), field.where_.line + 1);
    if (!fresh) {
      field.fail(fmt::format("{} is given twice, first on line {}", quoted_name(field.key_),
                             first->second));
    }
    fields.push_back(std::move(field));
  }
  return fields;
}

std::vector<Field> Field::items() const {
  if (!value_.IsSequence()) fail_expecting("a list, such as [a, b] or []");
  count_bytes(value_.size() * sizeof(std::string));
  std::vector<Field> items;
  for (const YAML::Node& item : value_) {
    items.push_back({"each item of " + key_, item, item.IsNull() ? where_ : item.Mark(), *source_});
  }
  return items;
}

std::string Field::text() const {
  if (!value_.IsScalar()) fail_expecting("one value");
  std::string_view rest = value_.Scalar();
  count_bytes(rest.size());
  std::string text;
  for (std::size_t start = 0; (start = rest.find("${")) != std::string_view::npos;) {
    const std::size_t end = rest.find('}', start);
    const std::string name(rest.substr(start + 2, end - start - 2));
    if (end == std::string_view::npos || !is_variable_name(name)) {
      fail(key_ + " has a '${' that is not of the form ${NAME}");
    }
    const auto& value = source_->variables.get(name);
    if (!value) {
      fail(fmt::format("{} uses the environment variable {}, which is unset or empty", key_,
                       quoted_name(name)));
    }
    count_bytes(value->size());
    text.append(rest.substr(0, start)).append(*value);
    rest.remove_prefix(end + 1);
  }
  text = std::string(trim(text.append(rest)));
  if (text.empty()) fail_expecting("one value");
  return text;
}

std::string Field::path() const {
  return (std::filesystem::absolute(source_->path).parent_path() / text())
      .lexically_normal()
      .string();
}

double Field::number(Zero zero) const {
  const std::string_view expected =
      zero == Zero::allowed ? "a number, 0 or more" : "a number above 0";
  if (!value_.IsScalar() || trim(value_.Scalar()).empty()) fail_expecting(expected);
  const std::string spelled = text();
  const auto number = parse_number(std::string_view(spelled).substr(spelled[0] == '+' ? 1 : 0));
  if (!number) fail_expecting(fmt::format("{}, written like 1.5 or 1500", expected));
  if (*number < 0 || (*number == 0 && zero == Zero::refused)) fail_expecting(expected);
  return *number;
}

std::uint64_t Field::count(Zero zero) const {
  constexpr double largest = 1e15;
  const double value = number(zero);
  if (value != std::floor(value) || value > largest) fail_expecting("a whole number");
  return static_cast<std::uint64_t>(value);
}

Seconds Field::seconds(Zero zero) const {
  const double count = number(zero);
  if (count > max_seconds) fail_expecting(fmt::format("at most {:.0f}", max_seconds));
  return Seconds(count);
}

std::size_t Field::value_among(std::span<const std::string_view> names) const {
  const std::size_t index = value_.IsScalar() ? position(text(), names) : names.size();
  if (index == names.size()) fail_expecting(fmt::format("{}", fmt::join(names, " or ")));
  return index;
}

std::size_t Field::key_among(std::span<const std::string_view> names) const {
  if (const std::size_t index = position(key_, names); index < names.size()) return index;
  if (key_ == "<<") fail("YAML merge keys are not supported; put shared settings under 'defaults'");
  const std::string_view typed = std::string_view(key_).substr(0, max_quoted_bytes);
  const auto distance = [&](std::string_view name) { return edit_distance(typed, name); };
  const std::string_view nearest = *std::ranges::min_element(names, {}, distance);
  if (distance(nearest) * 2 <= nearest.size()) {
    fail(fmt::format("unknown key {}; did you mean '{}'?", quoted_name(key_), nearest));
  }
  fail(fmt::format("unknown key {}; the keys here are {}", quoted_name(key_),
                   fmt::join(names, ", ")));
}

}  // namespace costfence::policy
