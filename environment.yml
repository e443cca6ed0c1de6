name: tidemark
channels:
  - conda-forge
dependencies:
  # Toolchain
  - gxx=16
  - cmake=4.4
  - ninja=1.13
  - ccache=4.14
  - esbuild=0.28
  # Libraries of the viewer
  - qt6-main=6.12
  - libgl-devel=1.7
  - zlib=1.3
  - nlohmann_json=3.12
  - fmt=12
  - cli11=2.7
  - libboost-headers=1.91
  - simdjson=4.6
  - lz4-c=1.10
  - libarchive=3.8
  - libunwind=1.8
  - elfutils=0.194
  # Tests, benchmarks and the example trainers
  - python=3.13
  - pytorch-cpu=2.14
  - libtorch=2.14
  - gtest=1.18
  - pytest=9
  - memray=1.19
  - firefox=157
  - gtk3=3.24
  - geckodriver=0.37
  - selenium=4
  - ipykernel=7
  - openssh=10
  # Linters
  - clang-22=22.1
  - clang-tools=22.1
  - libcxx-devel=22.1
  - ruff=0.16
  - mypy=1.20
  - shellcheck=0.11
  - biome=2.4
  - typescript=5.9
