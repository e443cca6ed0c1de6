file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.h)
add_library(tidemark_widgets STATIC ${sources})
set_target_properties(tidemark_widgets PROPERTIES AUTOMOC ON)
target_link_libraries(tidemark_widgets PUBLIC tidemark_core Qt6::Widgets)
target_compile_definitions(tidemark_widgets PUBLIC QT_NO_KEYWORDS)
target_precompile_headers(tidemark_widgets PUBLIC
  <QAbstractItemView> <QBoxLayout> <QLabel> <QMouseEvent> <QPainter> <QWidget> <ranges>
  <boost/unordered/unordered_flat_map.hpp> <boost/unordered/unordered_flat_set.hpp>)
