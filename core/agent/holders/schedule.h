#pragma once

#include <cstdint>

namespace tidemark::agent {

/// Decides when to search for holders. The searches that nobody asks for take at most a fiftieth of the time:
/// half of that for the near ones, which are quick, and half for whole ones. None of the agent's locks may be
/// held.

/// The program has changed a good deal. It does not wait.
void searchSoon();
/// For the agent's own thread to call many times a second.
void searchIfDue();

enum class Occasion : std::uint8_t { OutOfMemory, Request, End };
/// Searches all objects. It gives up if the GIL does not come free within two seconds.
void searchAndWait(Occasion occasion);

}  // namespace tidemark::agent
