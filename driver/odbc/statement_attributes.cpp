// A statement's attributes, descriptors and bindings.
#include "odbc/statement.h"

namespace costfence::odbc {
namespace {

// SQL_SOPT_SS_PARAM_FOCUS: while it is set, bindings are for the columns of a table parameter.
constexpr SQLINTEGER parameter_focus = 1236;

// Attributes that are other names for a header field of an application descriptor.
struct HeaderField {
  SQLINTEGER of_parameters;
  SQLINTEGER of_rows;
  SQLSMALLINT field;
};
constexpr HeaderField header_fields[] = {
    {SQL_ATTR_PARAMSET_SIZE, SQL_ATTR_ROW_ARRAY_SIZE, SQL_DESC_ARRAY_SIZE},
    {SQL_ATTR_PARAM_BIND_TYPE, SQL_ATTR_ROW_BIND_TYPE, SQL_DESC_BIND_TYPE},
    {SQL_ATTR_PARAM_BIND_OFFSET_PTR, SQL_ATTR_ROW_BIND_OFFSET_PTR, SQL_DESC_BIND_OFFSET_PTR},
    {SQL_ATTR_PARAM_OPERATION_PTR, SQL_ATTR_ROW_OPERATION_PTR, SQL_DESC_ARRAY_STATUS_PTR},
};

}  // namespace

SQLRETURN Statement::set_attribute(SetAttribute entry, SQLINTEGER id, SQLPOINTER value,
                                   SQLINTEGER length) {
  if (id == SQL_ATTR_APP_PARAM_DESC || id == SQL_ATTR_APP_ROW_DESC) {
    auto* const descriptor = handle_of<Descriptor>(value);
    if (value != nullptr && descriptor == nullptr) fail("HY024", "Invalid descriptor handle.");
    const SQLRETURN result = call(entry, id, descriptor ? descriptor->target : nullptr, length);
    if (!SQL_SUCCEEDED(result)) return result;
    if (id == SQL_ATTR_APP_PARAM_DESC) parameters_ = descriptor ? descriptor : &own_parameters_;
    if (id == SQL_ATTR_APP_ROW_DESC) rows_ = descriptor ? descriptor : &own_rows_;
    return result;
  }

  const SQLRETURN result = call(entry, id, value, length);
  if (!SQL_SUCCEEDED(result)) return result;
  const auto number = static_cast<SQLUINTEGER>(target::as_integer(value));
  if (id == SQL_ATTR_QUERY_TIMEOUT) run_.application_timeout = Seconds(number);
  if (id == SQL_ATTR_CURSOR_TYPE || id == SQL_ATTR_CURSOR_SCROLLABLE) scrolls_ = number != 0;
  if (id == parameter_focus) binds_table_columns_ = number != 0;
  for (const auto& [of_parameters, of_rows, field] : header_fields) {
    if (id == of_parameters && !binds_table_columns_) parameters_->set_field(0, field, value);
    if (id == of_rows) rows_->set_field(0, field, value);
  }
  return result;
}

SQLRETURN Statement::get_attribute(GetAttribute entry, SQLINTEGER id, SQLPOINTER value,
                                   SQLINTEGER capacity, SQLINTEGER* length) {
  const SQLRETURN result = call(entry, id, value, capacity, length);
  if (id == SQL_ATTR_ROWS_FETCHED_PTR && value != nullptr && SQL_SUCCEEDED(result)) {
    auto& counter = *static_cast<SQLULEN**>(value);
    if (counter == &rows_in_block_) counter = nullptr;  // the meter's own
  }
  Descriptor* const descriptor = descriptor_for(id);
  if (descriptor != nullptr && value != nullptr && SQL_SUCCEEDED(result)) {
    auto& handle = *static_cast<SQLHDESC*>(value);
    if (descriptor->target == nullptr) descriptor->target = handle;
    handle = descriptor->raw();
  }
  return result;
}

Descriptor* Statement::descriptor_for(SQLINTEGER attribute) {
  switch (attribute) {
    case SQL_ATTR_APP_PARAM_DESC:
      return parameters_;
    case SQL_ATTR_APP_ROW_DESC:
      return rows_;
    case SQL_ATTR_IMP_PARAM_DESC:
      return &declared_parameters_;
    case SQL_ATTR_IMP_ROW_DESC:
      return &declared_rows_;
    default:
      return nullptr;
  }
}

void Statement::parameter_bound(SQLUSMALLINT number, const Record& buffer, const Record& declared) {
  if (binds_table_columns_) return;
  parameters_->set_record(number, buffer);
  // A name outlasts a new binding.
  const auto& records = declared_parameters_.bindings.records;
  Record kept = declared;
  kept.named = number > 0 && number <= records.size() && records[number - 1].named;
  declared_parameters_.set_record(number, kept);
}

void Statement::column_bound(SQLUSMALLINT number, const Record& buffer) {
  rows_->set_record(number, buffer);
}

void Statement::forget(const Descriptor& descriptor) {
  if (parameters_ == &descriptor) parameters_ = &own_parameters_;
  if (rows_ == &descriptor) rows_ = &own_rows_;
}

}  // namespace costfence::odbc
