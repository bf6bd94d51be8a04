#include <bitset>

#include "odbc/calls.h"

namespace costfence::odbc {
namespace {

// The functions that both we and the target export.
auto forwarded_functions(const Api& api) {
  std::bitset<std::size_t{SQL_API_ODBC3_ALL_FUNCTIONS_SIZE} * 16> ids;
#define FUNCTION(name, id, arguments, handler) ids[SQL_API_##id] = api.name != nullptr;
#define TEXT_FUNCTION(name, id, arguments, handler) \
  ids[SQL_API_##id] = api.name != nullptr || api.name##W != nullptr;
#include "target/functions.def"
  return ids;
}

template <class Kind>
SQLRETURN free_child(SQLHANDLE raw) {
  Kind* freed = nullptr;
  const SQLRETURN result = guarded<Kind>(raw, [&](Kind& child) {
    const SQLRETURN answer = child.api->SQLFreeHandle(Kind::type, child.target);
    if (SQL_SUCCEEDED(answer)) freed = &child;
    return answer;
  });
  if (freed != nullptr) freed->connection.destroy(*freed);
  return result;
}

template <class Kind>
SQLRETURN free_owned(SQLHANDLE raw) {
  const std::unique_ptr<Kind> handle(handle_of<Kind>(raw));
  return handle ? SQL_SUCCESS : SQL_INVALID_HANDLE;
}

}  // namespace

SQLRETURN allocate_handle(COSTFENCE_ENTRY(SQLAllocHandle), SQLSMALLINT type, SQLHANDLE parent,
                          SQLHANDLE* allocated) {
  if (allocated == nullptr) return SQL_ERROR;
  *allocated = nullptr;
  if (type == SQL_HANDLE_ENV) {
    *allocated = static_cast<Handle*>(new (std::nothrow) Environment);
    return *allocated != nullptr ? SQL_SUCCESS : SQL_ERROR;
  }
  if (type == SQL_HANDLE_DBC) {
    return guarded<Environment>(parent, [&](const Environment& environment) -> SQLRETURN {
      *allocated = std::make_unique<Connection>(environment).release()->raw();
      return SQL_SUCCESS;
    });
  }
  return guarded<Connection>(
      parent, [&](Connection& connection) { return connection.allocate(type, *allocated); });
}

SQLRETURN free_handle(COSTFENCE_ENTRY(SQLFreeHandle), SQLSMALLINT type, SQLHANDLE raw) {
  switch (type) {
    case SQL_HANDLE_ENV:
      return free_owned<Environment>(raw);
    case SQL_HANDLE_DBC:
      return free_owned<Connection>(raw);
    case SQL_HANDLE_STMT:
      return free_child<Statement>(raw);
    default:
      return free_child<Descriptor>(raw);
  }
}

// The manager deals with the other attributes of an environment by itself.
SQLRETURN get_environment_attribute(COSTFENCE_ENTRY(SQLGetEnvAttr), SQLHENV raw, SQLINTEGER id,
                                    SQLPOINTER value, SQLINTEGER, SQLINTEGER*) {
  return guarded<Environment>(raw, [&](const Environment& environment) -> SQLRETURN {
    if (id != SQL_ATTR_ODBC_VERSION) fail("HY092", "Unknown environment attribute.");
    if (value != nullptr) *static_cast<SQLUINTEGER*>(value) = environment.odbc_version;
    return SQL_SUCCESS;
  });
}

SQLRETURN set_environment_attribute(COSTFENCE_ENTRY(SQLSetEnvAttr), SQLHENV raw, SQLINTEGER id,
                                    SQLPOINTER value, SQLINTEGER) {
  return guarded<Environment>(raw, [&](Environment& environment) -> SQLRETURN {
    if (id != SQL_ATTR_ODBC_VERSION) fail("HY092", "Unknown environment attribute.");
    environment.odbc_version = static_cast<SQLUINTEGER>(target::as_integer(value));
    return SQL_SUCCESS;
  });
}

SQLRETURN get_functions(COSTFENCE_ENTRY(SQLGetFunctions) entry, SQLHDBC raw, SQLUSMALLINT id,
                        SQLUSMALLINT* supported) {
  return guarded<Connection>(raw, [&](const Connection& connection) {
    const SQLRETURN result = connection.call(entry, id, supported);
    if (!SQL_SUCCEEDED(result)) return result;
    constexpr std::size_t odbc2_functions = 100;
    const auto ours = forwarded_functions(*connection.api);
    for (std::size_t each = 0; each < ours.size(); ++each) {
      // Our own errors need these two. SQLite's driver has them, but does not say so.
      const bool needed = each == SQL_API_SQLGETDIAGREC || each == SQL_API_SQLGETDIAGFIELD;
      if (ours[each] && !needed) continue;
      const SQLUSMALLINT answer = needed ? SQL_TRUE : SQL_FALSE;
      if (id == SQL_API_ODBC3_ALL_FUNCTIONS) {
        const unsigned bit = 1U << (each % 16);
        supported[each / 16] =
            static_cast<SQLUSMALLINT>((supported[each / 16] & ~bit) | answer * bit);
      } else if (id == SQL_API_ALL_FUNCTIONS) {
        if (each < odbc2_functions) supported[each] = answer;
      } else if (id == each) {
        *supported = answer;
      }
    }
    return result;
  });
}

SQLRETURN copy_descriptor(COSTFENCE_ENTRY(SQLCopyDesc) entry, SQLHDESC from, SQLHDESC to) {
  const auto* const source = handle_of<Descriptor>(from);
  if (source == nullptr) return SQL_INVALID_HANDLE;
  return guarded<Descriptor>(to, [&](Descriptor& copy) {
    if (source->api != copy.api) fail("HYC00", "The descriptors belong to different drivers.");
    const SQLRETURN result = source->call(entry, copy.target);
    if (SQL_SUCCEEDED(result)) copy.bindings = source->bindings;
    return result;
  });
}

SQLRETURN set_descriptor_field(COSTFENCE_ENTRY(SQLSetDescField) entry, SQLHDESC raw,
                               SQLSMALLINT number, SQLSMALLINT field, SQLPOINTER value,
                               SQLINTEGER length) {
  return guarded<Descriptor>(raw, [&](Descriptor& descriptor) {
    const SQLRETURN result = descriptor.call(entry, number, field, value, length);
    if (SQL_SUCCEEDED(result)) descriptor.set_field(number, field, value);
    return result;
  });
}

SQLRETURN set_descriptor_record(COSTFENCE_ENTRY(SQLSetDescRec) entry, SQLHDESC raw,
                                SQLSMALLINT number, SQLSMALLINT type, SQLSMALLINT subtype,
                                SQLLEN capacity, SQLSMALLINT precision, SQLSMALLINT scale,
                                SQLPOINTER data, SQLLEN* length, SQLLEN* indicator) {
  return guarded<Descriptor>(raw, [&](Descriptor& descriptor) {
    const SQLRETURN result = descriptor.call(entry, number, type, subtype, capacity, precision,
                                             scale, data, length, indicator);
    if (SQL_SUCCEEDED(result)) {
      descriptor.set_record(number, {concise_type(type, subtype), data, capacity, length, indicator,
                                     static_cast<SQLULEN>(precision), scale});
    }
    return result;
  });
}

}  // namespace costfence::odbc
