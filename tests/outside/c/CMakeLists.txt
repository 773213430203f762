cmake_minimum_required(VERSION 3.20)
project(checks C)

find_package(vastmap 0.1 REQUIRED)

add_executable(functions functions.c)
target_link_libraries(functions vastmap::shared pthread)

add_executable(unloading unloading.c)
target_include_directories(unloading PRIVATE $<TARGET_PROPERTY:vastmap::shared,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(unloading dl pthread)
