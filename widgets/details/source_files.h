#pragma once

#include <QStringList>

/// The source files that a recording names, which may have been recorded on another machine.
#include "core/base/progress.h"

namespace tidemark {

/// Its absolute path here, through the remembered mappings or as it stands; empty if there is none.
QString findSourceFile(const QString& recorded);

/// Empty if the file is not found, or is too large to be source.
QStringList readSourceLines(const QString& recorded);

/// Text that stands in for files that are not found: each after a line of "==> " and its recorded path.
void setBundledSource(const QString& files);

/// Remembers that `recorded` is `local` here, and so for every file under the folders in which they differ.
void rememberSourceFile(const QString& recorded, const QString& local);

/// The editor's command line, with {file} and {line} in it: the user's, else that of one that is installed.
QString editorCommand();
void setEditorCommand(const QString& command);

/// Starts no shell, so no file name can become a command.
bool openInEditor(const QString& file, int line);

/// The machine that the open recording came from; empty for this one.
void setSourceHost(const QString& name);
QString sourceHost();
/// Copies a file from there, which readSourceLines() then prefers. It blocks, and throws InputError.
void fetchSourceFile(const QString& recorded, Progress& progress);

}  // namespace tidemark
