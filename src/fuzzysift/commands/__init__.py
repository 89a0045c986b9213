"""What each command does. `fuzzysift.cli` only parses its arguments."""
