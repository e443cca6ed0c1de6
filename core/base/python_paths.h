#pragma once

#include <string_view>

/// torch.profiler cuts `sys.path` off the front of file names, so only a path's first part can tell
/// a library from the user's code. Both take forward slashes.
namespace tidemark {

/// Such as "contextlib.py" or "concurrent/futures/thread.py".
bool startsWithStandardModule(std::string_view path);
/// Such as "torch/optim/adam.py" or "transformers/trainer.py".
bool startsWithCommonPackage(std::string_view path);

}  // namespace tidemark
