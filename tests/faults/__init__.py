"""Crashes, failing disks, real kills, fuzzing and oversized input. See docs/faults.md."""
