#pragma once

#include <string>

#include "core/agent/python/objects.h"

/// The shape of a torch.nn.Module, as its own dictionary has it.
namespace tidemark::agent {

std::vector<std::pair<std::string, Object>> childrenOf(const Object& module);
/// Without its children's. Those that are not set are None.
std::vector<Object> parametersOf(const Object& module);
/// With its children's.
bool hasParameters(const Object& module);
std::string classNameOf(const Object& module);

/// The module and what it wraps, outermost first. Wrappers are not part of a module's name.
std::vector<Object> unwrap(const Object& module);
/// It calls copies of what it wraps, on threads of their own.
bool isDataParallel(const Object& module);
bool isReplica(const Object& module);
/// The same for a module and for the copies that DataParallel makes of it.
const void* lineageOf(const Object& module);

}  // namespace tidemark::agent
