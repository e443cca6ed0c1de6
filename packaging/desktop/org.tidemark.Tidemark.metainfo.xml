<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>org.tidemark.Tidemark</id>
  <name>Tidemark</name>
  <summary>Memory profiler for PyTorch and LibTorch</summary>
  <metadata_license>CC0-1.0</metadata_license>
  <project_license>Apache-2.0</project_license>
  <description>
    <p>
      Tidemark tells why a training job leaks or runs out of memory. It opens PyTorch's memory snapshots and
      profiler traces, or records a running trainer, and shows a timeline, stack trees, leaks and the cost of
      each module. Its reports are single HTML pages that work offline.
    </p>
  </description>
  <launchable type="desktop-id">tidemark.desktop</launchable>
  <provides>
    <binary>tidemark</binary>
    <mediatype>application/x-tidemark</mediatype>
  </provides>
  <content_rating type="oars-1.1"/>
  <releases>
    <release version="0.2.0" date="2027-01-08"/>
    <release version="0.1.0" date="2027-01-04"/>
  </releases>
</component>
