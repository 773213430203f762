cmake_minimum_required(VERSION 3.20)
project(scroll C)

find_package(vastmap REQUIRED)
find_package(SDL2 2.0.18 REQUIRED)

add_executable(scroll main.c)
target_link_libraries(scroll vastmap::static SDL2::SDL2)

add_executable(village village.c)
target_link_libraries(village vastmap::static SDL2::SDL2)
