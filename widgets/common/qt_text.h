#pragma once

#include <QLabel>
#include <QRegularExpression>
#include <QString>

#include "core/base/text.h"
#include "core/model/types.h"

namespace tidemark {

inline QString qt(std::string_view text) {
  return QString::fromUtf8(text.data(), static_cast<qsizetype>(text.size()));
}

inline QString bytesText(Bytes bytes) {
  return qt(formatBytes(bytes));
}

inline QString countText(std::int64_t count) {
  return qt(formatCount(count));
}

inline QString hexText(std::uint64_t value) {
  return value == 0 ? "0" : "0x" + QString::number(value, 16);
}

/// Escaped for rich text, in which a size is then never broken across lines.
inline QString richText(std::string_view text) {
  static const QRegularExpression kSize(R"((\d) ([KMGT]iB|B)\b)");
  return qt(text).toHtmlEscaped().replace(kSize, "\\1&nbsp;\\2");
}

/// The same, with what is between backticks as code.
inline QString richTextWithCode(std::string_view text) {
  static const QRegularExpression kCode("`([^`]*)`");
  return richText(text).replace(kCode, "<code>\\1</code>");
}

/// Qt guesses whether a tooltip is markup. This one is, and shows `text` as it stands.
inline QString plainTip(const QString& text) {
  return "<p style='white-space:pre-wrap'>" + text.left(2000).toHtmlEscaped() + "</p>";
}

/// A label that never takes its text for markup, nor widens its window.
inline QLabel* plainLabel(const QString& text = {}) {
  auto* label = new QLabel;
  label->setTextFormat(Qt::PlainText);
  label->setText(text);
  label->setMinimumWidth(1);
  return label;
}

/// The same for a sentence or two, which wrap.
inline QLabel* captionLabel(const QString& name) {
  QLabel* label = plainLabel();
  label->setObjectName(name);
  label->setWordWrap(true);
  label->setIndent(4);
  label->setTextInteractionFlags(Qt::TextSelectableByMouse);
  return label;
}

}  // namespace tidemark
