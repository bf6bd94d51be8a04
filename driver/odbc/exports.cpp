// The exports, made from target/functions.def. Compiled once for each library, with
// COSTFENCE_WIDTHS naming its forms and COSTFENCE_ANSI and COSTFENCE_WIDE choosing them.
#include <tuple>

#include "odbc/calls.h"

using namespace costfence::odbc;

const costfence::target::Widths costfence::odbc::own_widths =
    costfence::target::Widths::COSTFENCE_WIDTHS;

namespace {

template <class... Types>
std::tuple<Types...> parameters_of(SQLRETURN (*)(Types...));

}  // namespace

#define PARAMETER(name, n) std::tuple_element_t<n, decltype(parameters_of(Api{}.name))> a##n
#define ARGUMENT(name, n) a##n

#define LIST_1(item, name) item(name, 0)
#define LIST_2(item, name) LIST_1(item, name), item(name, 1)
#define LIST_3(item, name) LIST_2(item, name), item(name, 2)
#define LIST_4(item, name) LIST_3(item, name), item(name, 3)
#define LIST_5(item, name) LIST_4(item, name), item(name, 4)
#define LIST_6(item, name) LIST_5(item, name), item(name, 5)
#define LIST_7(item, name) LIST_6(item, name), item(name, 6)
#define LIST_8(item, name) LIST_7(item, name), item(name, 7)
#define LIST_9(item, name) LIST_8(item, name), item(name, 8)
#define LIST_10(item, name) LIST_9(item, name), item(name, 9)
#define LIST_11(item, name) LIST_10(item, name), item(name, 10)
#define LIST_13(item, name) LIST_11(item, name), item(name, 11), item(name, 12)

#define EXPORT(name, wide, count, handler)                                        \
  extern "C" SQLRETURN SQL_API name(LIST_##count(PARAMETER, name)) {              \
    return costfence::odbc::handler(Entry<decltype(Api::name)>{&Api::name, wide}, \
                                    LIST_##count(ARGUMENT, name));                \
  }

#ifdef COSTFENCE_ANSI
#define EXPORT_ANSI(name, count, handler) EXPORT(name, false, count, handler)
#else
#define EXPORT_ANSI(name, count, handler)
// Microsoft's driver has this one in both forms, and the manager prefers it before connecting.
EXPORT(SQLSetConnectAttr, false, 4, set_connection_attribute)
#endif

#ifdef COSTFENCE_WIDE
#define EXPORT_WIDE(name, count, handler) EXPORT(name, true, count, handler)
#else
#define EXPORT_WIDE(name, count, handler)
#endif

#define FUNCTION(name, id, count, handler) EXPORT(name, false, count, handler)
#define TEXT_FUNCTION(name, id, count, handler) \
  EXPORT_ANSI(name, count, handler) EXPORT_WIDE(name##W, count, handler)
#include "target/functions.def"
