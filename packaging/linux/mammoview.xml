<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-mammoview-library">
    <comment>mammoview reference library</comment>
    <sub-class-of type="application/vnd.sqlite3"/>
    <icon name="mammoview"/>
    <glob pattern="*.mvlib"/>
  </mime-type>
</mime-info>
