cmake_minimum_required(VERSION 3.22)
project(agent VERSION 0.1.0 LANGUAGES C)

option(AGENT_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(AGENT_TESTS "Build the unit tests, and treat warnings as errors" OFF)
option(AGENT_RELOCATABLE "Build for packaging/tarball, which ships the libraries beside the program" OFF)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_C_FLAGS_RELEASE "-O3 -g")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)

add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla)
add_compile_definitions(_GNU_SOURCE AGENT_VERSION="${PROJECT_VERSION}")
add_link_options(-Wl,--as-needed)
include_directories(${CMAKE_SOURCE_DIR})
if(AGENT_TESTS)
    add_compile_options(-Werror)
endif()
if(AGENT_RELOCATABLE)
    add_compile_definitions(AGENT_RELOCATABLE)
    add_compile_options(-g0)
endif()
if(AGENT_SANITIZE)
    add_compile_options(-O1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
    add_link_options(-fsanitize=address,undefined)
endif()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(BZip2 REQUIRED)
find_library(zookeeper zookeeper_st REQUIRED)
foreach(module glib-2.0 jansson libzstd liblz4 snappy libisal libxxhash avro-c yaml-0.1 libcyaml libcurl odbc odbcinst libpq libssl libcrypto
               libmariadb krb5 krb5-gssapi)
    pkg_check_modules(${module} REQUIRED IMPORTED_TARGET ${module})
endforeach()
# CMake orders -isystem differently once it has cached it, so a second run would rebuild everything.
unset(__pkg_config_checked_krb5 CACHE)
unset(__pkg_config_checked_krb5-gssapi CACHE)

# A folder is a library; it may use only what is listed after it.
function(add_folder folder)
    get_filename_component(name ${folder} NAME)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.c)
    add_library(${name} STATIC ${sources})
    target_link_libraries(${name} PUBLIC ${ARGN})
endfunction()

add_folder(formats PkgConfig::glib-2.0 PkgConfig::jansson PkgConfig::libzstd PkgConfig::snappy PkgConfig::libisal
           PkgConfig::liblz4 PkgConfig::libxxhash PkgConfig::avro-c BZip2::BZip2 Threads::Threads m)
add_folder(agent/net formats PkgConfig::libcurl PkgConfig::libssl PkgConfig::libcrypto PkgConfig::krb5
           PkgConfig::krb5-gssapi)
add_folder(agent/job formats net PkgConfig::yaml-0.1 PkgConfig::libcyaml)
add_folder(agent/storage job net PkgConfig::libcrypto)
add_folder(agent/database job net PkgConfig::odbc PkgConfig::odbcinst PkgConfig::libpq PkgConfig::libssl
           PkgConfig::libcrypto PkgConfig::libmariadb ${CMAKE_DL_LIBS})
add_folder(agent/hive job net PkgConfig::libssl PkgConfig::libcrypto PkgConfig::krb5-gssapi ${zookeeper})
add_folder(agent/connectors job net)
add_folder(agent/run database storage hive connectors)

file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS agent/cli/*.c)
add_executable(agent ${cli_sources})
target_link_libraries(agent PRIVATE run)

add_executable(drain EXCLUDE_FROM_ALL tests/bench/drain.c)
target_link_libraries(drain PRIVATE PkgConfig::glib-2.0 PkgConfig::libpq PkgConfig::libmariadb PkgConfig::odbc)
add_executable(delay EXCLUDE_FROM_ALL tests/bench/delay.c)
target_link_libraries(delay PRIVATE PkgConfig::glib-2.0)

add_subdirectory(packaging)
if(AGENT_TESTS)
    add_subdirectory(tests)
endif()
