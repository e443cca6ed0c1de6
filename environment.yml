name: tidemark
channels:
  - conda-forge
dependencies:
  # Toolchain
  - gxx=15
  - cmake=4.4
  - ninja=1.13
  - ccache=4.14
  # Libraries of the viewer
  - qt6-main=6.12
  - libgl-devel=1.7
  - zlib=1.3
  - nlohmann_json=3.12
  - fmt=12
  - cli11=2.7
  - libboost-headers=1.91
  # Tests, benchmarks and the example trainers
  - python=3.13
  - pytorch-cpu=2.14
  - libtorch=2.14
  - gtest=1.17
  - pytest=9
  # Linters
  - clang-tools=22.1
  - ruff=0.16
  - mypy=1.20
  - shellcheck=0.11
