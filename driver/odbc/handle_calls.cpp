#include <array>

#include "odbc/calls.h"

namespace costfence::odbc {
namespace {

// As SQL_API_ODBC3_ALL_FUNCTIONS lays them out: one bit for each function.
class FunctionSet {
 public:
  static constexpr std::size_t words = SQL_API_ODBC3_ALL_FUNCTIONS_SIZE;

  void add(std::size_t id) { bits_.at(id / 16) |= 1U << (id % 16); }
  bool has(std::size_t id) const {
    return id / 16 < words && (word(id / 16) >> (id % 16) & 1) != 0;
  }
  SQLUSMALLINT word(std::size_t index) const { return bits_.at(index); }

 private:
  std::array<SQLUSMALLINT, words> bits_{};
};

// The functions that both we and the target export.
FunctionSet forwarded_functions(const Api& api) {
  FunctionSet set;
#define FUNCTION(name, id, arguments, handler) \
  if (api.name != nullptr) set.add(SQL_API_##id);
#define TEXT_FUNCTION(name, id, arguments, handler) \
  if (api.name != nullptr || api.name##W != nullptr) set.add(SQL_API_##id);
#include "target/functions.def"
  return set;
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
    const FunctionSet ours = forwarded_functions(*connection.api);
    // Our own errors need these two. SQLite's driver has them, but does not say so.
    FunctionSet needed;
    needed.add(SQL_API_SQLGETDIAGREC);
    needed.add(SQL_API_SQLGETDIAGFIELD);
    if (id == SQL_API_ODBC3_ALL_FUNCTIONS) {
      for (std::size_t i = 0; i < FunctionSet::words; ++i)
        supported[i] = (supported[i] & ours.word(i)) | needed.word(i);
    } else if (id == SQL_API_ALL_FUNCTIONS) {
      constexpr std::size_t odbc2_functions = 100;
      for (std::size_t each = 0; each < odbc2_functions; ++each) {
        if (!ours.has(each)) supported[each] = SQL_FALSE;
      }
    } else if (needed.has(id) || !ours.has(id)) {
      *supported = needed.has(id) ? SQL_TRUE : SQL_FALSE;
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
