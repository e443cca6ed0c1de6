# A layer is one folder. It names the layers that it uses, which must have been named before it, so none can
# form a cycle. tests/layout fails if a file includes a header of any other.
file(WRITE ${PROJECT_BINARY_DIR}/layers.txt "")

# allow_includes(FOLDER USED_FOLDER...)
function(allow_includes folder)
  set(reach ${folder})
  foreach(used IN LISTS ARGN)
    get_property(beneath GLOBAL PROPERTY reach_of_${used})
    if(NOT beneath)
      message(FATAL_ERROR "${folder} uses ${used}, which is no layer beneath it")
    endif()
    list(APPEND reach ${beneath})
  endforeach()
  list(REMOVE_DUPLICATES reach)
  set_property(GLOBAL PROPERTY reach_of_${folder} ${reach})
  file(APPEND ${PROJECT_BINARY_DIR}/layers.txt "${reach}\n")
endfunction()

# add_layer(FOLDER USED_FOLDER...) also makes the folder a library: core/index becomes core_index.
# It shares the precompiled headers of the target that the variable `precompiled` names.
function(add_layer folder)
  allow_includes(${ARGV})
  string(REPLACE / _ used "${ARGV}")
  list(POP_FRONT used target)
  file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/*.cpp ${PROJECT_SOURCE_DIR}/${folder}/*.h)
  list(FILTER sources EXCLUDE REGEX "/main.cpp$")
  add_library(${target} STATIC ${sources})
  target_link_libraries(${target} PUBLIC ${used})
  if(precompiled AND NOT target STREQUAL precompiled)
    target_precompile_headers(${target} REUSE_FROM ${precompiled})
  endif()
endfunction()
