"""Users, groups and passwords: `lookup` reads them without a process, and `tools` changes them."""
