context:
  version: 0.2.0
  git_url: ${{ env.get("TIDEMARK_GIT_URL", default="") }}

package:
  name: tidemark
  version: ${{ version }}

source:
  - if: git_url
    then:
      git: ${{ git_url }}
      rev: ${{ env.get("TIDEMARK_GIT_REV", default="HEAD") }}
    else:
      path: ../..

build:
  script:
    env:
      CMAKE_BUILD_PARALLEL_LEVEL: ${{ env.get("CMAKE_BUILD_PARALLEL_LEVEL", default="") }}
    content:
      - cmake -S . -B build/conda -G Ninja $CMAKE_ARGS -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_FLAGS_RELEASE="-O2 -DNDEBUG" -DTIDEMARK_TESTS=OFF
      - cmake --build build/conda
      - cmake --install build/conda --strip
      # The package suits every Python, so each is told where the one module is.
      - for minor in 9 10 11 12 13 14; do mkdir -p $PREFIX/lib/python3.$minor/site-packages && echo ../../tidemark/python > $PREFIX/lib/python3.$minor/site-packages/tidemark.pth; done

requirements:
  build:
    - gxx_linux-64 16.*
    - sysroot_linux-64 2.28.*
    - cmake >=4.4
    - esbuild
    - ninja
  host:
    - cli11
    - elfutils
    - fmt
    - libarchive
    - libboost-headers
    - libgl-devel
    - lz4-c
    - nlohmann_json
    - qt6-main
    - simdjson
    - zlib
  run:
    - libunwind  # the agent loads it at run time

tests:
  - script:
      - test "$(tidemark --version)" = "tidemark ${{ version }}"
      - tidemark summary --sample

about:
  summary: Memory profiler for PyTorch and LibTorch
  license: Apache-2.0
  license_file:
    - LICENSE
    - packaging/NOTICES.md
