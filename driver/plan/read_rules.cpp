// Findings about how a table is read.
#include <fmt/core.h>

#include <algorithm>

#include "plan/analysis.h"
#include "plan/figures.h"
#include "plan/rewrites.h"
#include "support/text.h"

namespace costfence::plan {
namespace {

constexpr double few_rows = 100;
// Beyond this part of a table, an index no longer pays.
constexpr double unselective = 0.2;
// Below this part, breadth does not explain why an index goes unused.
constexpr double selective = 0.001;

class Read {
 public:
  Read(Analysis& analysis, std::size_t i)
      : analysis_(analysis),
        words_(analysis.words),
        index_(i),
        node_(analysis[i]),
        table_(*node_.table),
        cost_(analysis.burden(i)),
        facts_(analysis.facts(table_, cost_)),
        key_(conditions_of(node_.key)) {
    collect(node_.filter);
    // A filter that the scan cannot apply itself stands just above it.
    for (auto above = node_.parent;
         above && analysis[*above].kind == Kind::other && analysis[*above].children.size() == 1 &&
         conditions_.size() < max_terms;
         above = analysis[*above].parent) {
      collect(analysis[*above].filter);
    }
  }

  void examine() {
    if (node_.kind == Kind::lookup) return lookups();
    bool explained = false;
    for (const Condition& condition : conditions_) explained |= defeats_index(condition);
    if (node_.all_partitions) partitions();
    if (explained) return;
    if (node_.kind == Kind::seek &&
        !(node_.rows < node_.rows_read * unselective && !conditions_.empty())) {
      return broad_seek();
    }
    conditions_.empty() ? unfiltered() : filtered();
  }

 private:
  bool is_own(const Column& column) const {
    return column.table == table_ && column.alias == node_.alias;
  }

  void collect(const Expression& filter) {
    for (Condition& condition : conditions_of(filter)) {
      // Under a join, optimizers add IS NOT NULL by themselves.
      if (is_own(condition.column) &&
          (condition.comparison != "IS NOT" || analysis_.purpose(index_) != Kind::join))
        conditions_.push_back(std::move(condition));
    }
  }

  void add(FindingKind kind, const std::string& column, std::string cause, std::string fix) {
    analysis_.add(
        {kind, table_, column, total_rows_read(node_), 0, {std::move(cause), std::move(fix)}},
        cost_);
    analysis_.cover(index_, index_ + 1);
  }

  std::string scanned() const {
    if (node_.rows_read_unknown)
      return node_.kind == Kind::scan ? "the whole table is scanned" : "many rows are read";
    const std::string rows = format_rows(total_rows_read(node_));
    return fmt::format("{} {} {}", rows, rows == "1 row" ? "is" : "are",
                       node_.kind == Kind::scan ? "scanned" : "read");
  }

  bool lacks_index(const std::string& column) const {
    return facts_ != nullptr && !leads_an_index(*facts_, column);
  }

  bool index_fails_like(const std::string& column) const {
    return facts_ != nullptr && !lacks_index(column) && !serves_like(*facts_, column);
  }

  std::string without_like(const std::string& column) const {
    return fmt::format(
        "the index on {} cannot serve LIKE; match the whole value with =, which changes the answer",
        words_.name(column));
  }

  // A rewrite is promised only where an index would serve it.
  std::string if_indexed(const std::string& column, std::string_view rewrite,
                         std::string_view example = {}) const {
    if (lacks_index(column)) {
      return fmt::format("no index starts with {}, so a rewrite alone will not help; {}",
                         words_.name(column), words_.narrow(facts_));
    }
    const std::string fix = fmt::format("{}{}{}", rewrite, example.empty() ? "" : ": ", example);
    return facts_ != nullptr ? fix : fmt::format("if it is indexed, {}", fix);
  }

  std::string cause_of(std::string_view obstacle, const Condition& condition) const {
    return fmt::format(
        "{} {} keeps {} index from being used, so {}", obstacle, words_.column(condition.column),
        facts_ != nullptr && !lacks_index(condition.column.name) ? "its" : "any", scanned());
  }

  bool defeats_index(const Condition& condition) {
    const std::string& column = condition.column.name;
    const bool compares_own_columns = condition.other_column && !condition.joins();
    // Where the seek is on that column already, the rest only trims its range.
    const bool seeks_on_it = std::ranges::count(key_, condition.column, &Condition::column) > 0;
    if (compares_own_columns || seeks_on_it || std::ranges::count(reported_, column) > 0)
      return false;
    if (condition.has_leading_wildcard()) {
      add(FindingKind::leading_wildcard, column,
          cause_of("the leading wildcard in LIKE on", condition),
          index_fails_like(column) ? without_like(column)
                                   : if_indexed(column,
                                                "match the start of the value (LIKE 'abc%') or all "
                                                "of it, which changes the answer"));
    } else if (!condition.wrapper) {
      return false;
    } else if (condition.wrapper->kind == Term::Kind::conversion) {
      const auto form = bare_form(condition, words_.name(column), conditions_);
      add(FindingKind::implicit_conversion, column,
          cause_of(
              fmt::format("the implicit conversion to {} of", words_.name(condition.wrapper->name)),
              condition),
          if_indexed(column, "give the value the column's own type",
                     form ? *form : conversion_hint(condition.wrapper->name)));
    } else {
      const auto form = bare_form(condition, words_.name(column), conditions_);
      const bool needs_like = condition.comparison.ends_with("LIKE") ||
                              (form && form->starts_with(words_.name(column) + " LIKE "));
      add(FindingKind::function_on_column, column,
          cause_of(obstacle(*condition.wrapper), condition),
          needs_like && index_fails_like(column) ? without_like(column)
          : form ? if_indexed(column, "compare the column itself", *form)
                 : if_indexed(column, general_rewrite(*condition.wrapper)));
    }
    reported_.push_back(column);
    return true;
  }

