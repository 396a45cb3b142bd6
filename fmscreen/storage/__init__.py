"""Opens what users stored, with this release or an earlier one."""
