cmake_minimum_required(VERSION 3.19)
set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_C_COMPILER arm-none-eabi-gcc)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
project(product C)

# The firmware is generated as CMake configures, and again whenever the design changes.
find_program(EARSMITH earsmith REQUIRED)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS earsmith.toml)
execute_process(
    COMMAND "${EARSMITH}" generate -d "${PROJECT_SOURCE_DIR}/earsmith.toml"
            -o "${PROJECT_BINARY_DIR}/firmware"
    COMMAND_ERROR_IS_FATAL ANY)
include("${PROJECT_BINARY_DIR}/firmware/ha.cmake")

add_executable(product.elf main.c qemu/board.c)
target_include_directories(product.elf PRIVATE .)
target_link_libraries(product.elf PRIVATE ha_firmware)
target_compile_options(product.elf PRIVATE -mthumb -mcpu=cortex-m4 -O2 -Wall -ffunction-sections)
target_link_options(product.elf PRIVATE -mthumb -mcpu=cortex-m4 -nostartfiles -Wl,--gc-sections
                    "-T${PROJECT_SOURCE_DIR}/qemu/board.ld")
