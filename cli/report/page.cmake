# Joins the report's HTML, CSS and scripts into one page, and compiles that into the command.
find_file(COSTFENCE_CHART_JS NAMES chart.umd.min.js chart.umd.js chart.min.js Chart.min.js
          PATHS /usr/share/javascript/chart.js /usr/share/nodejs/chart.js/dist NO_DEFAULT_PATH
          DOC "Chart.js 3 or 4 as one script, for costfence report")

# Sets `name` to the files' text, and `name`_hash to its SHA-256 in base 64, by which the page's
# Content-Security-Policy admits it.
function(read_page_part name)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  set(text "")
  foreach(path IN LISTS ARGN)
    file(READ ${path} part)
    string(APPEND text "${part}")
  endforeach()
  string(REGEX REPLACE "//# sourceMappingURL=[^\n]*" "" text "${text}")
  string(SHA256 hex "${text}")
  set(alphabet ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/)
  set(hash "")
  foreach(at RANGE 0 63 3)
    string(SUBSTRING "${hex}00" ${at} 3 bits)
    foreach(digit "0x${bits} >> 6" "0x${bits} & 63")
      math(EXPR digit "${digit}")
      string(SUBSTRING ${alphabet} ${digit} 1 letter)
      string(APPEND hash ${letter})
    endforeach()
  endforeach()
  string(SUBSTRING ${hash} 0 43 hash)
  set(${name} "${text}" PARENT_SCOPE)
  set(${name}_hash "${hash}=" PARENT_SCOPE)
endfunction()

function(embed_report_page target)
  set(here ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  set(found "no Chart.js")
  if(EXISTS "${COSTFENCE_CHART_JS}")
    read_page_part(chart ${COSTFENCE_CHART_JS})
    string(REGEX MATCH "Chart\\.js v[0-9.]+" version "${chart}")
    set(found "'${version}' in ${COSTFENCE_CHART_JS}")
  endif()
  if(version MATCHES "v[34]\\.")
    read_page_part(style ${here}/page.css)
    set(scripts figures.js elements.js charts.js what_if.js tables.js page.js)
    list(TRANSFORM scripts PREPEND ${here}/)
    read_page_part(script ${scripts})
    set(data "@data@") # left for the command to fill
    configure_file(${here}/page.html report_page.html @ONLY)
    file(READ ${CMAKE_CURRENT_BINARY_DIR}/report_page.html bytes HEX)
    string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes "${bytes}")
  else()
    # The driver and the other commands do not depend on it.
    message(WARNING "costfence report will make no page: it needs Chart.js 3 or 4, but found "
            "${found}. Install libjs-chart.js. Where that is older, run `npm pack chart.js@3.9.1`, "
            "unpack it, and give -DCOSTFENCE_CHART_JS=/path/to/package/dist/chart.min.js.")
    set(bytes 0)
  endif()
  file(CONFIGURE OUTPUT report_page.cpp @ONLY CONTENT [[
#include "cli/report/page.h"
static constexpr char bytes[] = {@bytes@};
std::string_view costfence::cli::page_template() { return {bytes, sizeof bytes}; }
]])
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/report_page.cpp)
endfunction()
