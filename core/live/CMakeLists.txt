set(precompiled core_base)
add_layer(core/channel core/wire)
add_layer(core/live/process core/channel core/model)
add_layer(core/live/store core/channel core/files)
add_layer(core/live core/live/process core/live/store)

target_link_libraries(core_live_process PUBLIC ${CMAKE_DL_LIBS})
target_compile_definitions(core_live_process PUBLIC TIDEMARK_LIVE BOOST_DLL_USE_STD_FS)
add_dependencies(core_live tidemark_agent)