  std::string obstacle(const Condition::Wrapper& wrapper) const {
    if (wrapper.kind == Term::Kind::cast)
      return fmt::format("the cast to {} of", one_line(wrapper.name, 32));
    if (wrapper.kind == Term::Kind::arithmetic) return "arithmetic on";
    if (wrapper.kind != Term::Kind::function) return "the expression around";
    return fmt::format("{}() around", Wording(40, false).name(wrapper.name));
  }

  static std::string_view general_rewrite(const Condition::Wrapper& wrapper) {
    if (wrapper.name == "LOWER" || wrapper.name == "UPPER") {
      return "compare the column itself, with the value in the letter case that is stored";
    }
    if (wrapper.name == "MONTH" || wrapper.name == "DAY" || wrapper.name == "DATEPART") {
      return "compare the column itself with a range of dates for each period that you need";
    }
    return "compare the column itself, and move the calculation to the other side";
  }

  static std::string_view conversion_hint(std::string_view type) {
    if (type.starts_with("nvarchar") || type.starts_with("nchar"))
      return "CAST(? AS varchar(n)), or '...' without the N";
    if (type == "numeric") return "write whole numbers without a decimal point";
    return "CAST the value, not the column";
  }

  void partitions() {
    const bool known = facts_ != nullptr && !facts_->partition_columns.empty();
    add(FindingKind::no_partition_filter, known ? facts_->partition_columns.front() : "",
        fmt::format("{} has no filter on its partition column, so every partition is searched{}",
                    words_.table(table_),
                    total_rows_read(node_) < few_rows ? "" : " and " + scanned()),
        fmt::format("filter on the partition column{}, which changes the answer",
                    known ? fmt::format(" ({})", words_.list(facts_->partition_columns)) : ""));
  }

  // The column by which a few rows of another table are matched, if that is why it is read.
  std::optional<Column> join_column() const {
    constexpr double few = 0.01;
    if (analysis_.purpose(index_) != Kind::join) return std::nullopt;
    const Node& join = analysis_[*analysis_.user(index_)];
    const auto own =
        std::ranges::find_if(join.columns, [&](const Column& column) { return is_own(column); });
    if (own == join.columns.end() || total_rows(join) > node_.rows_read * few) return std::nullopt;
    return *own;
  }

  void unfiltered() {
    if (analysis_.is_covered(index_)) return;
    if (const auto column = join_column();
        column && (facts_ == nullptr || lacks_index(column->name))) {
      return add(
          FindingKind::unindexed_filter, column->name,
          fmt::format("no index serves the join on {}, so {} to match {}", words_.column(*column),
                      scanned(), format_rows(total_rows(analysis_[*analysis_.user(index_)]))),
          also(words_.narrow(facts_), "also filter that table"));
    }
    const bool joined = analysis_.purpose(index_) == Kind::join;
    add(FindingKind::unfiltered_scan, "",
        fmt::format("{} has no filter{}, so {}", words_.table(table_), joined ? " of its own" : "",
                    scanned()),
        words_.narrow(facts_));
  }

  // For a pattern that the column's index cannot look for, however few rows match it.
  std::optional<std::string> instead_of_pattern(const Condition& condition) const {
    const std::string& sign = condition.comparison;
    const bool ignores_case = sign == "ILIKE" || sign == "~*";
    if ((ignores_case || sign == "LIKE" || sign == "~") && index_fails_like(condition.column.name))
      return without_like(condition.column.name);
    if (!ignores_case) return std::nullopt;
    return "use = or LIKE 'abc%', with the value in the letter case that is stored";
  }

