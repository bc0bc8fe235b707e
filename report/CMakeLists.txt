find_package(nlohmann_json REQUIRED)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS html/page.css html/explorer.js)
file(READ html/page.css style)
file(READ html/explorer.js script)
string(SHA256 script_sha256 "${script}")
string(REGEX REPLACE ".." "\\\\x\\0" script_sha256 ${script_sha256})
configure_file(html/page_assets.h.in generated/page_assets.h @ONLY)

breakeven_library(report . html plots)
target_include_directories(breakeven_report SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(breakeven_report PUBLIC breakeven::model breakeven::ratios
                                       PRIVATE breakeven::process nlohmann_json::nlohmann_json)
