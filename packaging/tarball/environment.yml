name: tidemark-tarball
channels:
  - conda-forge
dependencies:
  - sysroot_linux-64=2.28
  - gxx=16
  - cmake=4.4
  - ninja=1.13
  - esbuild=0.28
  - zlib=1.3
  - nlohmann_json=3.12
  - fmt=12
  - cli11=2.7
  - libboost-headers=1.91
  - simdjson=4.6
  - lz4-c=1.10
  - libarchive=3.8=lgpl*
  - libunwind=1.8
  - elfutils=0.194
  - patchelf=0.17
  - python=3.13
  - wheel
