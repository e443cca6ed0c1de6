<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-tidemark">
    <comment>Tidemark recording</comment>
    <icon name="tidemark"/>
    <glob pattern="*.tidemark"/>
    <magic priority="60">
      <match type="string" offset="0" value="\x89TIDEMARK"/>
    </magic>
  </mime-type>
</mime-info>
