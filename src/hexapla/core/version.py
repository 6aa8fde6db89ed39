"""The release. Asking the package's metadata for it would slow every command."""

VERSION = "0.4.0"
