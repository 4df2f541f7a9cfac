"""The release. The build reads it from here, since asking the installed metadata slows every start."""

VERSION = "0.2.0"
