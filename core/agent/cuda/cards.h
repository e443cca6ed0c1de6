#pragma once

namespace tidemark::agent {

/// Tells the collector, once in a recording, which card each CUDA device is. CUDA must have started.
void describeCards();

}  // namespace tidemark::agent
