"""What can be asserted. A law says what to record, and judges samples as a pure function."""
