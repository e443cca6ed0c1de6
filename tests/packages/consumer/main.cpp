#include <tidemark/tidemark.h>

#include <cstdio>

int main() {
  tidemark::endStep();
  std::puts(tidemark::detail::agent() ? "recorded" : "alone");
}
