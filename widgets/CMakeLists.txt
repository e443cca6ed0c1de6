set(CMAKE_AUTOMOC ON)
set(precompiled widgets_common)
add_layer(widgets/common core/output/text core/analysis/timeline)
add_layer(widgets/session widgets/common)
add_layer(widgets/charts/timeline widgets/session)
add_layer(widgets/charts widgets/charts/timeline)
add_layer(widgets/details widgets/session)
add_layer(widgets/tabs widgets/charts widgets/details)
add_layer(widgets/tabs/allocator widgets/charts)
add_layer(widgets/tabs/advice widgets/charts core/output/fit)
add_layer(widgets/tabs/holders widgets/session)
add_layer(widgets/tabs/compare widgets/charts)

target_link_libraries(widgets_common PUBLIC Qt6::Widgets)
target_compile_definitions(widgets_common PUBLIC QT_NO_KEYWORDS)
target_precompile_headers(widgets_common PRIVATE
  <QAbstractItemView> <QBoxLayout> <QLabel> <QMouseEvent> <QPainter> <QWidget> <filesystem> <future> <ranges>
  <boost/unordered/unordered_flat_map.hpp> <boost/unordered/unordered_flat_set.hpp>)