  void filtered() {
    const auto columns = column_names(conditions_);
    const auto indexed = std::ranges::find_if(conditions_, [&](const Condition& condition) {
      return facts_ != nullptr && !condition.alternative && !lacks_index(condition.column.name);
    });
    const std::string table = words_.table(table_);
    if (indexed != conditions_.end() && node_.kind == Kind::scan) {
      const std::string& column = indexed->column.name;
      if (const auto fix = instead_of_pattern(*indexed)) {
        return add(FindingKind::unindexed_filter, column,
                   fmt::format("no index serves the pattern on {}, so {}",
                               words_.column(indexed->column), scanned()),
                   *fix);
      }
      if (node_.rows < node_.rows_read * selective) {
        return add(
            FindingKind::unindexed_filter, column,
            fmt::format("the index on {} is not used for this filter, so {} to keep {}",
                        words_.column(indexed->column), scanned(), format_rows(total_rows(node_))),
            fmt::format("compare {} with plain values, by = or a range; or select only that column "
                        "and the key",
                        words_.name(column)));
      }
      return add(
          FindingKind::unfiltered_scan, column,
          fmt::format("the filter on {} is too broad for its index, so {}",
                      words_.column(indexed->column), scanned()),
          fmt::format("narrow the filter on {}, which changes the answer", words_.name(column)));
    }
    // A filter that keeps most rows is scanned with or without an index.
    if (facts_ == nullptr && !node_.rows_read_unknown && node_.rows > node_.rows_read / 2) {
      return add(FindingKind::unfiltered_scan, columns.front(),
                 fmt::format("the filter on {} ({}) keeps most rows, so {}", table,
                             words_.list(columns), scanned()),
                 also(words_.narrow(facts_)));
    }
    const bool alternatives = std::ranges::all_of(conditions_, &Condition::alternative);
    const bool each_indexed = std::ranges::none_of(
        columns, [&](const std::string& column) { return lacks_index(column); });
    add(FindingKind::unindexed_filter, columns.front(),
        fmt::format("no index serves the {} on {} ({}), so {} to keep {}",
                    alternatives ? "OR" : "filter", table, words_.list(columns), scanned(),
                    format_rows(total_rows(node_))),
        alternatives && each_indexed
            ? fmt::format("{}write a SELECT for each side of the OR and UNION them, selecting the "
                          "key too so that no rows merge",
                          facts_ == nullptr ? "if each column is indexed, " : "")
            : also(words_.narrow(facts_, columns)));
  }

  static std::string also(std::string fix, std::string_view start = "also filter") {
    constexpr std::string_view verb = "filter";
    if (fix.starts_with(verb)) fix.replace(0, verb.size(), start);
    return fix;
  }

  // PostgreSQL will seek on an index's later key, but has to go through the whole index for it.
  bool are_only_later_keys(const std::vector<std::string>& columns) const {
    if (facts_ == nullptr) return false;
    bool found = false;
    for (const Index& index : facts_->indexes) {
      const auto key = std::ranges::find_first_of(index.keys, columns);
      if (key == index.keys.end()) continue;
      if (key == index.keys.begin() || index.keys.front().empty()) return false;
      found = true;
    }
    return found;
  }

  void broad_seek() {
    auto sought = key_;
    std::erase_if(sought, [&](const Condition& each) { return each.column.table != table_; });
    const auto columns = column_names(sought);
    if (columns.empty()) return unfiltered();
    if (analysis_.is_covered(index_)) return;
    if (are_only_later_keys(columns)) {
      return add(
          FindingKind::unindexed_filter, columns.front(),
          fmt::format("no index of {} starts with {}, so a whole index is searched to find {}",
                      words_.table(table_), words_.list(columns), format_rows(total_rows(node_))),
          also(words_.narrow(facts_, columns)));
    }
    const bool reads_few = total_rows_read(node_) < few_rows && !node_.rows_read_unknown;
    // A row or two for each row of a join is no broad filter.
    const bool follows_key = analysis_.purpose(index_) == Kind::join && node_.rows_read <= 2 &&
                             std::ranges::all_of(key_, &Condition::joins);
    if (reads_few || follows_key) return;
    add(FindingKind::unfiltered_scan, columns.front(),
        fmt::format("the filter on {} ({}) is so broad that {}", words_.table(table_),
                    words_.list(columns), scanned()),
        fmt::format("narrow the filter on {}, which changes the answer",
                    words_.name(columns.front())));
  }

  void lookups() {
    const std::string count = format_rows(node_.executions);
    const std::string table = words_.table(table_);
    if (!conditions_.empty() && node_.rows < unselective) {
      const auto columns = column_names(conditions_);
      return add(
          FindingKind::unindexed_filter, columns.front(),
          fmt::format("the index in use lacks {}, so {} of {} are looked up one by one to test it",
                      words_.list(columns), count, table),
          also(words_.narrow(facts_, columns)));
    }
    add(FindingKind::wide_select, "",
        fmt::format("{} columns that the index lacks, so {} of {} are looked up one by one",
                    node_.under_star ? "SELECT * asks for" : "the query asks for", count, table),
        "select only the key and the columns that you filter on; or narrow the filter, which "
        "changes the answer");
  }

  Analysis& analysis_;
  const Wording& words_;
  std::size_t index_;
  const Node& node_;
  const Table& table_;
  double cost_;
  const TableFacts* facts_;
  std::vector<Condition> key_;
  std::vector<Condition> conditions_;
  std::vector<std::string> reported_;
};

}  // namespace

void examine_read(Analysis& analysis, std::size_t i) {
  if (!analysis[i].table || !analysis.is_worth_a_finding(analysis.burden(i))) return;
  Read(analysis, i).examine();
}

}  // namespace costfence::plan
